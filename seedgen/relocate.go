package seedgen

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"go.lsp.dev/uri"

	"github.com/lspproxy/lspproxy/testcase"
)

// maxDepth is how deep recorded JSON is followed. It leaves room for holes
// under the case format's own limit.
const maxDepth = 64

var percentEscape = regexp.MustCompile(`%[0-9A-F]{2}`)

// A relocator replaces mentions of a workspace's root with placeholders. The
// zero value replaces nothing.
type relocator struct {
	root        string
	uris, paths []string
}

// newRelocator takes a root with forward slashes.
func newRelocator(root string) relocator {
	r := relocator{root: root}
	if len(root) < 2 {
		return r // Every path starts with "/".
	}
	spellings := []string{root}
	if root[1] == ':' {
		spellings = []string{strings.ToLower(root[:1]) + root[1:], strings.ToUpper(root[:1]) + root[1:]}
	}
	for _, p := range spellings {
		abs := "/" + strings.TrimPrefix(p, "/")
		for _, u := range []string{"file://" + abs, "file://" + (&url.URL{Path: abs}).EscapedPath(), string(uri.File(p))} {
			r.uris = append(r.uris, u, percentEscape.ReplaceAllStringFunc(u, strings.ToLower))
		}
		r.paths = append(r.paths, p, escapeNonASCII(p))
		if p[1] == ':' {
			r.paths = append(r.paths, strings.ReplaceAll(p, "/", `\`), strings.ReplaceAll(p, "/", `\\`))
		}
	}
	slices.Sort(r.uris)
	r.uris, r.paths = slices.Compact(r.uris), slices.Compact(r.paths)
	return r
}

// with returns a relocator that also knows the root by another path.
func (r relocator) with(alias string) relocator {
	other := newRelocator(alias)
	r.uris, r.paths = slices.Concat(r.uris, other.uris), slices.Concat(r.paths, other.paths)
	return r
}

// escapeNonASCII spells s as many writers of JSON do.
func escapeNonASCII(s string) string {
	var b strings.Builder
	for _, unit := range utf16.Encode([]rune(s)) {
		if unit < utf8.RuneSelf {
			b.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}

func (r relocator) text(s string) string {
	for _, spelling := range r.uris {
		s = replacePath(s, spelling, testcase.RootURI)
	}
	for _, spelling := range r.paths {
		s = replacePath(s, spelling, testcase.Root)
	}
	return s
}

// value returns a relocated copy of decoded JSON.
func (r relocator) value(v any, depth int) any {
	if depth > maxDepth {
		return nil
	}
	switch v := v.(type) {
	case string:
		return r.text(v)
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = r.value(item, depth+1)
		}
		return out
	case map[string]any:
		out := make(map[string]any, len(v))
		for key, member := range v {
			out[r.text(key)] = r.value(member, depth+1)
		}
		return out
	}
	return v
}

// replacePath replaces old where it begins a path and ends at a whole name, so
// that a root of /app leaves example.com/app and /apple alone.
func replacePath(s, old, placeholder string) string {
	var b strings.Builder
	copied := 0
	for from := 0; ; {
		i := strings.Index(s[from:], old)
		if i < 0 {
			break
		}
		start := from + i
		from = start + len(old)
		if next, _ := utf8.DecodeRuneInString(s[from:]); !isNamePart(next) && beginsPath(s[:start]) {
			b.WriteString(s[copied:start])
			b.WriteString(placeholder)
			copied = from
		}
	}
	if copied == 0 {
		return s
	}
	return b.String() + s[copied:]
}

// beginsPath reports whether a path can start after before: at a delimiter, or
// straight after a flag such as -I.
func beginsPath(before string) bool {
	before = before[max(0, len(before)-len(" -iwithprefixbefore")):]
	word := before[len(strings.TrimRightFunc(before, func(r rune) bool { return r == '/' || isNamePart(r) })):]
	return word == "" || word[0] == '-' && !strings.Contains(word, "/")
}

func isNamePart(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("._-+~%", r)
}
