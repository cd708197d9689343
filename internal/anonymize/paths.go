package anonymize

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/internal/vocabulary"
	"github.com/lspproxy/lspproxy/internal/workspace"
	"github.com/lspproxy/lspproxy/testcase"
)

var (
	otherExtensions = strings.Fields(".json .txt .md .yaml .yml .inc .def .tsx .exe .mod .sum")
	// goSuffix decides when a Go file is built.
	goSuffix = regexp.MustCompile(`(?:_(?:linux|darwin|windows|freebsd|js|wasip1))?(?:_(?:amd64|arm64|386|arm|wasm))?(?:_test)?$`)
	version  = regexp.MustCompile(`^(?:v|go|h)\d+$`)
	fileName = regexp.MustCompile(`[\w.\-\x{80}-\x{10FFFF}]+`)
)

func isConfiguration(p string) bool {
	return workspace.IsProjectFile(p) && !strings.HasSuffix(p, ".js") && !strings.HasSuffix(p, ".ts")
}

// path renames the words of a path, or of any text that may hold paths. The names and
// endings that tell a server what a file is stay.
func (n *namer) path(s string) string { return n.pathWith(s, n.rename) }

func (n *namer) pathWith(s string, rename func(string) string) string {
	for _, placeholder := range []string{testcase.Root, testcase.RootURI} {
		if head, tail, found := strings.Cut(s, placeholder); found {
			return n.pathWith(head, rename) + placeholder + n.pathWith(tail, rename)
		}
	}
	return fileName.ReplaceAllStringFunc(s, func(name string) string {
		if workspace.IsProjectFile(name) && (!strings.HasPrefix(name, "tsconfig.") || name == "tsconfig.json") {
			return name
		}
		ending := path.Ext(name)
		if syntax.ByPath(name) == nil && !slices.Contains(otherExtensions, ending) {
			ending = ""
		}
		if ending == ".go" {
			ending = goSuffix.FindString(strings.TrimSuffix(name, ending)) + ending
		}
		return mapWords(strings.TrimSuffix(name, ending), func(word string, _ int) string {
			if version.MatchString(word) || word == "tsconfig" {
				return word
			}
			return rename(word)
		}) + ending
	})
}

var uriStart = regexp.MustCompile(`^(?:file:|untitled:|[a-z][a-z+.-]*://)`)

// uri renames what a URI spells, so that it still names the same file as a path.
func (n *namer) uri(s string) string {
	scheme := uriStart.FindString(s)
	plain, err := url.PathUnescape(s[len(scheme):])
	if err != nil || plain == s[len(scheme):] {
		return scheme + n.path(s[len(scheme):])
	}
	return scheme + (&url.URL{Path: n.path(plain)}).EscapedPath()
}

var (
	// configurationPart is a comment, an escape, a flag with its lead, or a key.
	configurationPart = regexp.MustCompile(`(?m)(?P<comment>(?:^|[ \t])(?:#|//) .*)|\\\\|\\u[0-9a-fA-F]{4}|\\[nrt]\b|` +
		`(?:^|[\s"'\[,])(?:-std=[a-z+]+\d\w*|-[DUILl]|-isystem|-iquote|-include|(?P<flag>--?[A-Za-z][\w+-]*))|(?P<key>\b\w+)(?:"?:\s| =|":)`)
	wordPart = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+|\d+`)
)

// configuration renames the words of a project file, a command line or a setting,
// except those that tools know. With lenient, those are any made of everyday words.
func (n *namer) configuration(s string, lenient bool) string {
	rename := func(word string) string {
		if !n.paths[word] && (n.project.Reserved(word) || lenient && !n.own[word] && everyday(word)) {
			return word
		}
		return n.rename(word)
	}
	var b strings.Builder
	done := 0
	for _, m := range configurationPart.FindAllStringSubmatchIndex(s, -1) {
		part := s[m[0]:m[1]]
		switch {
		case m[2] >= 0 && strings.TrimSpace(part) != "// indirect":
			marks := len(part) - len(strings.TrimLeft(part, " \t#/"))
			part = part[:marks] + blank(part[marks:], false)
		case m[6] >= 0 && !n.project.Reserved(s[m[6]:m[7]]):
			continue
		}
		b.WriteString(n.pathWith(s[done:m[0]], rename))
		b.WriteString(part)
		done = m[1]
	}
	return b.String() + n.pathWith(s[done:], rename)
}

// everyday reports whether a word is made of ones that libraries use, as the choices of
// a setting are.
func everyday(word string) bool {
	parts := wordPart.FindAllString(word, -1)
	return len(parts) > 0 && len(strings.Join(parts, "")) == len(word) && !slices.ContainsFunc(parts, func(part string) bool {
		return !vocabulary.All().Has(part) && !vocabulary.All().Has(strings.ToLower(part))
	})
}

// command keeps the program's name, by which a server is known, and not its folder.
func (n *namer) command(words []string) (renamed []string) {
	for i, word := range words {
		if i == 0 {
			renamed = append(renamed, word[strings.LastIndexAny(word, `/\`)+1:])
		} else {
			renamed = append(renamed, n.configuration(word, true))
		}
	}
	return renamed
}

var library = regexp.MustCompile(`^` + workspace.OutsideDir + `/(?:usr|opt|nix|Library|Applications)/|/(?:toolchains|typeshed[\w-]*)/`)

// isLibrary reports whether a document is part of a toolchain.
func isLibrary(p string) bool { return library.MatchString(p) }
