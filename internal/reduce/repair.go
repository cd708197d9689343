package reduce

import (
	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/testcase"
)

// repair returns c without the steps that have lost what they need: a file, an
// open document or an earlier step. It also drops observations and idle labels,
// so that equal cases look equal.
func repair(c *testcase.Case) *testcase.Case {
	d := &testcase.Case{Origin: c.Origin, Profile: c.Profile, Files: c.Files}
	state, defined, used := c.StateAt(0), map[int]bool{}, map[int]bool{}
	for _, step := range c.Steps {
		possible := step.Op != testcase.OpCancel || defined[step.Target]
		needs := []int{step.Target}
		step.Params = testcase.MapHoles(step.Params, func(hole any) any {
			switch h := hole.(type) {
			case testcase.Place:
				content, exists := state.Text(h.Path)
				possible, h.Offset = possible && exists, text.Floor(content, h.Offset)
				return h
			case testcase.Ref:
				if !defined[h.Step] {
					possible = possible && h.Fallback != nil
					return h.Fallback
				}
				needs = append(needs, h.Step)
			}
			return hole
		})
		if !possible || state.Apply(&step) != nil {
			continue
		}
		for _, id := range needs {
			used[id] = true
		}
		defined[step.ID] = true
		d.Steps = append(d.Steps, step)
	}
	for i, step := range d.Steps {
		if !used[step.ID] {
			d.Steps[i].ID = 0
		}
	}
	return d
}

// unopened counts the requests about a document that is not open, which a person
// could not make in an editor.
func unopened(c *testcase.Case) (n int) {
	open := map[string]bool{}
	for _, step := range c.Steps {
		if step.Op == testcase.OpOpen || step.Op == testcase.OpClose {
			open[step.Path] = step.Op == testcase.OpOpen
		}
		params, _ := step.Params.(map[string]any)
		document, _ := params["textDocument"].(map[string]any)
		if uri, ok := document["uri"].(testcase.URI); ok && !open[string(uri)] {
			n++
		}
	}
	return n
}

func withSteps(c *testcase.Case, steps []testcase.Step) *testcase.Case {
	return &testcase.Case{Origin: c.Origin, Profile: c.Profile, Files: c.Files, Steps: steps}
}

// rebased returns the steps that were written for a document's text, once the
// edits have been made to it.
func rebased(steps []testcase.Step, path string, edits []testcase.Edit) []testcase.Step {
	tail := (&testcase.Case{Steps: steps}).Clone()
	tail.Insert(0, testcase.Step{Op: testcase.OpEdit, Path: path, Edits: edits})
	return tail.Steps[1:]
}
