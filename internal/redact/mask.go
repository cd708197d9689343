package redact

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/lspproxy/lspproxy/internal/text"
)

// A span is the bytes [start, end) of some text that are to be masked.
type span struct {
	start, end int
	kind       Kind
	// value is what they spell, without escapes.
	value string
	// open is set for a string without its closing quote, whose end is a guess.
	open bool
}

// masks holds a letter for each length in UTF-8. Only the last takes two units of
// UTF-16, like all that it replaces. A letter is as valid in a name as in a string.
var masks = [...]string{1: "x", 2: "ø", 3: "某", 4: "𠀀"}

// Blank returns the letter that masks a character of so many bytes.
func Blank(size int) string { return masks[size] }

// maskOf returns s with letters for all but its white space. An escaped character
// that is not ASCII stays escaped, so that all spellings of a path still agree.
func maskOf(s string) string {
	var b strings.Builder
	for len(s) > 0 {
		r, size := unescape(s)
		switch mask := masks[max(1, utf8.RuneLen(r))]; {
		case size > 0 && s[0] == '%' && r == ' ':
			b.WriteString(s[:size])
		case size > 0 && s[0] == '%':
			for _, c := range []byte(mask) {
				fmt.Fprintf(&b, "%%%02X", c)
			}
		case size > 2:
			for _, unit := range utf16.Encode([]rune(mask)) {
				fmt.Fprintf(&b, `\u%04x`, unit)
			}
		case strings.ContainsRune(" \t\r\n", rune(s[0])):
			size = 1
			b.WriteByte(s[0])
		default:
			_, size = utf8.DecodeRuneInString(s)
			b.WriteString(masks[size])
		}
		s = s[size:]
	}
	return b.String()
}

// whole widens a span to whole characters of s.
func (p span) whole(s string) span {
	for n := 1; n < utf8.UTFMax && !text.IsBoundary(s, p.start) && p.start > 0; n++ {
		p.start--
	}
	for n := 1; n < utf8.UTFMax && !text.IsBoundary(s, p.end); n++ {
		p.end++
	}
	return p
}

// apply masks the spans of s, and tells count of each that changes something.
func apply(s string, spans []span, count func(Kind)) string {
	if len(spans) == 0 {
		return s
	}
	out := []byte(s)
	for _, p := range spans {
		if mask := maskOf(s[p.start:p.end]); mask != string(out[p.start:p.end]) {
			copy(out[p.start:], mask)
			count(p.kind)
		}
	}
	return string(out)
}

// unescape reads the percent-escape or backslash-escape that s starts with. The size
// is 0 if there is none.
func unescape(s string) (r rune, size int) {
	switch {
	case len(s) < 2:
	case s[0] == '%':
		for size = 3; size <= min(len(s), 3*utf8.UTFMax) && s[size-3] == '%'; size += 3 {
			if plain, err := url.PathUnescape(s[:size]); err == nil && utf8.ValidString(plain) {
				r, _ = utf8.DecodeRuneInString(plain)
				return r, size
			}
		}
	case s[0] != '\\':
	case s[1] == 'u':
		if r = hexUnit(s); r >= 0 && !utf16.IsSurrogate(r) {
			return r, len(`\u0000`)
		} else if r >= 0 {
			if r = utf16.DecodeRune(r, hexUnit(s[len(`\u0000`):])); r != utf8.RuneError {
				return r, 2 * len(`\u0000`)
			}
		}
	case strings.IndexByte("nrt", s[1]) >= 0:
		return rune("\n\r\t"[strings.IndexByte("nrt", s[1])]), 2
	case s[1] > ' ' && s[1] < utf8.RuneSelf && !isAlnum(s[1]):
		return rune(s[1]), 2 // Markdown escapes any punctuation.
	}
	return 0, 0
}

func hexUnit(s string) rune {
	if len(s) >= 6 && strings.HasPrefix(s, `\u`) {
		if unit, err := strconv.ParseUint(s[2:6], 16, 16); err == nil {
			return rune(unit)
		}
	}
	return -1
}

// maxEscaping is JSON in a string of code in a logged message, in a URL.
const maxEscaping = 4

// A finder lists the spans of a text, which it also gets in lower case.
type finder func(s, lower string) []span

// search runs find on s, and on s with one layer of escapes after another undone.
func search(s string, find finder) []span { return searchEscaped(s, find, maxEscaping) }

func searchEscaped(s string, find finder, depth int) []span {
	spans := find(s, lowerASCII(s))
	for i, p := range spans {
		spans[i] = p.whole(s)
		spans[i].value = s[spans[i].start:spans[i].end]
	}
	if depth == 0 || !strings.ContainsAny(s, "\\%\x1b") {
		return spans
	}
	plain, origins := make([]byte, 0, len(s)), make([]int32, 0, len(s)+1)
	for i := 0; i < len(s); {
		if s[i] == '\x1b' && at(s, i+1) == '[' { // A colour can stand between a name and its value.
			if end := len(s) - len(strings.TrimLeft(s[i+2:], "0123456789;")); at(s, end) == 'm' {
				i = end + 1
				continue
			}
		}
		r, size := unescape(s[i:])
		if size == 0 {
			plain, size = append(plain, s[i]), 1
		} else {
			plain = utf8.AppendRune(plain, r)
		}
		for len(origins) < len(plain) {
			origins = append(origins, int32(i))
		}
		i += size
	}
	if len(plain) == len(s) {
		return spans
	}
	origins = append(origins, int32(len(s)))
	for _, p := range searchEscaped(string(plain), find, depth-1) {
		p.start, p.end = int(origins[p.start]), int(origins[p.end])
		spans = append(spans, p)
	}
	return spans
}

// lowerASCII keeps every offset, as strings.ToLower does not.
func lowerASCII(s string) string {
	var lower []byte
	for i := range len(s) {
		if isUpper(s[i]) {
			if lower == nil {
				lower = []byte(s)
			}
			lower[i] += 'a' - 'A'
		}
	}
	if lower == nil {
		return s
	}
	return string(lower)
}
