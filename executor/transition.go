package executor

import (
	"maps"
	"slices"

	"go.lsp.dev/protocol"

	"github.com/lspproxy/lspproxy/internal/profile"
	"github.com/lspproxy/lspproxy/testcase"
)

// transition returns the steps that run c on this server as it now is: first
// those that bring the workspace to c's start, then from index first on c's own.
// A document that c opens at once stays open, and gets its text as a change.
func (s *server) transition(c *testcase.Case) (steps []testcase.Step, first int) {
	kept, leading := map[string]bool{}, 0
	for ; leading < len(c.Steps) && c.Steps[leading].Op == testcase.OpOpen; leading++ {
		step := c.Steps[leading]
		doc, open := s.state.Open[step.Path]
		kept[step.Path] = open && doc.Language == step.Language && !s.documents[step.Path].lost
	}
	disk, events := diskSteps(s.state.Disk, c.Files, kept)
	if leading == 1 && !slices.ContainsFunc(c.Steps[1:], touchesDisk) {
		// Nothing will read the one open document from disk. Writing it would make
		// its change look like a save, which costs some servers a reload.
		disk = slices.DeleteFunc(disk, func(step testcase.Step) bool { return kept[step.Path] })
	}
	steps = append(make([]testcase.Step, 0, len(disk)+len(c.Steps)+4), disk...)
	// A server reads a file again when it is closed, so the disk comes first.
	for _, name := range slices.Sorted(maps.Keys(s.state.Open)) {
		if !kept[name] {
			steps = append(steps, testcase.Step{Op: testcase.OpClose, Path: name})
		}
	}
	if len(events) > 0 {
		steps = append(steps, notification(protocol.MethodWorkspaceDidChangeWatchedFiles, "changes", events))
	}
	if s.reconfigured {
		steps = append(steps, notification(protocol.MethodWorkspaceDidChangeConfiguration, "settings", profile.Object(c.Profile.Settings)))
	}
	first = len(steps)
	steps = append(steps, c.Steps...)
	for i, step := range c.Steps[:leading] {
		if kept[step.Path] {
			steps[first+i] = s.reopen(c, step, len(events) > 0)
		}
	}
	return steps, first
}

func touchesDisk(step testcase.Step) bool {
	return step.Op == testcase.OpOpen || step.Op == testcase.OpClose || step.Op == testcase.OpDisk
}

// reopen turns an open into an edit. It sends the full text, which also mends
// any disagreement that the previous case left, and nothing if all is the same.
func (s *server) reopen(c *testcase.Case, open testcase.Step, diskChanged bool) testcase.Step {
	edit := testcase.Step{Op: testcase.OpEdit, ID: open.ID, Path: open.Path, Full: true}
	have := s.state.Open[open.Path].Text
	want := c.Files[slices.IndexFunc(c.Files, func(f testcase.File) bool { return f.Path == open.Path })].Text
	if have != want || diskChanged {
		edit.Edits = []testcase.Edit{{End: len(have), Text: want}}
	}
	return edit
}

// diskSteps returns the steps that turn one disk into another, and the events
// for the files that the server does not get as open documents.
func diskSteps(have map[string]string, want []testcase.File, open map[string]bool) (steps []testcase.Step, events []any) {
	change := func(step testcase.Step, kind protocol.FileChangeType) {
		steps = append(steps, step)
		if !open[step.Path] {
			events = append(events, map[string]any{"uri": testcase.URI(step.Path), "type": int(kind)})
		}
	}
	wanted := make(map[string]bool, len(want))
	for _, f := range want {
		wanted[f.Path] = true
	}
	var gone []string
	for name := range have {
		if !wanted[name] {
			gone = append(gone, name)
		}
	}
	slices.Sort(gone)
	for _, name := range gone {
		change(testcase.Step{Op: testcase.OpDisk, Path: name, Delete: true}, protocol.FileChangeTypeDeleted)
	}
	for _, f := range want {
		write := testcase.Step{Op: testcase.OpDisk, Path: f.Path, Text: f.Text}
		if old, exists := have[f.Path]; !exists {
			change(write, protocol.FileChangeTypeCreated)
		} else if old != f.Text {
			change(write, protocol.FileChangeTypeChanged)
		}
	}
	return steps, events
}

func notification(method, name string, value any) testcase.Step {
	return testcase.Step{Op: testcase.OpNotify, Method: method, Params: map[string]any{name: value}}
}
