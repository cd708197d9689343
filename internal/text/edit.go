// Package text owns edits to a document and every conversion between byte
// offsets and LSP positions. All text here is valid UTF-8.
package text

import "unicode/utf8"

// An Edit replaces the bytes [Start, End) with Text.
type Edit struct {
	Start int    `json:"start"`
	End   int    `json:"end"`
	Text  string `json:"text"`
}

// Apply returns s after the edit, which must fit s.
func (e Edit) Apply(s string) string { return s[:e.Start] + e.Text + s[e.End:] }

// Growth is the number of bytes by which the edit lengthens a text.
func Growth(e Edit) int { return len(e.Text) - (e.End - e.Start) }

// Fits reports whether applying the edit to s gives valid UTF-8.
func (e Edit) Fits(s string) bool {
	return e.Start <= e.End && IsBoundary(s, e.Start) && IsBoundary(s, e.End) && utf8.ValidString(e.Text)
}

// Invert returns the edit that undoes e, given the text before it.
func Invert(e Edit, before string) Edit {
	return Edit{Start: e.Start, End: e.Start + len(e.Text), Text: before[e.Start:e.End]}
}

// Widen returns an equivalent edit with neither end inside a CRLF, where no
// LSP position can point.
func Widen(e Edit, s string) Edit {
	if insideCRLF(s, e.Start) {
		e.Start, e.Text = e.Start-1, "\r"+e.Text
	}
	if insideCRLF(s, e.End) {
		e.End, e.Text = e.End+1, e.Text+"\n"
	}
	return e
}

// Diff returns the smallest single edit that turns before into after.
func Diff(before, after string) Edit {
	limit := min(len(before), len(after))
	prefix := 0
	for prefix < limit && before[prefix] == after[prefix] {
		prefix++
	}
	prefix = min(Floor(before, prefix), Floor(after, prefix))
	suffix := 0
	for suffix < limit-prefix && before[len(before)-1-suffix] == after[len(after)-1-suffix] {
		suffix++
	}
	for suffix > 0 && !IsBoundary(before, len(before)-suffix) {
		suffix--
	}
	return Edit{Start: prefix, End: len(before) - suffix, Text: after[prefix : len(after)-suffix]}
}

// IsBoundary reports whether offset lies in s and not inside a character.
func IsBoundary(s string, offset int) bool {
	return offset == len(s) || offset >= 0 && offset < len(s) && utf8.RuneStart(s[offset])
}

// Floor returns the nearest character boundary of s at or before offset.
func Floor(s string, offset int) int {
	offset = max(0, min(offset, len(s)))
	for offset > 0 && !IsBoundary(s, offset) {
		offset--
	}
	return offset
}

func insideCRLF(s string, offset int) bool {
	return offset > 0 && offset < len(s) && s[offset-1] == '\r' && s[offset] == '\n'
}
