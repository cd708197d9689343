package text

import (
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// An Encoding is the unit in which a position counts characters. The zero
// value and unknown names count as UTF16, the protocol's default.
type Encoding string

// The encodings, by their names in the protocol.
const (
	UTF8  Encoding = "utf-8"
	UTF16 Encoding = "utf-16"
	UTF32 Encoding = "utf-32"
)

// Len returns the length of s in the encoding's units.
func (enc Encoding) Len(s string) int {
	if enc == UTF8 {
		return len(s)
	}
	n := 0
	for _, r := range s {
		n += enc.width(r)
	}
	return n
}

func (enc Encoding) width(r rune) int {
	switch enc {
	case UTF8:
		return utf8.RuneLen(r)
	case UTF32:
		return 1
	default:
		return utf16.RuneLen(r)
	}
}

// A Position is a zero-based line and character, as on the wire.
type Position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

// A Range is a pair of positions, as on the wire.
type Range struct {
	Start Position `json:"start"`
	End   Position `json:"end"`
}

// A Mapper converts between offsets and positions in one text. Lines end with
// LF, CRLF or CR.
type Mapper struct {
	text   string
	enc    Encoding
	starts []int
}

// NewMapper indexes the lines of s.
func NewMapper(s string, enc Encoding) *Mapper {
	starts := make([]int, 1, strings.Count(s, "\n")+1)
	starts = appendEnds(starts, s, '\n')
	lineFeeds := len(starts)
	if starts = appendEnds(starts, s, '\r'); len(starts) > lineFeeds {
		slices.Sort(starts)
	}
	return &Mapper{text: s, enc: enc, starts: starts}
}

// appendEnds appends the offset after each line that ends with c.
func appendEnds(ends []int, s string, c byte) []int {
	for from := 0; ; {
		i := strings.IndexByte(s[from:], c)
		if i < 0 {
			return ends
		}
		if from += i + 1; !insideCRLF(s, from) {
			ends = append(ends, from)
		}
	}
}

// Text returns the text that m maps.
func (m *Mapper) Text() string { return m.text }

// Lines returns the number of lines, counting an empty last one.
func (m *Mapper) Lines() int { return len(m.starts) }

// Line returns line n without its line end.
func (m *Mapper) Line(n int) string {
	if n+1 == len(m.starts) {
		return m.text[m.starts[n]:]
	}
	return strings.TrimRight(m.text[m.starts[n]:m.starts[n+1]], "\r\n")
}

// OffsetPosition returns the position of offset, or of the nearest place
// before it that a position can name.
func (m *Mapper) OffsetPosition(offset int) Position {
	offset = Floor(m.text, offset)
	if insideCRLF(m.text, offset) {
		offset--
	}
	line, exact := slices.BinarySearch(m.starts, offset)
	if !exact {
		line--
	}
	return Position{Line: line, Character: m.enc.Len(m.text[m.starts[line]:offset])}
}

// OffsetsRange returns the range of the bytes [start, end).
func (m *Mapper) OffsetsRange(start, end int) Range {
	return Range{Start: m.OffsetPosition(start), End: m.OffsetPosition(end)}
}

// PositionOffset returns the offset of p. A position past the end of its line
// or of the text, or inside a character, gives the nearest offset before it,
// and exact is false.
func (m *Mapper) PositionOffset(p Position) (offset int, exact bool) {
	if p.Line < 0 {
		return 0, false
	}
	if p.Line >= len(m.starts) {
		return len(m.text), false
	}
	line, units := m.Line(p.Line), 0
	for i, r := range line {
		next := units + m.enc.width(r)
		if next > p.Character {
			return m.starts[p.Line] + i, units == p.Character
		}
		units = next
	}
	return m.starts[p.Line] + len(line), units == p.Character
}

// RangeEdit returns the edit that replaces r with s. The edit always fits.
func (m *Mapper) RangeEdit(r Range, s string) Edit {
	start, _ := m.PositionOffset(r.Start)
	end, _ := m.PositionOffset(r.End)
	return Edit{Start: min(start, end), End: max(start, end), Text: s}
}
