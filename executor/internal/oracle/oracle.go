// Package oracle finds faults that do not bring a server down: replies that
// break the protocol, and panics that the server recovered from.
//
// Precision comes first. What the specification allows is no fault, and the
// caller excuses the replies to requests that were not valid themselves.
package oracle

import (
	"cmp"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/internal/schema"
	"github.com/lspproxy/lspproxy/internal/text"
)

// A Fault is one thing wrong with a message.
type Fault struct {
	// Problem is the same for every occurrence, and Detail tells of this one.
	Problem, Detail string
	// Evidence is the offending part of the message, as it was written.
	Evidence []byte
}

// A Document is an open file. Without Lines, its text at the time is not known.
type Document struct {
	URI   string
	Lines *text.Mapper
}

// NewDocument leaves out a text with a lone carriage return. The protocol makes
// that a line end, but so few servers do that it would drown all else.
func NewDocument(uri string, lines *text.Mapper) Document {
	if HasLoneCR(lines.Text()) {
		lines = nil
	}
	return Document{uri, lines}
}

// HasLoneCR reports whether a line of s ends with a carriage return alone.
func HasLoneCR(s string) bool { return strings.Count(s, "\r") != strings.Count(s, "\r\n") }

func (d Document) holds(m mention) bool {
	return d.Lines != nil && (m.uri == "" || m.uri == d.URI || unescape(m.uri) == unescape(d.URI))
}

func unescape(uri string) string {
	plain, _ := url.PathUnescape(uri)
	return plain
}

// A Request is what the oracles need to know of a request's parameters.
type Request struct {
	// URI is the document that it is about, if it names one.
	URI       string
	malformed bool
	mentions  []mention
}

// ReadRequest reads the parameters of a method, which may be nil for a server's own.
func ReadRequest(method *schema.Method, params []byte) Request {
	t := schema.Named("TextDocumentPositionParams")
	if method != nil {
		t = method.Params
	}
	if t == nil {
		return Request{}
	}
	w, mismatch := walk(t, params, "params")
	r := Request{malformed: mismatch != nil && method != nil, mentions: w.mentions}
	if method == nil || strings.HasPrefix(method.Name, "textDocument/") {
		r.URI = w.uri
		if i := slices.IndexFunc(w.mentions, func(m mention) bool { return m.site.owner == t.Name }); i >= 0 {
			r.URI = w.mentions[i].uri // A diagnostic in its context can name another.
		}
	}
	return r
}

// Valid reports whether the parameters fit their type, and point only at places
// that the document has.
func (r Request) Valid(doc Document) bool {
	return !r.malformed && !slices.ContainsFunc(r.mentions, func(m mention) bool {
		if inverted(m.Range) || !doc.holds(m) {
			return inverted(m.Range)
		}
		_, startExact := doc.Lines.PositionOffset(m.Start)
		_, endExact := doc.Lines.PositionOffset(m.End)
		return !startExact || !endExact
	})
}

// Check returns the first fault of a value of type t, which is called name and
// is about doc.
func Check(t *schema.Type, name string, data []byte, doc Document) *Fault {
	w, mismatch := walk(t, data, name)
	if mismatch != nil {
		return &Fault{
			Problem:  fmt.Sprintf("%s %s", mismatch.site, mismatch.problem),
			Detail:   fmt.Sprintf("%s %s, which its type in the protocol does not allow.", mismatch.site, mismatch.problem),
			Evidence: mismatch.raw,
		}
	}
	for _, m := range w.mentions {
		switch {
		case inverted(m.Range) && (!doc.holds(m) || inverted(clamp(m.Range, doc.Lines))):
			return &Fault{"a range ends before it starts", fmt.Sprintf("%s ends before it starts.", m.site), m.raw}
		case doc.holds(m) && outside(m.Range, doc.Lines.Lines()):
			detail := fmt.Sprintf("%s lies outside the document, whose last line is %d, counting from 0.", m.site, doc.Lines.Lines()-1)
			return &Fault{"a range lies outside the document", detail, m.raw}
		}
	}
	for _, list := range w.editLists {
		if fault := overlap(w.mentions[list[0]:list[1]]); fault != nil {
			return fault
		}
	}
	return nil
}

func compare(a, b text.Position) int { return cmp.Or(a.Line-b.Line, a.Character-b.Character) }

func inverted(r text.Range) bool { return compare(r.Start, r.End) > 0 }

// clamp applies the rule that a character past the end of its line means that end.
func clamp(r text.Range, lines *text.Mapper) text.Range {
	start, _ := lines.PositionOffset(r.Start)
	end, _ := lines.PositionOffset(r.End)
	return lines.OffsetsRange(start, end)
}

// outside allows the usual ways to say "to the end": the line after the last, the
// largest number, and any end of a range that starts with the document.
func outside(r text.Range, lines int) bool {
	return r.Start.Line > lines || r.End.Line > lines && r.End.Line != math.MaxInt32 && r.Start != text.Position{}
}

func overlap(edits []mention) *Fault {
	edits = slices.Clone(edits)
	slices.SortStableFunc(edits, func(a, b mention) int { return cmp.Or(compare(a.Start, b.Start), compare(a.End, b.End)) })
	for i := 1; i < len(edits); i++ {
		if compare(edits[i-1].End, edits[i].Start) > 0 {
			detail := fmt.Sprintf("Two edits of one document overlap: that of %s, and the one below.", edits[i-1].raw)
			return &Fault{"edits overlap", detail, edits[i].raw}
		}
	}
	return nil
}

// Feature returns the name that a method shares with those that the same code is
// likely to answer, so that one fault is one finding.
func Feature(method string) string {
	lower := strings.ToLower(method)
	for _, family := range []string{
		"formatting", "semanticTokens", "codeAction", "codeLens", "completion", "inlayHint", "documentLink",
		"callHierarchy", "typeHierarchy", "diagnostic", "definition",
	} {
		if strings.Contains(lower, strings.ToLower(family)) {
			return family
		}
	}
	if strings.HasSuffix(method, "/declaration") {
		return "definition"
	}
	return strings.TrimPrefix(method, "textDocument/")
}
