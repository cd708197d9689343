package reduce

import (
	"flag"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/lspproxy/lspproxy/testcase"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "12")
	os.Exit(m.Run())
}

func anyText(t *rapid.T) string {
	pieces := []string{"int ", "alpha", "beta", "(", ")", "{", "}", ";", ",", " = ", "1", "\n", "\r\n", "  ", "\t", "é😀", "\u00a0", `"`, "// ", "b.txt"}
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 12).Draw(t, "text"), "")
}

func anyOffset(t *rapid.T, s string) int {
	offsets := []int{len(s)}
	for i := range s {
		offsets = append(offsets, i)
	}
	return rapid.SampledFrom(offsets).Draw(t, "offset")
}

func anyCase(t *rapid.T) *testcase.Case {
	c := &testcase.Case{Files: []testcase.File{{Path: "a.c", Text: anyText(t) + anyText(t)}, {Path: "b.txt", Text: anyText(t)}}}
	c.Profile.Initialize = []byte(`{"capabilities":{"a":[1,{"b":2}]}}`)
	ops := []testcase.Op{
		testcase.OpOpen, testcase.OpOpen, testcase.OpEdit, testcase.OpEdit, testcase.OpEdit, testcase.OpEdit, testcase.OpRequest,
		testcase.OpRequest, testcase.OpSave, testcase.OpClose, testcase.OpDisk, testcase.OpCancel, testcase.OpRaw,
	}
	for id := range rapid.IntRange(4, 30).Draw(t, "steps") {
		path := rapid.SampledFrom([]string{"a.c", "a.c", "b.txt"}).Draw(t, "path")
		content, _ := c.StateAt(len(c.Steps)).Text(path)
		step := testcase.Step{Op: rapid.SampledFrom(ops).Draw(t, "op"), Path: path}
		switch earlier := rapid.IntRange(0, id).Draw(t, "earlier"); step.Op {
		case testcase.OpEdit:
			for range rapid.IntRange(1, 3).Draw(t, "edits") {
				a, b := anyOffset(t, content), anyOffset(t, content)
				e := testcase.Edit{Start: min(a, b), End: max(a, b), Text: anyText(t)}
				step.Edits, content = append(step.Edits, e), e.Apply(content)
			}
		case testcase.OpRequest:
			if step = hover(path, anyOffset(t, content)); earlier > 0 {
				step.Params.(object)["item"] = testcase.Ref{Step: earlier, Fallback: []any{testcase.Place{Path: path}}}
			}
		case testcase.OpDisk:
			step.Text = anyText(t)
		case testcase.OpCancel:
			step = testcase.Step{Op: step.Op, Target: earlier}
		case testcase.OpRaw:
			step = testcase.Step{Op: step.Op, Bytes: []byte("ab\xff")}
		}
		step.ID = id + 1
		if c.Steps = append(c.Steps, step); c.Validate() != nil {
			c.Steps = c.Steps[:len(c.Steps)-1]
		}
	}
	return c
}

// A predicate that answers by a hash leads the passes through states that no
// sensible one would.
func TestAnyAnswersGiveValidCasesAndTheSameResult(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, odds := anyCase(t), rapid.SampledFrom([]byte{0, 4, 16, 64}).Draw(t, "odds")
		fails := func(candidate *testcase.Case) bool { return candidate == c || fingerprint(candidate)[0] < odds }
		first, _ := reduced(t, c, Options{}, fails)
		if second, _ := reduced(t, c, Options{}, fails); fingerprint(first) != fingerprint(second) {
			t.Fatalf("got %s, and then %s", outline(first), outline(second))
		}
	})
}

func TestAnyHistoryGoesIfTheLastTextIsEnough(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := anyCase(t)
		if _, open := c.StateAt(len(c.Steps)).Open["a.c"]; !open {
			c.Append(testcase.Step{Op: testcase.OpOpen, Path: "a.c"})
		}
		at := anyOffset(t, c.StateAt(len(c.Steps)).Open["a.c"].Text)
		c.Append(insert("a.c", at, "poison"), hover("a.c", at))
		if best, _ := reduced(t, c, Options{}, hoversOverPoison); len(best.Steps) != 2 || len(best.Files) != 1 || best.Bytes() > 30 {
			t.Fatalf("got %s", outline(best))
		}
	})
}
