package reply

import (
	"reflect"
	"testing"

	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/testcase"
)

func TestASavedItemFollowsItsText(t *testing.T) {
	c := &testcase.Case{Files: []testcase.File{{Path: "a", Text: "x\nname"}}}
	o := NewObserver(c.StateAt(0), "/w", text.UTF16)
	o.Items("prepare", "a", "file:///w", []byte(`[{"uri":"file:///w/a","range":{"start":{"line":1,"character":0},"end":{"line":1,"character":4}}}]`))
	c.Observed = o.Observations()
	c.EditFile("a", testcase.Edit{Text: "more"})
	want := map[string]any{
		"uri":   testcase.RootURI + "/a",
		"range": map[string]any{"start": testcase.Place{Path: "a", Offset: 6}, "end": testcase.Place{Path: "a", Offset: 10}},
	}
	if got := Saved(c.Observed, "prepare", testcase.Ref{Index: 7}); !reflect.DeepEqual(got, want) || Saved(c.Observed, "other", testcase.Ref{}) != nil {
		t.Errorf("got %v, want %v, and only for its method", got, want)
	}
}
