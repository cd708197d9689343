package oracle

import (
	"bytes"
	"encoding/json"
	"strconv"
)

// A scanner reads JSON in place. Every reply is checked, so decoding each into
// values would cost more than all the rest of a case. On broken JSON it only
// promises to move forward.
type scanner struct {
	data []byte
	at   int
}

// peek returns the first byte of the next token, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.at < len(s.data); s.at++ {
		if c := s.data[s.at]; c > ' ' && c != ',' && c != ':' {
			return c
		}
	}
	return 0
}

// more reports whether the open array or object goes on, and closes it if not.
func (s *scanner) more() bool {
	c := s.peek()
	if c == ']' || c == '}' {
		s.at++
	}
	return c != ']' && c != '}' && c != 0
}

// skip returns the next value as it is written.
func (s *scanner) skip() []byte {
	s.peek()
	start := s.at
	for depth := 0; ; {
		switch s.peek() {
		case 0:
			return s.data[start:]
		case '"':
			for s.at++; s.at < len(s.data) && s.data[s.at] != '"'; s.at++ {
				if s.data[s.at] == '\\' {
					s.at++
				}
			}
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		default:
			for s.at+1 < len(s.data) && isLiteralByte(s.data[s.at+1]) {
				s.at++
			}
		}
		if s.at = min(s.at+1, len(s.data)); depth <= 0 {
			return s.data[start:s.at]
		}
	}
}

func isLiteralByte(c byte) bool {
	return c >= '0' && c <= '9' || c >= 'a' && c <= 'z' || c == '.' || c == '-' || c == '+' || c == 'E'
}

// unquote returns the text of a string token.
func unquote(token []byte) []byte {
	if len(token) >= 2 && !bytes.ContainsRune(token, '\\') {
		return token[1 : len(token)-1]
	}
	var s string
	_ = json.Unmarshal(token, &s) // A broken string equals nothing that matters.
	return []byte(s)
}

func number(token []byte) float64 {
	if n, err := strconv.Atoi(string(token)); err == nil {
		return float64(n)
	}
	f, _ := strconv.ParseFloat(string(token), 64)
	return f
}

// kindOf names the JSON type of the value that starts with c.
func kindOf(c byte) string {
	switch c {
	case '{':
		return "an object"
	case '[':
		return "an array"
	case '"':
		return "a string"
	case 't', 'f':
		return "a boolean"
	case 'n':
		return "null"
	}
	return "a number"
}
