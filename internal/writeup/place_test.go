package writeup

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/testcase"
)

func TestThePlaceIsInTheTextThatFails(t *testing.T) {
	type steps = []testcase.Step
	ask := func(hole any) testcase.Step {
		return testcase.Step{Op: testcase.OpRequest, Method: "m", Params: map[string]any{"at": hole}}
	}
	open, at := testcase.Step{Op: testcase.OpOpen, Path: "d/a"}, ask(testcase.Place{Path: "d/a", Offset: 8})
	edit := testcase.Step{Op: testcase.OpEdit, Path: "d/a", Edits: []testcase.Edit{{Start: 5, End: 5, Text: "\nnew"}}}
	folder := t.TempDir() // All share it, as a finding's better cases do.
	root := filepath.ToSlash(filepath.Join(folder, SourceFolder))
	for name, tt := range map[string]struct {
		steps   steps
		atFault int
		want    *Place
		// rest is the text from the place on.
		rest string
	}{
		"no file":             {steps{ask(testcase.URI("."))}, 0, nil, ""},
		"opening":             {steps{open}, -1, &Place{"files/d/a", 1, 1}, "one\r\né two"},
		"bytes":               {steps{open, at}, -1, &Place{"files/d/a", 2, 4}, "two"},
		"a whole text":        {steps{open, at, ask(testcase.URI("d/a"))}, 2, &Place{"files/d/a", 2, 4}, "two"},
		"another file":        {steps{open, at, ask(testcase.URI("b"))}, 2, &Place{"files/b", 1, 1}, root + "/x"},
		"an edit":             {steps{open, edit}, -1, &Place{"edited/d/a", 2, 1}, "\nnewé two"},
		"after an edit":       {steps{open, edit, at}, 2, &Place{"edited/d/a", 3, 3}, "wé two"},
		"before a later edit": {steps{open, at, edit}, 1, &Place{"files/d/a", 2, 4}, "two"},
		"a new file":          {steps{{Op: testcase.OpDisk, Path: "c", Text: "c"}}, -1, &Place{"edited/c", 1, 1}, "c"},
		"after the root":      {steps{ask(testcase.Place{Path: "b", Offset: len(testcase.Root)})}, 0, &Place{"files/b", 1, len(root) + 1}, "/x"},
	} {
		c := &testcase.Case{Files: []testcase.File{{Path: "b", Text: testcase.Root + "/x"}, {Path: "d/a", Text: "one\r\né two"}}, Steps: tt.steps}
		got, err := Write(folder, Evidence{Case: c, Server: executor.Options{Command: []string{"s"}}, Result: &executor.Result{Failure: executor.Failure{Step: tt.atFault}}})
		if err != nil || !reflect.DeepEqual(got, tt.want) {
			t.Errorf("%s: got %+v (%v), want %+v", name, got, err, tt.want)
		} else if got != nil {
			content, _ := os.ReadFile(filepath.Join(folder, got.File))
			if rest := strings.SplitAfterN(string(content), "\n", got.Line)[got.Line-1][got.Column-1:]; rest != tt.rest {
				t.Errorf("%s: the place is before %q, want %q", name, rest, tt.rest)
			}
			if _, err := os.Stat(filepath.Join(folder, EditedFolder)); (err == nil) != strings.HasPrefix(got.File, EditedFolder) {
				t.Errorf("%s: an edited text is left over", name)
			}
		}
	}
}
