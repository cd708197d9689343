package oracle

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/internal/schema"
	"github.com/lspproxy/lspproxy/internal/text"
)

func span(a, b, c, d int) string {
	return fmt.Sprintf(`{"start":{"line":%d,"character":%d},"end":{"line":%d,"character":%d}}`, a, b, c, d)
}

func edits(ranges ...string) string {
	return `[{"newText":"","range":` + strings.Join(ranges, `},{"newText":"","range":`) + `}]`
}

func document() Document { return NewDocument("file:///a", text.NewMapper("one\ntwo", text.UTF16)) }

func TestCheck(t *testing.T) {
	for _, tt := range []struct{ method, result, want string }{
		{"hover", `null`, ""},
		{"hover", `{"contents":{"kind":"asciidoc","value":""},"range":null,"mine":1}`, ""},
		{"hover", `{}`, "Hover.contents is missing"},
		{"hover", `{"contents":"","range":` + span(0, -1, 0, 0) + `}`, "Hover.range is negative"},
		{"hover", `{"contents":"","range":` + span(1, 0, 0, 1) + `}`, "a range ends before it starts"},
		{"hover", `{"contents":"","range":` + span(0, 9, 0, 7) + `}`, ""}, // Both mean the line's end.
		{"hover", `{"contents":"","range":` + span(3, 0, 3, 1) + `}`, "a range lies outside the document"},
		{"definition", `[{"uri":"file:///other","range":` + span(30, 0, 30, 1) + `}]`, ""},
		{"definition", `[{"uri":"file:///%61","range":` + span(30, 0, 30, 1) + `}]`, "a range lies outside the document"},
		{"documentHighlight", `[{"kind":77,"range":` + span(0, 0, 0, 1) + `}]`, ""},
		{"formatting", edits(span(0, 0, 999, 0)), ""},
		{"formatting", edits(span(1, 0, 2, 0), span(0, 0, 1, 0), span(1, 0, 1, 0)), ""},
		{"formatting", edits(span(0, 0, 0, 2), span(0, 1, 0, 3)), "edits overlap"},
		{"rename", `{"changes":{"file:///a":` + edits(span(0, 0, 0, 2)) + `,"file:///b":` + edits(span(0, 0, 0, 2)) + `}}`, ""},
	} {
		got := ""
		if fault := Check(schema.Lookup("textDocument/"+tt.method).Result, "the result", []byte(tt.result), document()); fault != nil {
			got = fault.Problem
		}
		if got != tt.want {
			t.Errorf("%s %s gives %q, want %q", tt.method, tt.result, got, tt.want)
		}
	}
}

func FuzzCheck(f *testing.F) {
	f.Add(`[{"name":"a","kind":1,"range":` + span(0, 0, 0, 1) + `,"children":[]}]`)
	f.Fuzz(func(t *testing.T, result string) {
		if !json.Valid([]byte(result)) {
			t.Skip() // Framing has refused it.
		}
		if fault := Check(schema.Lookup("textDocument/documentSymbol").Result, "it", []byte(result), document()); fault != nil && fault.Problem == "" {
			t.Error("a fault has no name")
		}
	})
}

func TestPanic(t *testing.T) {
	for message, want := range map[string]bool{
		"request handler panicked: index out of bounds":                   true,
		"recovered from panic: nil map":                                   true,
		"TypeError: x is not a function\n    at hover (/srv/main.js:3:1)": true,
		"Traceback (most recent call last):\n  File \"a.py\"":             true,
		"cannot rename panic: it is built in":                             false,
		"expected TypeError: found 3":                                     false,
		"no identifier found":                                             false,
	} {
		if _, got := Panic(message, func(string) bool { return false }); got != want {
			t.Errorf("%q tells of a panic: %v, want %v", message, got, want)
		}
	}
}

func TestCanonicalIgnoresWhatMayDiffer(t *testing.T) {
	a := Canonical([]byte(`{"resultId":"1","items":[{"uri":"/x/a","data":7},{"n":2,"tags":[]}]}`), "/x")
	if b := Canonical([]byte(`{"items":[{"n":2},{"uri":"/y/a","data":8}],"resultId":"2"}`), "/y"); a != b {
		t.Errorf("%s differs from %s", a, b)
	}
	if Canonical([]byte(`{"data":[1,2]}`), "/x") == Canonical([]byte(`{"data":[2,1]}`), "/x") {
		t.Error("the order of tokens was ignored")
	}
}
