package syntax

import (
	"strings"
	"unicode/utf8"
)

// Tokenize returns a tree of words, numbers, strings, comments and punctuation,
// nested by brackets. It needs no grammar and takes linear time.
func Tokenize(text string) *Tree {
	nodes := make([]Node, 1, 1+len(text)/3)
	nodes[0] = Node{End: len(text), Parent: -1, Named: true, kind: kindSource}
	return newTree(appendTokens(nodes, 0, text, 0), tokenKinds())
}

// appendTokens adds the tokens of src[start:] beneath the node root.
func appendTokens(nodes []Node, root int, src string, start int) []Node {
	const openers, closers = "([{", ")]}"
	open := root
	for start < len(src) {
		c := src[start]
		if c <= ' ' {
			start++
			continue
		}
		kind, size := scanToken(src[start:])
		if group := strings.IndexByte(openers, c); group >= 0 {
			// A group is an error that runs to the end until it is closed.
			nodes = append(nodes, Node{
				Start: start, End: len(src), Parent: open, Named: true, Error: true, kind: uint16(kindParentheses + group),
			})
			open = len(nodes) - 1
		}
		token := Node{Start: start, End: start + size, Parent: open, Named: kind >= kindSource, kind: kind}
		if group := strings.IndexByte(closers, c); group >= 0 {
			token.Error = open == root || int(nodes[open].kind) != kindParentheses+group
			if !token.Error {
				nodes[open].End, nodes[open].Error = token.End, false
				open = nodes[open].Parent
			}
		}
		nodes = append(nodes, token)
		start = token.End
	}
	return nodes
}

// scanToken returns the kind and length of the token that starts s.
func scanToken(s string) (kind uint16, size int) {
	switch c := s[0]; {
	case '0' <= c && c <= '9':
		return kindNumber, wordLength(s)
	case IsWordByte(c):
		return kindIdentifier, wordLength(s)
	case strings.HasPrefix(s, "//"):
		if end := strings.IndexAny(s, "\r\n"); end >= 0 {
			return kindComment, end
		}
		return kindComment, len(s)
	case strings.HasPrefix(s, "/*"):
		if end := strings.Index(s[2:], "*/"); end >= 0 {
			return kindComment, end + len("/**/")
		}
		return kindComment, len(s)
	case c == '"' || c == '\'' || c == '`':
		if size := stringLength(s); size > 0 {
			return kindString, size
		}
	}
	return uint16(s[0]), 1
}

// IsWordByte reports whether c can be part of a name or a number. All bytes of
// non-ASCII characters can.
func IsWordByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_' || c >= utf8.RuneSelf
}

func wordLength(s string) int {
	n := 0
	for n < len(s) && IsWordByte(s[n]) {
		n++
	}
	return n
}

// stringLength returns the length of the string that starts s, or 0 unless it
// closes on the same line.
func stringLength(s string) int {
	const longest = 1024 // keeps a line of unclosed quotes linear
	for i := 1; i < min(len(s), longest) && s[i] != '\n'; i++ {
		switch s[i] {
		case '\\':
			i++
		case s[0]:
			return i + 1
		}
	}
	return 0
}
