package oracle

import (
	"fmt"
	"slices"

	"github.com/lspproxy/lspproxy/internal/text"
)

// A token is its line and start, both relative, its length, type and modifiers.
const tokenSize = 5

// A Legend counts the token types and modifiers that a server has declared. The
// zero value is a legend that is not known.
type Legend struct{ Types, Modifiers int }

// Tokens is a reply to a request for semantic tokens, or for their delta.
type Tokens struct {
	ResultID string
	Data     []int
	IsDelta  bool
	edits    []tokenEdit
	raw      []byte
}

type tokenEdit struct {
	start, deleteCount int
	data               []int
}

// ReadTokens reads a reply that [Check] has passed.
func ReadTokens(result []byte) (t Tokens) {
	s := &scanner{data: result}
	s.members(func(name string) {
		switch name {
		case "resultId":
			t.ResultID = string(unquote(s.skip()))
		case "data":
			t.Data, t.raw = s.integers()
		case "edits":
			t.IsDelta = true
			t.raw = s.elements(func() { t.edits = append(t.edits, s.tokenEdit()) })
		}
	})
	return t
}

func (s *scanner) tokenEdit() (e tokenEdit) {
	s.members(func(name string) {
		switch name {
		case "start":
			e.start = int(number(s.skip()))
		case "deleteCount":
			e.deleteCount = int(number(s.skip()))
		case "data":
			e.data, _ = s.integers()
		}
	})
	return e
}

// members calls read before each value of an object, and skips those that it leaves.
func (s *scanner) members(read func(name string)) {
	if s.peek() != '{' {
		s.skip()
		return
	}
	for s.at++; s.more(); {
		name := string(unquote(s.skip()))
		at := s.at
		if read(name); s.at == at {
			s.skip()
		}
	}
}

// elements calls read for each value of an array, and returns it as written.
func (s *scanner) elements(read func()) []byte {
	if s.peek() != '[' {
		return s.skip()
	}
	start := s.at
	for s.at++; s.more(); {
		read()
	}
	return s.data[start:s.at]
}

func (s *scanner) integers() (all []int, raw []byte) {
	raw = s.elements(func() { all = append(all, int(number(s.skip()))) })
	return all, raw
}

// Check returns the first token that is out of bounds. One that only runs past
// the end of its line is allowed: the protocol has it end there.
func (t Tokens) Check(legend Legend, doc Document, encoding text.Encoding) *Fault {
	if len(t.Data)%tokenSize != 0 {
		return &Fault{"the data is not whole tokens", fmt.Sprintf("It has %d numbers, and a token has five.", len(t.Data)), t.raw}
	}
	line, start, width := 0, 0, -1
	for token := range slices.Chunk(t.Data, tokenSize) {
		if token[0] > 0 {
			line, start, width = line+token[0], 0, -1
		}
		start += token[1]
		fault := func(problem, why string, count int) *Fault {
			return &Fault{problem, fmt.Sprintf("The token %v at line %d, character %d, counting from 0, %s %d.", token, line, start, why, count), t.raw}
		}
		switch {
		case legend.Types > 0 && token[3] >= legend.Types:
			return fault("a token's type is not in the legend", "has a type past the legend's", legend.Types)
		case legend.Types > 0 && token[4]>>legend.Modifiers != 0:
			return fault("a token's modifier is not in the legend", "has a modifier past the legend's", legend.Modifiers)
		case doc.Lines == nil:
			continue
		case line >= doc.Lines.Lines():
			return fault("a token lies outside the document", "lies past the last line,", doc.Lines.Lines()-1)
		case width < 0:
			width = encoding.Len(doc.Lines.Line(line))
		}
		// A token may start on the line end, which can take two characters.
		if start > width+1 {
			return fault("a token lies outside the document", "starts past the end of its line, whose length is", width)
		}
	}
	return nil
}

// CheckDelta returns a fault unless the delta turns previous into full.
func (t Tokens) CheckDelta(previous, full Tokens) *Fault {
	const problem = "a delta does not give the full result"
	edits := slices.Clone(t.edits)
	slices.SortStableFunc(edits, func(a, b tokenEdit) int { return a.start - b.start })
	var applied []int
	from := 0
	for _, e := range edits {
		if e.start < from || e.start+e.deleteCount > len(previous.Data) {
			detail := fmt.Sprintf("The edit at %d, which deletes %d numbers, does not fit the previous %d.", e.start, e.deleteCount, len(previous.Data))
			return &Fault{problem, detail, t.raw}
		}
		applied = append(append(applied, previous.Data[from:e.start]...), e.data...)
		from = e.start + e.deleteCount
	}
	if applied = append(applied, previous.Data[from:]...); !slices.Equal(applied, full.Data) {
		detail := fmt.Sprintf("The edits turn %.300s into %.300s, but the full result is %.300s.", fmt.Sprint(previous.Data), fmt.Sprint(applied), fmt.Sprint(full.Data))
		return &Fault{problem, detail, t.raw}
	}
	return nil
}
