package anonymize

import (
	"math"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lspproxy/lspproxy/internal/redact"
	"github.com/lspproxy/lspproxy/internal/syntax"
)

// importLine matches an import of names, and has the first word of where they are from.
var importLine = regexp.MustCompile(`(?m)^[ \t]*(?:pub )?(?:` +
	`(?:import|const)\b[^;'"]*(?:from |require\()["'](?:node:)?(\w+).*|(?:use|using)(?: namespace)? (\w+)[^;]*|(?:import|from) (\w+)(?:.*\([^)]*|.*))`)

// survey learns which words of a source are its own, and which it imports.
func (n *namer) survey(src source) {
	if n.surveyPath(src.path); isConfiguration(src.path) {
		return
	}
	for _, m := range importLine.FindAllStringSubmatch(src.text, -1) {
		if from := m[1] + m[2] + m[3]; from != "std" && from != "core" && from != "alloc" && !n.words.Module(from) {
			continue
		}
		n.opened = n.opened || strings.Contains(m[0], "using namespace") || strings.HasSuffix(strings.TrimSpace(m[0]), "*")
		mapWords(m[0], func(word string, _ int) string {
			n.imported[word] = n.imported[word] || !n.words.Reserved(word) && (n.words.Has(word) || n.words.Module(word))
			return ""
		})
	}
	note := func(t token) {
		s := src.text[t.start:t.end]
		switch {
		case t.kind == importToken && !n.isModule(s):
			n.surveyPath(s)
		case t.kind == importToken && src.language != nil && src.language.Name == "go":
			n.imported[path.Base(strings.TrimSuffix(s, "/v2"))] = true
		case t.kind == wordToken:
			// A key of a Go literal is declared with its type, which may be a library's.
			isKey := strings.HasPrefix(src.text[t.end:], ": ") && src.language != nil && src.language.Name == "go"
			if q, member := qualifier(src.text, t.start); !member && !isKey || q == "self" || q == "this" {
				n.own[s] = true
			}
		}
	}
	for i := 0; i < len(src.text); {
		i, _ = lex(src.text, i, src.language, note)
	}
}

func (n *namer) surveyPath(p string) {
	mapWords(p, func(word string, _ int) string {
		n.own[word], n.paths[word] = true, true
		return ""
	})
}

func (n *namer) isModule(name string) bool {
	return n.words.Module(strings.TrimPrefix(name, "node:")) || name == "bits/stdc++.h"
}

// qualifier reports whether the word at start is a member, and of which word.
func qualifier(s string, start int) (word string, member bool) {
	lead := strings.TrimRight(s[:start], " \t\r\n")
	for _, operator := range []string{".", "::", "->"} {
		if rest, ok := strings.CutSuffix(lead, operator); ok && !strings.HasSuffix(rest, ".") && (operator != "->" || len(lead) == start) {
			return rest[wordStart(rest, len(rest)):], true
		}
	}
	return "", false
}

func wordStart(s string, i int) int {
	for i > 0 && syntax.IsWordByte(s[i-1]) {
		i--
	}
	return i
}

// A stage says that the word at an offset is on its way to being another.
type stage struct {
	start int
	word  string
}

// text returns the anonymous form of a document.
func (n *namer) text(src source, typing stage) string {
	if isConfiguration(src.path) {
		return n.configuration(src.text, false)
	}
	s, out := src.text, []byte(src.text)
	for i := 0; i < len(s); {
		first := line{src.language, s[i:lineEnd(s, i)]}
		known, ok := n.passages[first]
		if ok && strings.HasPrefix(s[i:], known.text) && (typing.word == "" || typing.start < i || typing.start >= i+len(known.text)) {
			i += copy(out[i:], known.anonymous)
			continue
		}
		end, closed := n.passage(src, i, typing, out)
		if closed && (typing.word == "" || typing.start < i || typing.start >= end) {
			n.remember(first, s[i:end], out[i:end])
		}
		i = end
	}
	return string(out)
}

// A passage is a line, or the lines that a comment or a string joins. It means the same
// wherever it stands, so an edit costs only the passages that it touches.
type passage struct{ text, anonymous string }

// A line is the first of a passage.
type line struct {
	language *syntax.Language
	text     string
}

func (n *namer) remember(first line, s string, anonymous []byte) {
	const most = 32 << 20
	if n.remembered += len(s); n.remembered > most {
		n.remembered = 0
		clear(n.passages)
	}
	s = strings.Clone(s) // It must not keep its whole document alive.
	first.text = s[:len(first.text)]
	n.passages[first] = passage{s, string(anonymous)}
}

// passage writes the anonymous form of the passage at start into out.
func (n *namer) passage(src source, start int, typing stage, out []byte) (end int, closed bool) {
	s := src.text
	libraryEnd := math.MinInt32 // of the last word that was a library's name, or in one
	return lex(s, start, src.language, func(t token) {
		part := s[t.start:t.end]
		switch t.kind {
		case wordToken:
			if typing.start == t.start && strings.HasPrefix(typing.word, part) {
				part = typing.word
			}
			q, member := qualifier(s, t.start)
			inLibrary := member && (n.imported[q] || q == "std" || t.start-libraryEnd <= len("::")) && n.words.Has(part)
			if inLibrary {
				libraryEnd = t.end
			} else {
				part = n.rename(part)
			}
		case importToken:
			if !n.isModule(part) {
				part = n.path(part)
			}
		case commentToken:
			part = n.comment(part)
		case stringToken:
			if !slices.Contains([]string{"C", "C++", "use strict", "__main__"}, part) {
				part = blank(part, true)
			}
		}
		copy(out[t.start:t.end], part)
	})
}

// directive matches the start of a comment that is an order to a tool.
var directive = regexp.MustCompile(`^go:(?:build|embed|generate|linkname|noinline|nosplit)\b`)

func (n *namer) comment(s string) string {
	if d := directive.FindString(s); d != "" {
		return d + n.path(s[len(d):])
	}
	marks := len(s) - len(strings.TrimLeft(s, "/*! "))
	return s[:marks] + blank(s[marks:], false)
}

// blank replaces all of s but its line ends and tabs. In a string, it also keeps the
// verbs of a format, which servers check against the arguments.
func blank(s string, isString bool) string {
	var b strings.Builder
	for i := 0; i < len(s); {
		_, size := utf8.DecodeRuneInString(s[i:])
		switch rest := s[i:]; {
		case strings.HasPrefix(rest, `\\`):
			b.WriteString("xx")
			size = 2
		case isString && len(rest) > 1 && (rest[0] == '%' && strings.IndexByte("sdvqwfucTp%", rest[1]) >= 0 || rest[:2] == "{}"):
			b.WriteString(rest[:2])
			size = 2
		case strings.IndexByte("\r\n\t", rest[0]) >= 0 || strings.HasPrefix(rest, "\\\n") || strings.HasPrefix(rest, "\\\r"):
			b.WriteByte(rest[0])
		default:
			b.WriteString(redact.Blank(size))
		}
		i += size
	}
	return b.String()
}
