package gate

import (
	"bytes"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/internal/jsonwalk"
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

// mayBeURI is a quick test that spares most strings from being decoded.
func mayBeURI(s jsonwalk.String) bool {
	const longestScheme = 32
	colon := bytes.IndexByte(s.Quoted[:min(len(s.Quoted), longestScheme)], ':')
	return colon > 0 && len(s.Quoted) <= maxURI && (s.Quoted[colon+1] == '/' || s.Quoted[colon+1] == '\\')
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
	for s := range jsonwalk.Strings(data) {
		if mayBeURI(s) && !bytes.Equal(s.Quoted, last) {
			if last = s.Quoted; g.withholds(s.Text()) {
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
	for s := range jsonwalk.Strings(body) {
		if s.Key && s.Depth == 1 {
			member = s.Text()
		}
		if s.Key && isName(s.Quoted[1:len(s.Quoted)-1]) || s.Depth == 1 && slices.Contains(envelope, member) {
			continue
		}
		if alias := g.aliasOf(s, strictly); alias != "" {
			out = append(append(out, body[copied:s.Start]...), `"`+alias+`"`...)
			copied = s.Start + len(s.Quoted)
		}
	}
	if out == nil {
		return body
	}
	return append(out, body[copied:]...)
}

// aliasOf returns "" for a string that is safe.
func (g *Gate) aliasOf(s jsonwalk.String, strictly bool) string {
	text := s.Text()
	switch {
	case mayBeURI(s) && g.withholds(text):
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
