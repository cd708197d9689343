package v8

import (
	"bytes"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// units returns a byte for each UTF-16 unit of a script, which is what V8's
// offsets count. Anything but ASCII becomes a letter.
func units(source []byte) []byte {
	text := make([]byte, 0, len(source))
	for _, r := range string(source) {
		if r < utf8.RuneSelf {
			text = append(text, byte(r))
		} else {
			text = append(text, "xx"[:utf16.RuneLen(r)]...)
		}
	}
	return text
}

// findBlocks returns the offsets of the tokens that control can branch to.
//
// V8 merges neighbouring blocks whose counts happen to be equal, so its ranges
// differ from run to run. The count at a fixed offset does not. A mistake here
// only counts a block twice or not at all, so tokens are enough.
func findBlocks(text []byte) []uint32 {
	s := scanner{text: text, open: []bracket{{}}, leads: true, operand: true}
	if bytes.HasPrefix(text, []byte("#!")) {
		s.skipPast("\n")
	}
	for s.skipSpace(); s.at < len(text); s.skipSpace() {
		start := s.at
		token := s.next()
		if s.leads && !passesLead(token) {
			s.blocks, s.leads = append(s.blocks, uint32(start)), false
		}
		s.follow(token)
	}
	return s.blocks
}

type scanner struct {
	text   []byte
	at     int
	blocks []uint32
	open   []bracket // never empty

	previous string
	leads    bool // the next token begins a block
	operand  bool // an operand comes next, so a slash opens a regular expression
	head     bool // the previous token ended the head of a statement, such as "if (x)"
}

type bracket struct {
	control  bool // it holds the head or the body of a statement that branches
	template bool // it is the ${ of a template
	branched bool // the current statement in it may not reach its end
	colons   int  // those still due to a "?" or a "case"
}

// passesLead reports whether a block that is due begins only after this token.
func passesLead(token string) bool {
	switch token {
	case "{", "}", ")", "]", ";", ",", "else", "catch", "finally", "case", "default":
		return true
	}
	return false
}

func (s *scanner) inner() *bracket { return &s.open[len(s.open)-1] }

func (s *scanner) follow(token string) {
	in, head, operand := s.inner(), false, !isWord(token[0])
	switch token {
	case "if", "for", "while", "switch", "await", "yield":
		in.branched, operand = true, true
	case "catch":
		in.branched, s.leads, head = true, false, true
	case "else", "do", "try", "finally":
		in.branched, s.leads, head, operand = true, true, true, true
	case "case", "default":
		in.colons++
		s.leads, operand = false, true
	case "return", "throw", "typeof", "void", "delete", "in", "of", "instanceof":
		operand = true
	case "?":
		in.colons++
		s.leads = true
	case ":":
		if in.colons > 0 {
			in.colons--
			s.leads = true
		}
	case "&&", "||", "??", "?.", "=>":
		s.leads = true
	case "++", "--":
		operand = s.operand
	case ";":
		s.leads, in.branched = s.leads || in.branched, false
	case "(", "[":
		s.open = append(s.open, bracket{control: token == "(" && opensHead(s.previous)})
	case "{":
		s.leads = s.leads || s.head || s.previous == ")"
		s.open = append(s.open, bracket{control: s.head})
	case ")", "]", "}":
		closed := s.close()
		s.leads, head, operand = closed.control, closed.control && token == ")", closed.control
		if closed.control && token == "}" {
			s.inner().branched = false
		}
		if closed.template {
			operand = s.skipTemplate()
		}
	case "`":
		operand = s.skipTemplate()
	}
	s.previous, s.head, s.operand = token, head, operand
}

func opensHead(word string) bool {
	return word == "if" || word == "for" || word == "while" || word == "switch" || word == "catch"
}

func (s *scanner) close() bracket {
	closed := *s.inner()
	if len(s.open) > 1 {
		s.open = s.open[:len(s.open)-1]
	}
	return closed
}

// literal stands for any token that is an operand and nothing else.
const literal = "0"

func (s *scanner) next() string {
	start, c := s.at, s.text[s.at]
	s.at++
	switch {
	case isWord(c):
		for s.at < len(s.text) && isWord(s.text[s.at]) {
			s.at++
		}
		if s.previous == "." || s.previous == "?." {
			return literal // A member may be named like a keyword.
		}
	case c == '"', c == '\'', c == '/' && s.operand:
		s.skipQuoted(c)
		return literal
	case s.at < len(s.text):
		switch string(s.text[start : s.at+1]) {
		case "&&", "||", "??", "?.", "=>", "++", "--":
			s.at++
		}
	}
	return string(s.text[start:s.at])
}

func isWord(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_' || c == '$' || c == '#'
}

// skipQuoted stops at the end of the line, which bounds the harm of taking a
// division for a regular expression.
func (s *scanner) skipQuoted(quote byte) {
	for class := false; s.at < len(s.text); {
		c := s.text[s.at]
		s.at++
		switch {
		case c == '\\':
			s.at++
		case c == '\n', c == quote && !class:
			return
		case quote == '/' && (c == '[' || c == ']'):
			class = c == '['
		}
	}
}

// skipTemplate reports whether it stopped at a substitution, and not the end.
func (s *scanner) skipTemplate() bool {
	for s.at < len(s.text) {
		c := s.text[s.at]
		s.at++
		switch {
		case c == '\\':
			s.at++
		case c == '`':
			return false
		case c == '$' && s.skip("{"):
			s.open = append(s.open, bracket{template: true})
			return true
		}
	}
	return false
}

func (s *scanner) skipSpace() {
	for s.at < len(s.text) {
		switch {
		case s.skip("/*"):
			s.skipPast("*/")
		case s.skip("//"):
			s.skipPast("\n")
			s.endLine()
		case s.skip("\n"):
			s.endLine()
		case strings.IndexByte(" \t\r\v\f", s.text[s.at]) >= 0:
			s.at++
		default:
			return
		}
	}
}

// endLine allows for a statement that ends without a semicolon.
func (s *scanner) endLine() {
	s.leads = s.leads || s.inner().branched && (!s.operand || s.previous == "return")
}

func (s *scanner) skip(prefix string) bool {
	found := bytes.HasPrefix(s.text[s.at:], []byte(prefix))
	if found {
		s.at += len(prefix)
	}
	return found
}

func (s *scanner) skipPast(end string) {
	_, rest, _ := bytes.Cut(s.text[s.at:], []byte(end))
	s.at = len(s.text) - len(rest)
}
