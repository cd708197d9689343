package redact

import (
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/internal/vocabulary"
)

const (
	// gram is the shortest part of a secret that is found without its context. Six
	// characters of a random one do not occur by chance.
	gram = 6
	// wordGram is the same for a part that reads like words.
	wordGram = 12
	// maxWords bounds the time for a file that is a list of passwords. Further ones are
	// masked where they are assigned, and by their parts.
	maxWords = 500
)

// A scope says where a word is masked. One that is also common in code is masked less.
type scope int

const (
	everywhere scope = iota
	inLogs
	asLogin
)

// A word is masked wherever it stands whole, in any letter case.
type word struct {
	text  string
	kind  Kind
	scope scope
}

// known holds what has been found in a session, to find it again out of context.
type known struct {
	words []word
	// homes holds a parent folder and a name, in lower case.
	homes [][2]string
	grams map[string]bool
	// starts tells quickly that no gram starts with two bytes.
	starts [1 << 16]bool
}

func (k *known) addWord(w word) {
	if len(k.words) < maxWords && !slices.Contains(k.words, w) {
		k.words = append(k.words, w)
	}
}

// addSecrets takes the secrets among spans.
func (k *known) addSecrets(spans []span) {
	for _, p := range spans {
		if p.open {
			p.value = p.value[:strings.IndexAny(p.value+" ", breaks)]
		}
		if lower := lowerASCII(p.value); p.kind.secret() && !common(p.value) && strings.Trim(lower, "x") != "" {
			k.addSecret(lower, p.kind)
		}
	}
}

// common reports whether a value is too ordinary to be masked out of context.
func common(value string) bool {
	return len(value) < 4 || vocabulary.All().Has(value) || vocabulary.All().Has(lowerASCII(value)) ||
		slices.Contains(accounts, value) || wordlike(value) && rate(value) > harmless && len(value) < wordGram
}

func (k *known) addSecret(lower string, kind Kind) {
	if len(lower) < wordGram && kind != PrivateKey {
		k.addWord(word{text: lower, kind: Echo})
	}
	if k.grams == nil {
		k.grams = map[string]bool{}
	}
	for i := 0; i+gram <= len(lower); i++ {
		k.grams[lower[i:i+gram]], k.starts[int(lower[i])<<8|int(lower[i+1])] = true, true
	}
}

// finder returns a finder of the known things.
func (k *known) finder(m mode) finder {
	return func(s, lower string) []span {
		spans := k.parts(s, lower)
		for _, w := range k.words {
			if m == code && w.scope != everywhere {
				continue
			}
			for start := range occurrences(lower, w.text) {
				end := start + len(w.text)
				if isAlnum(at(s, start-1)) || isAlnum(at(s, end)) {
					continue
				}
				if w.scope == everywhere || w.scope == inLogs && m == logged || isLogin(lower, start, end) {
					spans = append(spans, span{start: start, end: end, kind: w.kind})
				}
			}
		}
		for _, home := range k.homes {
			for _, parent := range []string{home[0], strings.ReplaceAll(home[0], "/", `\`)} {
				for i := range occurrences(lower, parent) {
					if start := i + len(parent); lower[start:nameEnd(s, start)] == home[1] || strings.HasPrefix(lower[start:], home[1]+"/") {
						spans = append(spans, span{start: start, end: start + len(home[1]), kind: Home})
					}
				}
			}
		}
		return spans
	}
}

// parts finds the runs of text that are made of parts of secrets.
func (k *known) parts(s, lower string) (spans []span) {
	has := func(i int) bool {
		return i+gram <= len(s) && k.starts[int(lower[i])<<8|int(lower[i+1])] && k.grams[lower[i:i+gram]]
	}
	for i := 0; k.grams != nil && i < len(s); i++ {
		if !has(i) {
			continue
		}
		start := i
		for has(i + 1) {
			i++
		}
		part := s[start : i+gram]
		if !wordlike(strings.TrimFunc(part, isPunctuation)) || len(part) >= wordGram && !strings.Contains(part, "/") && !vocabulary.All().Has(part) {
			spans = append(spans, span{start: start, end: i + gram, kind: Echo})
		}
	}
	return spans
}

func isPunctuation(r rune) bool { return r < 0x80 && !isAlnum(byte(r)) }

// eachWord yields the names and numbers of s.
func eachWord(s string, yield func(start, end int)) {
	for i := 0; i < len(s); i++ {
		start := i
		for i < len(s) && syntax.IsWordByte(s[i]) {
			i++
		}
		if i > start {
			yield(start, i)
		}
	}
}
