package seedgen

import (
	"maps"
	"path"
	"slices"

	"github.com/lspproxy/lspproxy/testcase"
)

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
