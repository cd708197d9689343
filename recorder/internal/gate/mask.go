package gate

import (
	"bytes"
	"encoding/json"
	"iter"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/internal/workspace"
)

// maxURI is Linux's longest path with every byte escaped.
const maxURI = 3 * 4096

var (
	// envelope holds the members that say what a message is.
	envelope = []string{"jsonrpc", "id", "method"}
	// loggedURI finds a document in a log, where its slashes may be escaped.
	loggedURI = regexp.MustCompile(`file:\\?/[^\s"']*`)
	// logEscapes undoes what joins words in a log's copy of a message, or splits them.
	logEscapes = strings.NewReplacer(`\n`, " ", `\r`, " ", `\t`, " ", `\_`, "_")
)

// A jsonString is a string within a JSON text.
type jsonString struct {
	quoted []byte
	start  int
	isKey  bool
	depth  int
}

func (s jsonString) text() (text string) {
	if bytes.IndexByte(s.quoted, '\\') < 0 {
		return string(s.quoted[1 : len(s.quoted)-1])
	}
	_ = json.Unmarshal(s.quoted, &text) // It is from valid JSON.
	return text
}

// jsonStrings yields the strings of valid JSON, keys included.
func jsonStrings(data []byte) iter.Seq[jsonString] {
	return func(yield func(jsonString) bool) {
		for i, depth := 0, 0; i < len(data); i++ {
			switch data[i] {
			case '{', '[':
				depth++
			case '}', ']':
				depth--
			case '"':
				start := i
				i = closingQuote(data, start)
				next := i + 1
				for next < len(data) && data[next] <= ' ' {
					next++
				}
				if !yield(jsonString{data[start : i+1], start, next < len(data) && data[next] == ':', depth}) {
					return
				}
			}
		}
	}
}

// closingQuote returns the index of the quote that ends the string at start.
func closingQuote(data []byte, start int) int {
	for end := start; ; {
		end += 1 + bytes.IndexByte(data[end+1:], '"')
		escapes := 0
		for data[end-1-escapes] == '\\' {
			escapes++
		}
		if escapes%2 == 0 {
			return end
		}
	}
}

// mayBeURI is a quick test that spares most strings from being decoded.
func (s jsonString) mayBeURI() bool {
	const longestScheme = 32
	colon := bytes.IndexByte(s.quoted[:min(len(s.quoted), longestScheme)], ':')
	return colon > 0 && len(s.quoted) <= maxURI && (s.quoted[colon+1] == '/' || s.quoted[colon+1] == '\\')
}

// pathOf returns the file that a URI names. Editors also show files under other
// schemes, as notebook cells and as versions from git.
func pathOf(uri string) (abs string, ok bool) {
	if abs, ok = workspace.FilePath(uri); !ok {
		u, err := url.Parse(uri)
		if err != nil || len(u.Scheme) < 2 || u.Scheme == "http" || u.Scheme == "https" || !strings.HasPrefix(u.Path, "/") {
			return "", false
		}
		abs, ok = workspace.FilePath((&url.URL{Scheme: "file", Path: u.Path}).String())
	}
	return filepath.FromSlash(abs), ok
}

func (g *Gate) withholds(uri string) bool {
	if d := g.documents[uri]; d != nil && d.concealed {
		return true
	}
	abs, ok := pathOf(uri)
	return ok && g.policy.Withholds(abs)
}

func (g *Gate) mentionsWithheld(data []byte) bool {
	var last []byte
	for s := range jsonStrings(data) {
		if s.mayBeURI() && !bytes.Equal(s.quoted, last) {
			if last = s.quoted; g.withholds(s.text()) {
				return true
			}
		}
	}
	return false
}

// mask returns body with an alias in place of each string that is not safe.
func (g *Gate) mask(body []byte, strictly bool) []byte {
	var out []byte
	copied, member := 0, ""
	for s := range jsonStrings(body) {
		if s.isKey && s.depth == 1 {
			member = s.text()
		}
		if s.isKey && isName(s.quoted[1:len(s.quoted)-1]) || s.depth == 1 && slices.Contains(envelope, member) {
			continue
		}
		if alias := g.aliasOf(s, strictly); alias != "" {
			out = append(append(out, body[copied:s.start]...), `"`+alias+`"`...)
			copied = s.start + len(s.quoted)
		}
	}
	if out == nil {
		return body
	}
	return append(out, body[copied:]...)
}

// aliasOf returns "" for a string that is safe.
func (g *Gate) aliasOf(s jsonString, strictly bool) string {
	text := s.text()
	switch {
	case s.mayBeURI() && g.withholds(text):
		return "file:///" + g.words.alias(text)
	case strings.HasPrefix(text, "file:/") && !strings.ContainsAny(text, " \t\n#?"):
		return ""
	case g.words.safe(strings.ReplaceAll(text, `\_`, "_"), strictly): // Markdown escapes them.
		return ""
	}
	return g.words.alias(text)
}

// isName reports whether key looks like one of the protocol's.
func isName(key []byte) bool {
	return !slices.ContainsFunc(key, func(c byte) bool { return !isLetter(c) })
}

// Log returns what may be stored of text from stderr, or from between messages.
func (g *Gate) Log(fromClient bool, text string) string {
	for _, uri := range loggedURI.FindAllString(text, -1) {
		if g.withholds(strings.ReplaceAll(uri, `\`, "")) {
			if fromClient {
				g.restrict()
			}
			return ""
		}
	}
	if g.paused || g.Strict() {
		return ""
	}
	if !g.wary {
		return text
	}
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if g.words.safe(line, false) && g.words.safe(logEscapes.Replace(line), false) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
