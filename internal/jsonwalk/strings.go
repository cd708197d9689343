package jsonwalk

import (
	"bytes"
	"encoding/json"
	"iter"
)

// A String is one within a JSON text, not yet decoded.
type String struct {
	// Quoted is as written, with its quotes, and Start is its offset.
	Quoted []byte
	Start  int
	Key    bool
	// Depth counts the objects and arrays around it.
	Depth int
}

// Text decodes s.
func (s String) Text() (text string) {
	if bytes.IndexByte(s.Quoted, '\\') < 0 {
		return string(s.Quoted[1 : len(s.Quoted)-1])
	}
	_ = json.Unmarshal(s.Quoted, &text) // It is from valid JSON.
	return text
}

// Strings yields the strings of valid JSON, keys included. Unlike [Rewrite] it
// decodes and allocates nothing, so the relay can afford it for every message.
func Strings(raw []byte) iter.Seq[String] {
	return func(yield func(String) bool) {
		for i, depth := 0, 0; i < len(raw); i++ {
			switch raw[i] {
			case '{', '[':
				depth++
			case '}', ']':
				depth--
			case '"':
				start := i
				if i = closingQuote(raw, start); i < 0 {
					return
				}
				next := i + 1
				for next < len(raw) && raw[next] <= ' ' {
					next++
				}
				if !yield(String{raw[start : i+1], start, next < len(raw) && raw[next] == ':', depth}) {
					return
				}
			}
		}
	}
}

// closingQuote returns the index of the quote that ends the string at start, or -1.
func closingQuote(raw []byte, start int) int {
	for end := start; ; {
		skipped := bytes.IndexByte(raw[end+1:], '"')
		if skipped < 0 {
			return -1
		}
		end += 1 + skipped
		escapes := 0
		for raw[end-1-escapes] == '\\' {
			escapes++
		}
		if escapes%2 == 0 {
			return end
		}
	}
}
