// Package textual changes source code without a grammar, after "Making No-Fuss
// Compiler Fuzzing Effective": string-level operators, splicing on balanced
// delimiters, and havoc.
//
// A mutator takes valid UTF-8 text s and an offset from, and returns one edit,
// or false if it found nothing to change. The edit changes s, fits it, starts at
// or after from, and covers no unchanged text at either end. It depends only on
// the arguments and on what was added to the Splicer, and takes time linear in s.
package textual

import (
	"math/rand/v2"

	"github.com/lspproxy/lspproxy/internal/text"
)

// maxTries bounds the search for a change that applies. If one in ten does, as
// on a line or two of code, it fails once in a thousand.
const maxTries = 64

// A change proposes an edit to s, or returns the zero Edit if it does not apply.
type change func(r *rand.Rand, s string) text.Edit

// attempt runs c on the text after from until it makes a difference.
func attempt(r *rand.Rand, s string, from int, c change) (text.Edit, bool) {
	from = max(from, 0)
	if from > len(s) {
		return text.Edit{}, false
	}
	for !text.IsBoundary(s, from) {
		from++
	}
	tail := s[from:]
	for range maxTries {
		e := c(r, tail)
		if old := tail[e.Start:e.End]; old != e.Text {
			return shift(text.Diff(old, e.Text), from+e.Start), true
		}
	}
	return text.Edit{}, false
}

func shift(e text.Edit, by int) text.Edit {
	return text.Edit{Start: e.Start + by, End: e.End + by, Text: e.Text}
}

// anywhere returns a random character boundary of s.
func anywhere(r *rand.Rand, s string) int { return text.Floor(s, r.IntN(len(s)+1)) }

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

// isWord reports whether s has a byte at i that can be part of a name.
func isWord(s string, i int) bool {
	if i < 0 || i >= len(s) {
		return false
	}
	c := s[i]
	return c == '_' || c >= 0x80 || isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z'
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
