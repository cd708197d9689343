package textual

import "strings"

const (
	openers = "([{"
	closers = ")]}"
)

// A hole is the text [start, end) between a pair of balanced delimiters.
type hole struct {
	start, end int
	kind       int // the delimiter's index in openers
}

// holes returns the holes of s in the order in which they close. Delimiters in
// strings and comments do not count, and unmatched ones are passed over.
func holes(s string) (found []hole) {
	var open []hole
	var depth [len(openers)]int
	for i := 0; i < len(s); i++ {
		switch c := s[i]; c {
		case '(', '[', '{':
			kind := strings.IndexByte(openers, c)
			open = append(open, hole{start: i + 1, kind: kind})
			depth[kind]++
		case ')', ']', '}':
			for kind := strings.IndexByte(closers, c); depth[kind] > 0; {
				h := open[len(open)-1]
				open = open[:len(open)-1]
				depth[h.kind]--
				if h.kind == kind {
					found = append(found, hole{h.start, i, kind})
					break
				}
			}
		case '\\':
			// An escaped quote never opens a string. That also keeps the
			// scan linear: a search that fails leaves no quote to search from.
			if i+1 < len(s) && strings.IndexByte("\\\"'", s[i+1]) >= 0 {
				i++
			}
		case '/', '#', '-', '"', '\'', '`':
			i += max(blockLen(s, i)-1, 0)
		}
	}
	return found
}

// blocks are the comments and strings of the common languages that end at a
// fixed text, or else with the file. A lone # or -- is code in too many
// languages, and counts only with a space after it.
var blocks = []struct{ open, end string }{
	{"//", "\n"}, {"/*", "*/"}, {"# ", "\n"}, {"--[[", "]]"}, {"-- ", "\n"}, {`"""`, `"""`}, {"'''", "'''"},
}

// blockLen returns the length of the comment or string at s[i:], or 0.
func blockLen(s string, i int) int {
	rest := s[i:]
	if rest[0] == '-' && isWord(s, i-1) {
		return 0 // a decrement
	}
	for _, b := range blocks {
		body, ok := strings.CutPrefix(rest, b.open)
		if !ok {
			continue
		}
		end := 0
		if b.end == "\n" {
			end = strings.IndexAny(body, "\r\n")
		} else {
			end = strings.Index(body, b.end)
		}
		if end < 0 {
			return len(rest)
		}
		return len(b.open) + end + len(b.end)
	}
	n := 0
	switch rest[0] {
	case '"':
		return quotedLen(rest)
	case '\'':
		// After a name it is an apostrophe, unless the name is a prefix as in b'x'.
		if !isWord(s, i-1) || !isWord(s, i-2) && strings.IndexByte("bfruLU", s[i-1]) >= 0 {
			n = quotedLen(rest)
		}
	case '`':
		if end := strings.IndexByte(rest[1:], '`'); end >= 0 {
			n = end + 2
		}
	}
	if isWord(rest, n) {
		return 0 // what seemed to close it starts a lifetime or a directive
	}
	return n
}

// quotedLen returns the length of the string that s starts with, or 0 if it
// does not end on its line.
func quotedLen(s string) int {
	for i := 1; i < len(s) && s[i] != '\n' && s[i] != '\r'; i++ {
		switch s[i] {
		case '\\':
			i++
		case s[0]:
			return i + 1
		}
	}
	return 0
}
