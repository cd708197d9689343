package steer

import (
	"testing"

	"github.com/lspproxy/lspproxy/testcase"
)

func TestARequestIsDroppedWhereTheSharedWordsAre(t *testing.T) {
	var h Hazards
	h.Request("here", "hover", "decltype(x) a;")
	h.Request("here", "hover", "int b = decltype(y);")
	for content, want := range map[string]int{"z; decltype()": 1, "int x;": 2} {
		c := &testcase.Case{Steps: []testcase.Step{{Op: testcase.OpRequest, Method: "hover"}, {Op: testcase.OpRequest, Method: "rename"}}}
		if h.Disarm(c, content); len(c.Steps) != want || c.Steps[want-1].Method != "rename" {
			t.Errorf("%q leaves %+v, want %d steps", content, c.Steps, want)
		}
	}
}

func TestAChangeIsSuspectUntilItsLikeIsSurvived(t *testing.T) {
	var h Hazards
	h.Blame("a + b", "a + goto b")
	h.Acquit("c", "c b")
	if !h.Suspect("x", "x goto") || h.Suspect("x", "x b") || h.Suspect("goto x", "goto y") {
		t.Error("want only a change that brings in goto to be suspect")
	}
	if h.Acquit("x", "x goto"); h.Suspect("y", "y goto") || !h.Suspect("y +", "y + goto") {
		t.Error("want goto to be suspect only after +, once it was survived elsewhere")
	}
}
