package cover

import (
	"slices"
	"testing"

	"github.com/lspproxy/lspproxy/testcase"
)

func TestCasesThatShareTheirSurroundingsRunTogether(t *testing.T) {
	withHeader := func(header, text string) *testcase.Case {
		return &testcase.Case{
			Files: []testcase.File{{Path: "a.c", Text: text}, {Path: "a.h", Text: header}},
			Steps: []testcase.Step{{Op: testcase.OpOpen, Path: "a.c"}},
		}
	}
	want := []*testcase.Case{withHeader("x", "a;"), withHeader("x", "a; b; c;"), withHeader("y", "a; b;"), withHeader("y", "a; b; c; d;")}
	got := []*testcase.Case{want[3], want[1], want[2], want[0]}
	if arrange(got); !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}
