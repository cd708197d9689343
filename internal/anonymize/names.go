// Package anonymize renames the identifiers of a session or a case, and blanks its
// comments and strings.
//
// Every replacement is as long as the original in every encoding, so places stay right.
// A name has the same alias in code, paths and messages. Aliases are drawn with a secret
// key, so a guess at a name cannot be checked without it. Whatever is not known to be
// everybody's word is replaced.
package anonymize

import (
	"crypto/hmac"
	"crypto/sha256"
	"math/rand/v2"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/internal/vocabulary"
)

// A namer gives the aliases of one session or case.
type namer struct {
	key                      []byte
	words, project, protocol vocabulary.Words
	// language is that of the code in messages.
	language *syntax.Language
	// own holds the words that the code uses bare, and paths those that name its files.
	own, paths map[string]bool
	// imported holds the names that are taken from a standard library, and opened is
	// set if all of them are.
	imported map[string]bool
	opened   bool
	aliases  map[string]string
	taken    map[string]bool
	// remembered counts the bytes of passages.
	passages   map[line]passage
	remembered int
}

// A source is a settled text of a document. Without a language, it is in an unknown one.
type source struct {
	path     string
	language *syntax.Language
	text     string
}

func newNamer(key []byte, sources []source, roots ...string) *namer {
	n := &namer{
		key: key, project: vocabulary.Of(vocabulary.Project), protocol: vocabulary.Of("protocol"),
		own: map[string]bool{}, paths: map[string]bool{}, imported: map[string]bool{}, aliases: map[string]string{}, taken: map[string]bool{},
		passages: map[line]passage{},
	}
	var languages []string
	seen := map[*syntax.Language]bool{}
	for _, src := range sources {
		if isConfiguration(src.path) || seen[src.language] {
			continue
		}
		if seen[src.language] = true; src.language != nil {
			languages, n.language = append(languages, src.language.Name), src.language
		} else { // Most keywords of a language are another's too.
			languages = append(languages, "go", "rust", "python", "typescript", "lua")
		}
	}
	n.words = vocabulary.Of(languages...)
	for _, root := range roots {
		n.surveyPath(root)
	}
	for _, src := range sources {
		n.survey(src)
	}
	return n
}

var (
	number = regexp.MustCompile(`^(?:0[xX][\da-fA-F_']{1,18}|0[bBoO][\d_']+|\d[\d_']*(?:[eE]\d*)?)(?:[uUlLfFzZnij]{0,3}|_?[iuf](?:\d+|size))$`)
	// builtin matches the names that compilers keep for themselves.
	builtin = regexp.MustCompile(`^__(?:builtin|has|is|atomic|sync|c11|cpp)_[a-z0-9_]+$`)
)

// public reports whether a word is everybody's. A name from a library is not if the code
// also declares it, which shows in its being used bare.
func (n *namer) public(word string) bool {
	return len(word) == 1 || n.words.Global(word) || n.imported[word] || n.words.Has(word) && (n.opened || !n.own[word]) ||
		word[0] <= '9' && number.MatchString(word) || word[0] == '_' && (strings.Trim(word, "_") == "" || builtin.MatchString(word))
}

func (n *namer) rename(word string) string {
	if word == "" || n.public(word) {
		return word
	}
	return n.alias(word)
}

// alias keeps what languages give a meaning to: underscores at the ends, and the case
// of the first letter.
func (n *namer) alias(word string) string {
	if alias, ok := n.aliases[word]; ok {
		return alias
	}
	mac := hmac.New(sha256.New, n.key)
	mac.Write([]byte(word))
	random := rand.New(rand.NewChaCha8([32]byte(mac.Sum(nil))))
	alias := draw(random, word)
	// The limit is for a program that uses nearly every name of two letters.
	for try := 0; try < 1000 && (n.taken[alias] || n.own[alias] || alias == word || vocabulary.All().Has(alias)); try++ {
		alias = draw(random, word)
	}
	n.aliases[word], n.taken[alias] = alias, true
	return alias
}

// alphabets give the first small letter and the number of letters, by length in UTF-8.
var alphabets = [...][2]rune{1: {'a', 26}, 2: {'а', 32}, 3: {'一', 20000}, 4: {'𠀀', 40000}}

func draw(random *rand.Rand, word string) string {
	core := strings.Trim(word, "_")
	lead := strings.Index(word, core)
	out, capitals := []byte(word[:lead]), strings.ToLower(core) != core && strings.ToUpper(core) == core
	for i := 0; i < len(core); {
		r, size := utf8.DecodeRuneInString(core[i:])
		letter := alphabets[size][0] + random.Int32N(alphabets[size][1])
		if capitals || i == 0 && unicode.IsUpper(r) {
			letter = unicode.ToUpper(letter)
		}
		out, i = utf8.AppendRune(out, letter), i+size
	}
	return string(out) + word[lead+len(core):]
}

// mapWords replaces each word of s. f also gets the word's offset.
func mapWords(s string, f func(word string, start int) string) string {
	var b strings.Builder
	for i := 0; i < len(s); {
		if end := wordEnd(s, i); end > i {
			b.WriteString(f(s[i:end], i))
			i = end
		} else {
			b.WriteByte(s[i])
			i++
		}
	}
	return b.String()
}

func wordEnd(s string, i int) int {
	for i < len(s) && syntax.IsWordByte(s[i]) {
		i++
	}
	return i
}
