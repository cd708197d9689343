package anonymize

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lspproxy/lspproxy/internal/syntax"
)

type tokenKind int

const (
	wordToken tokenKind = iota
	// The others are the content of something, without its delimiters.
	commentToken
	stringToken
	importToken
)

type token struct {
	kind       tokenKind
	start, end int
}

// A dialect is what the table of languages does not say about one.
type dialect struct {
	// raw opens a string without escapes. Its group is repeated in the closer.
	raw    *regexp.Regexp
	closer string
	// long is the quotes whose strings go on past a line's end, beside triple ones.
	long string
	// literal matches a character, which stays if it is ASCII.
	literal               *regexp.Regexp
	regexps, preprocessor bool
}

var (
	character = regexp.MustCompile(`^'(?:[^'\\\n]|\\[^\n][\da-fA-F{}]{0,8})'`)
	cDialect  = dialect{raw: regexp.MustCompile(`^(?:u8|[uUL])?R"(\w{0,16})\(`), closer: `)$1"`, literal: character, preprocessor: true}
	dialects  = map[string]dialect{
		"c": cDialect, "cpp": cDialect,
		"go":         {raw: regexp.MustCompile("^`()"), closer: "`", literal: character},
		"rust":       {raw: regexp.MustCompile(`^b?r(#*)"`), closer: `"$1`, long: `"`, literal: character},
		"lua":        {raw: regexp.MustCompile(`^\[(=*)\[`), closer: "]$1]"},
		"javascript": {long: "`", regexps: true},
		"typescript": {long: "`", regexps: true},
		"ruby":       {long: "\"'`", regexps: true},
	}
	unknownLanguage = syntax.Language{LineComments: []string{"//", "# ", "-- "}, BlockComments: [][2]string{{"/*", "*/"}}, Quotes: []string{`"""`, `"`}}

	include     = regexp.MustCompile(`^#[ \t]*(?:include|include_next|import|embed)[ \t]*[<"]([^>"\r\n]*)[>"]?`)
	regexpToken = regexp.MustCompile(`^/(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*\])+/[a-z]*`)
	// importers are the words before a string that names a file or a module.
	importers = []string{"import", "from", "require", "require_relative", "include"}
)

// A lexer finds words, comments and strings in any text, however broken.
type lexer struct {
	dialect
	language *syntax.Language
	s        string
	yield    func(token)
	// previous is the last word, if nothing but spaces and "(" have followed it, and
	// importing is set within Go's import declaration.
	previous  string
	importing bool
}

// lex yields the tokens from start up to the first line end after which nothing that came
// before matters. It returns the offset after that, and false if the text ends first.
func lex(s string, start int, language *syntax.Language, yield func(token)) (end int, closed bool) {
	if language == nil {
		language = &unknownLanguage
	}
	l := lexer{dialect: dialects[language.Name], language: language, s: s, yield: yield}
	for i, grouped := start, false; i < len(s); {
		c := s[i]
		if c == ' ' || c == '\t' {
			i++
			continue
		}
		if end := l.next(i); end > i {
			i = end
			continue
		}
		grouped = l.importing && (grouped || c == '(') && c != ')'
		if l.importing = l.importing && (grouped || c != '\n' && c != ')'); c != '(' {
			l.previous = ""
		}
		if i++; c == '\n' && !l.importing {
			if _, member := qualifier(s, i); !member {
				return i, true
			}
		}
	}
	return len(s), false
}

// next reads the token at i, and returns its end, or i for punctuation.
func (l *lexer) next(i int) int {
	rest := l.s[i:]
	if l.raw != nil && strings.ContainsAny(rest[:min(len(rest), 4)], "\"`[#") {
		if m := l.raw.FindStringSubmatch(rest[:min(len(rest), 32)]); m != nil {
			if syntax.IsWordByte(m[0][0]) && len(m[1]) > 1 && m[1][0] != '#' {
				defer l.delimiter(i+strings.IndexByte(m[0], '"')+1, m[1])
			}
			return l.until(stringToken, i+len(m[0]), strings.Replace(l.closer, "$1", m[1], 1))
		}
	}
	if end := wordEnd(l.s, i); end > i {
		for l.preprocessor && rest[0] <= '9' && strings.HasPrefix(l.s[end:], "'") && wordEnd(l.s, end+1) > end+1 {
			end = wordEnd(l.s, end+1) // 1'000
		}
		l.previous = l.s[i:end]
		l.importing = l.importing || l.previous == "import" && l.language.Name == "go"
		l.yield(token{wordToken, i, end})
		return end
	}
	for _, pair := range l.language.BlockComments {
		if strings.HasPrefix(rest, pair[0]) {
			return l.until(commentToken, i+len(pair[0]), pair[1])
		}
	}
	for _, opener := range l.language.LineComments {
		if strings.HasPrefix(rest, opener) {
			end := lineEnd(l.s, i)
			l.yield(token{commentToken, i + len(opener), end})
			return end
		}
	}
	return l.quoted(i)
}

// delimiter yields the tag of a raw string of C++ as a word, at both ends.
func (l *lexer) delimiter(start int, tag string) {
	l.yield(token{wordToken, start, start + len(tag)})
	if n := strings.Index(l.s[start:], ")"+tag+`"`); n >= 0 {
		l.yield(token{wordToken, start + n + 1, start + n + 1 + len(tag)})
	}
}

func (l *lexer) quoted(i int) int {
	rest := l.s[i:]
	switch {
	case rest[0] == '#' && l.preprocessor:
		if m := include.FindStringSubmatchIndex(rest[:lineEnd(rest, 0)]); m != nil {
			l.yield(token{importToken, i + m[2], i + m[3]})
			return i + m[1]
		}
	case rest[0] == '\'' && l.literal != nil:
		if m := l.literal.FindString(rest[:min(len(rest), 16)]); m != "" {
			if m[1] >= utf8.RuneSelf {
				l.yield(token{stringToken, i + 1, i + len(m) - 1})
			}
			return i + len(m)
		}
	case rest[0] == '/' && l.regexps:
		lead := strings.TrimRight(l.s[:i], " \t")
		if m := regexpToken.FindString(rest[:min(len(rest), 1024)]); m != "" && (l.previous == "return" || lead == "" || strings.ContainsAny(lead[len(lead)-1:], "(,=:[!&|?{;~\n")) {
			l.yield(token{stringToken, i + 1, i + strings.LastIndexByte(m, '/')})
			return i + len(m)
		}
	}
	for _, quote := range l.language.Quotes {
		if strings.HasPrefix(rest, quote) {
			return l.string(i+len(quote), quote)
		}
	}
	return i
}

func (l *lexer) string(start int, quote string) int {
	end, long := start, len(quote) > 1 || strings.Contains(l.long, quote)
	for end < len(l.s) && !strings.HasPrefix(l.s[end:], quote) && (long || l.s[end] != '\n') {
		if l.s[end] == '\\' {
			if end++; strings.HasPrefix(l.s[end:], "\r\n") {
				end++
			}
		}
		end = min(end+1, len(l.s))
	}
	kind := stringToken
	if l.importing || slices.Contains(importers, l.previous) && !strings.Contains(l.s[start:end], " ") {
		kind = importToken
	}
	l.yield(token{kind, start, end})
	if l.previous = ""; strings.HasPrefix(l.s[end:], quote) {
		end += len(quote)
	}
	return end
}

func (l *lexer) until(kind tokenKind, start int, closer string) int {
	n := strings.Index(l.s[start:], closer)
	if n < 0 {
		n, closer = len(l.s)-start, ""
	}
	l.yield(token{kind, start, start + n})
	return start + n + len(closer)
}

func lineEnd(s string, i int) int {
	line, _, _ := strings.Cut(s[i:], "\n")
	line, _, _ = strings.Cut(line, "\r")
	return i + len(line)
}
