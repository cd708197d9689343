package seedgen

import (
	"encoding/json"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lspproxy/lspproxy/internal/frame"
	"github.com/lspproxy/lspproxy/internal/reply"
	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/internal/workspace"
	"github.com/lspproxy/lspproxy/recorder"
	"github.com/lspproxy/lspproxy/testcase"
)

// notSteps are the editor's messages that the executor sends by itself, or that
// carry a token which only the recorded server knew.
var notSteps = []string{"initialize", "initialized", "shutdown", "exit", "$/progress", "window/workDoneProgress/cancel"}

// A timedStep has an ID that is unique in its session.
type timedStep struct {
	testcase.Step
	at time.Duration
	// about is the document that the step concerns, if any.
	about string
}

// A converter turns the events of one session into steps.
type converter struct {
	command []string
	tracker workspace.Tracker
	root    relocator
	editor  editor
	replies replies
	mapper  *text.Mapper
	mapped  text.Encoding

	// steps lead from before to now.
	before, now *testcase.State
	steps       []timedStep
	lastID      int
	at          time.Duration

	// touched holds the paths whose first text some step relies on.
	touched  map[string]bool
	isFolder map[string]bool
	// waiting holds the unanswered requests by their id on the wire, and blocker
	// is the one that the editor has sent nothing after.
	waiting map[string]source
	blocker int
	// version is the step that last opened or changed each document.
	version map[string]int
}

func newConverter(h recorder.Header) *converter {
	empty := &testcase.Case{}
	return &converter{
		command: h.Command, replies: replies{}, before: empty.StateAt(0), now: empty.StateAt(0),
		touched: map[string]bool{}, isFolder: map[string]bool{}, waiting: map[string]source{}, version: map[string]int{},
	}
}

func (c *converter) feed(e recorder.Event) {
	c.at = max(c.at, e.At)
	switch e.Kind {
	case recorder.Client:
		if m, err := frame.Scan(e.Message); err == nil {
			c.fromEditor(m)
		}
	case recorder.Server:
		if m, err := frame.Scan(e.Message); err == nil {
			c.fromServer(m)
		}
	case recorder.File, recorder.Change, recorder.Remove:
		c.fromDisk(e)
	case recorder.Pause:
		c.blocker = 0 // The pause hides its reply.
	case recorder.Alias:
		c.root = c.root.with(e.Text)
	}
}

// whole returns all the steps so far as one case.
func (c *converter) whole() *testcase.Case {
	files := maps.Clone(c.before.Disk)
	for name, content := range c.before.Disk {
		if path.Base(name) == databaseName {
			parseDatabase(content).keepFolders(files)
		}
	}
	return c.newCase(files, nil, c.steps)
}

// newCase keeps only the labels that steps use among themselves. A reference to
// any other step becomes its recorded value.
func (c *converter) newCase(files map[string]string, opens []testcase.Step, steps []timedStep) *testcase.Case {
	exposeDatabase(files, c.command, c.root)
	out := &testcase.Case{
		Origin:  testcase.Origin{Command: c.command, Root: c.tracker.Root()},
		Profile: c.editor.profile(c.root), Files: sortedFiles(files), Steps: opens,
	}
	index, labels := map[int]int{}, 0
	label := func(id int) int {
		i, ok := index[id]
		if !ok {
			return 0
		}
		if out.Steps[i].ID == 0 {
			labels++
			out.Steps[i].ID = labels
		}
		return out.Steps[i].ID
	}
	for _, timed := range steps {
		step := timed.Step
		if step.Target = label(step.Target); step.Op == testcase.OpCancel && step.Target == 0 {
			continue
		}
		step.Params = mapRefs(step.Params, func(ref testcase.Ref) any {
			if ref.Step = label(ref.Step); ref.Step == 0 {
				return ref.Fallback
			}
			return ref
		})
		index[step.ID], step.ID = len(out.Steps), 0
		out.Steps = append(out.Steps, step)
	}
	return out
}

func sortedFiles(files map[string]string) []testcase.File {
	list := make([]testcase.File, 0, len(files))
	for _, name := range slices.Sorted(maps.Keys(files)) {
		list = append(list, testcase.File{Path: name, Text: files[name]})
	}
	return list
}

// add appends a step, which the caller has made possible, and returns its ID.
func (c *converter) add(step testcase.Step, about string) int {
	if step.Op != testcase.OpDisk {
		for i := len(c.steps) - 1; c.blocker != 0 && i >= 0 && c.steps[i].ID >= c.blocker; i-- {
			c.steps[i].Async = c.steps[i].ID == c.blocker
		}
		c.blocker = 0
	}
	c.lastID++
	step.ID = c.lastID
	_ = c.now.Apply(&step)
	c.touched[step.Path] = true
	c.steps = append(c.steps, timedStep{step, c.at, about})
	return step.ID
}

func (c *converter) fromEditor(m frame.Message) {
	update := c.tracker.Client(m)
	if root := c.tracker.Root(); root != c.root.root {
		c.root = newRelocator(root)
	}
	c.editor.said(m)
	switch {
	case update.Action != workspace.None:
		c.sync(update, m)
	case m.IsResponse() || slices.Contains(notSteps, m.Method):
	case m.Method == "$/cancelRequest":
		var p struct{ ID json.RawMessage }
		_ = json.Unmarshal(m.Params, &p) // Without an id there is no target.
		if target := c.waiting[string(p.ID)].step; target != 0 {
			c.add(testcase.Step{Op: testcase.OpCancel, Target: target}, "")
		}
	case m.IsRequest():
		params, about := c.params(m.Method, reply.Decode(m.Params))
		c.blocker = c.add(testcase.Step{Op: testcase.OpRequest, Method: m.Method, Params: params}, about)
		c.waiting[string(m.ID)] = source{step: c.blocker, method: m.Method, about: about}
	default:
		params, about := c.params(m.Method, reply.Decode(m.Params))
		c.add(testcase.Step{Op: testcase.OpNotify, Method: m.Method, Params: params}, about)
	}
}

func (c *converter) fromServer(m frame.Message) {
	c.tracker.Server(m)
	c.editor.asked(m)
	if asked, ok := c.waiting[string(m.ID)]; ok && m.IsResponse() {
		delete(c.waiting, string(m.ID))
		if c.blocker == asked.step {
			c.blocker = 0
		}
		asked.result = m.Result
		c.replies.remember(asked)
	}
	if m.Method == published {
		var p struct {
			URI         string
			Diagnostics json.RawMessage
		}
		_ = json.Unmarshal(m.Params, &p) // Without a URI there is no version.
		if name, _ := c.tracker.Path(p.URI); c.version[name] != 0 {
			c.replies.remember(source{step: c.version[name], method: published, about: name, result: p.Diagnostics})
		}
	}
}

// sync follows an opening, change, save or closing.
func (c *converter) sync(u workspace.Update, m frame.Message) {
	name := u.Document.Path
	if u.Action == workspace.Opened {
		c.open(u.Document)
		return
	}
	if _, open := c.now.Open[name]; !open {
		return
	}
	if u.Action == workspace.Changed || len(u.Edits) > 0 {
		full := u.Action == workspace.Saved || sendsFullText(m.Params)
		c.version[name] = c.add(testcase.Step{Op: testcase.OpEdit, Path: name, Edits: u.Edits, Full: full}, name)
	}
	switch u.Action {
	case workspace.Saved:
		// An editor writes the file and then says so, and a save step does both.
		last := len(c.steps) - 1
		if last >= 0 && c.steps[last].Op == testcase.OpDisk && c.steps[last].Path == name {
			c.steps = c.steps[:last]
		}
		c.add(testcase.Step{Op: testcase.OpSave, Path: name}, name)
	case workspace.Closed:
		c.add(testcase.Step{Op: testcase.OpClose, Path: name}, name)
	}
}

func sendsFullText(params []byte) bool {
	type change struct{ Range *struct{} }
	var p struct{ ContentChanges []change }
	_ = json.Unmarshal(params, &p) // The tracker has accepted these.
	return slices.ContainsFunc(p.ContentChanges, func(c change) bool { return c.Range == nil })
}

// open first makes the disk hold the editor's text, which is what a step opens.
func (c *converter) open(doc *workspace.Document) {
	if !c.claim(doc.Path) {
		return
	}
	if _, open := c.now.Open[doc.Path]; open {
		c.add(testcase.Step{Op: testcase.OpClose, Path: doc.Path}, doc.Path)
	}
	if c.touched[doc.Path] {
		c.write(doc.Path, doc.Text)
	} else {
		c.before.Disk[doc.Path], c.now.Disk[doc.Path] = doc.Text, doc.Text
	}
	c.version[doc.Path] = c.add(testcase.Step{Op: testcase.OpOpen, Path: doc.Path, Language: doc.Language}, doc.Path)
}

func (c *converter) fromDisk(e recorder.Event) {
	if e.Kind == recorder.Remove {
		if _, exists := c.now.Disk[e.Path]; exists {
			c.add(testcase.Step{Op: testcase.OpDisk, Path: e.Path, Delete: true}, e.Path)
		}
		return
	}
	if strings.Contains(e.Text, "\x00") || !c.claim(e.Path) {
		return
	}
	content := strings.ToValidUTF8(e.Text, "\ufffd")
	if c.version[e.Path] == 0 {
		content = c.root.text(content)
	}
	if e.Kind == recorder.Change {
		c.write(e.Path, content)
	} else if !c.touched[e.Path] {
		c.before.Disk[e.Path], c.now.Disk[e.Path] = content, content
	}
}

func (c *converter) write(name, content string) {
	if old, exists := c.now.Disk[name]; !exists || old != content {
		c.add(testcase.Step{Op: testcase.OpDisk, Path: name, Text: content}, name)
	}
}

// claim reports whether a case can have a file called name, given the files
// claimed before: no path in a case is both a file and a folder.
func (c *converter) claim(name string) bool {
	if folder, known := c.isFolder[name]; known {
		return !folder
	}
	if !isLocal(name) {
		return false
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if folder, known := c.isFolder[dir]; known && !folder {
			return false
		}
		c.isFolder[dir] = true
	}
	c.isFolder[name] = false
	return true
}

func isLocal(name string) bool {
	return fs.ValidPath(name) && filepath.IsLocal(name) && !strings.Contains(name, "\x00")
}
