package testserver

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

type position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

// offset walks the text as the specification describes.
func (s *server) offset(text string, want position) int {
	var at position
	for i, r := range text {
		lineEnd := r == '\n' || r == '\r'
		if at.Line == want.Line && (at.Character >= want.Character || lineEnd) {
			return i
		}
		switch {
		case strings.HasPrefix(text[i:], "\r\n"):
		case lineEnd:
			at = position{Line: at.Line + 1}
		case s.encoding == "utf-8":
			at.Character += utf8.RuneLen(r)
		case s.encoding == "utf-16":
			at.Character += utf16.RuneLen(r)
		default:
			at.Character++
		}
	}
	return len(text)
}
