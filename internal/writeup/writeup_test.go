package writeup

import (
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/testcase"
)

func TestTheReportShowsThePlaceAndKeepsTextAsText(t *testing.T) {
	c := &testcase.Case{Files: []testcase.File{{Path: "a.cpp", Text: "// ```\n\té = f();\n"}}, Steps: []testcase.Step{
		{Op: testcase.OpOpen, Path: "a.cpp"},
		{Op: testcase.OpEdit, Path: "a.cpp", Edits: []testcase.Edit{{Start: 13, End: 14, Text: "g\n"}}},
		{Op: testcase.OpRequest, Method: "textDocument/rename", Params: map[string]any{"newName": "`", "position": testcase.Place{Path: "a.cpp", Offset: 11}}},
	}}
	got := markdown(Evidence{Case: c, Failed: 2, Runs: 5, Minimized: true, Server: executor.Options{Command: []string{"/bin/gopls"}}, Result: &executor.Result{
		Outcome: executor.Crash, Server: &executor.ServerInfo{Name: "gopls", Version: `{"Main":{"Version":"v1.2"}}`},
		Failure: executor.Failure{Title: "null in <img> @you\n# *f*", Stack: "#0 f"},
	}})
	for _, want := range []string{
		"# null in \\<img\\> \\@you \\# \\*f\\*\n",
		"- Server: `gopls v1.2`\n- Reproduces: flaky, 2 of 5 fresh processes\n",
		"````cpp\n// ```\n\té = f();\n````\n",
		"2. In `a.cpp`, select from line 2, column 6 to line 2, column 7 and type `\"g\\n\"`.\n",
		"3. In `a.cpp`, put the cursor at line 2, column 4 and rename (`textDocument/rename` with `` {\"newName\":\"`\"} ``).\n",
		"   ```text\n   \té = g\n   \t  ^\n   ```\n",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("the report lacks %q:\n%s", want, got)
		}
	}
}

func TestALargeCaseGivesAReportThatFitsAnIssue(t *testing.T) {
	long := strings.Repeat("word ", 100_000)
	c := &testcase.Case{Files: []testcase.File{{Path: "a", Text: long}}, Steps: []testcase.Step{{Op: testcase.OpOpen, Path: "a"}}}
	for range 2000 {
		c.Append(testcase.Step{Op: testcase.OpRequest, Method: "m", Params: map[string]any{"text": long, "at": testcase.Place{Path: "a", Offset: 9999}}})
	}
	failure := executor.Failure{Stack: strings.Repeat(long[:5000]+"\n", 100)}
	if got := markdown(Evidence{Case: c, Server: executor.Options{Command: []string{"s"}}, Result: &executor.Result{Failure: failure}}); len(got) > 65_536 {
		t.Errorf("the report has %d bytes", len(got))
	}
}

func TestAnInvalidRangeIsNotToldAsASelection(t *testing.T) {
	for offset, want := range map[int]bool{0: true, 2: false} {
		span := map[string]any{"start": testcase.Place{Path: "a", Offset: 1}, "end": testcase.Place{Path: "a", Offset: offset}}
		story := Story(&testcase.Case{
			Files: []testcase.File{{Path: "a", Text: "text"}},
			Steps: []testcase.Step{{Op: testcase.OpRequest, Method: "m", Params: map[string]any{"range": span}}},
		})
		if words := strings.Join(story[0].Words, ""); strings.Contains(words, "swapped") != want {
			t.Errorf("a range from 1 to %d is told as %q", offset, words)
		}
	}
}
