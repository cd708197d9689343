package gate

import (
	"fmt"
	"hash/maphash"
	"iter"
	"unicode/utf8"
)

const (
	// maxWords is the vocabulary of a few million lines, in about 10 MB.
	maxWords = 500_000
	// minConcealed is the length of a PIN. Shorter words are in every message.
	minConcealed = 4
)

// A vocabulary tells which strings are safe to store.
//
// A word that the session already holds is always safe. After a pause, all the
// text that was kept out is known, so any word that is not from it is safe too. A
// server reads excluded files by itself, so strictly no other word is.
type vocabulary struct {
	seed              maphash.Seed
	stored, concealed map[uint64]struct{}
}

func newVocabulary() *vocabulary {
	return &vocabulary{maphash.MakeSeed(), map[uint64]struct{}{}, map[uint64]struct{}{}}
}

func (v *vocabulary) learn(text string) { v.add(v.stored, text, 1) }

func (v *vocabulary) conceal(text string) { v.add(v.concealed, text, minConcealed) }

func (v *vocabulary) add(set map[uint64]struct{}, text string, minLength int) {
	for word := range words(text) {
		if len(word) >= minLength && len(set) < maxWords {
			set[maphash.String(v.seed, word)] = struct{}{}
		}
	}
}

// overflowed reports whether some concealed words are not known.
func (v *vocabulary) overflowed() bool { return len(v.concealed) >= maxWords }

func (v *vocabulary) safe(text string, strictly bool) bool {
	for word := range words(text) {
		hash := maphash.String(v.seed, word)
		if _, stored := v.stored[hash]; !stored {
			if _, concealed := v.concealed[hash]; concealed || strictly {
				return false
			}
		}
	}
	return true
}

// alias stands for text throughout the session, so that a request still matches
// the reply that it came from. The seed is never stored, so it cannot be undone.
func (v *vocabulary) alias(text string) string {
	return fmt.Sprintf("masked_%08x", uint32(maphash.String(v.seed, text)))
}

func inWord(c byte) bool {
	return c >= utf8.RuneSelf || c == '_' || '0' <= c && c <= '9' || isLetter(c)
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for start, end := 0, 0; start < len(text); start = end + 1 {
			for end = start; end < len(text) && inWord(text[end]); {
				end++
			}
			if end > start && !yield(text[start:end]) {
				return
			}
		}
	}
}

// wholeWords returns text[start:end], widened to the words that it touches.
func wholeWords(text string, start, end int) string {
	end = min(end, len(text))
	for start = min(start, end); start > 0 && inWord(text[start-1]); {
		start--
	}
	for end < len(text) && inWord(text[end]) {
		end++
	}
	return text[start:end]
}
