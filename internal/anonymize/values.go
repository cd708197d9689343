package anonymize

import (
	"regexp"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/internal/jsonwalk"
	"github.com/lspproxy/lspproxy/testcase"
)

var (
	// fixed members hold the protocol's or the server's own words.
	fixed = strings.Fields("jsonrpc method languageId kind only command section source code tweakID trace locale")
	// ambiguous ones are fixed only in the protocol. In a server's own data, they name
	// the module that a completion imports, or a piece of the user's code.
	ambiguous = strings.Fields("source method section")
	// written members hold sentences, which quote comments and strings.
	written  = strings.Fields("message documentation contents value tooltip detail title description verbose reason")
	pathLead = regexp.MustCompile(`^(?:/[^/*]|[A-Za-z]:[/\\])`)
	// fixedWord is what a fixed member can be. Anything else is not what it seems.
	fixedWord = regexp.MustCompile(`^[\w$./-]*$`)
)

// value returns the anonymous form of a string of a message, or of a setting.
func (n *namer) value(at *jsonwalk.Place, s string, isSetting bool) string {
	isSetting = isSetting || at.Under("initializationOptions", "settings")
	switch {
	case at.Number || !isSetting && at.Under("capabilities", "clientInfo", "serverInfo"):
		return s
	case uriStart.MatchString(s):
		return n.uri(s)
	case strings.HasPrefix(s, testcase.RootURI):
		return testcase.RootURI + n.uri("file:" + s[len(testcase.RootURI):])[len("file:"):]
	case (pathLead.MatchString(s) || strings.HasPrefix(s, testcase.Root)) && (at.Key || !slices.Contains(written, at.Member())):
		return n.path(s)
	case at.Key && (isSetting || !fixedWord.MatchString(s) || strings.Contains(s, "/")):
		return mapWords(s, func(word string, _ int) string {
			if n.protocol.Has(word) || !n.own[word] {
				return word
			}
			return n.rename(word)
		})
	case at.Key:
		return s
	case isSetting:
		return n.configuration(s, !strings.Contains(s, " "))
	case at.Member() == "triggerCharacter" || at.Member() == "ch":
		return mapWords(s, func(key string, _ int) string { return blank(key, false) })
	case slices.Contains(ambiguous, at.Member()) && at.Under("data", "arguments"):
		return n.path(s)
	case slices.Contains(fixed, at.Member()) && fixedWord.MatchString(s) && !pathLead.MatchString(s):
		return s
	case slices.Contains(written, at.Member()):
		return blank(s, false)
	case at.Under("workspaceFolders") || slices.Contains([]string{"globPattern", "pattern", "path", "file"}, at.Member()):
		return n.path(s)
	}
	return n.text(source{language: n.language, text: s}, stage{})
}

func (n *namer) json(raw []byte, isSetting bool) []byte {
	return jsonwalk.Rewrite(raw, func(at *jsonwalk.Place, s string) string { return n.value(at, s, isSetting) })
}

// params is json for the decoded parameters of a step.
func (n *namer) params(v any, path []string) any {
	switch v := v.(type) {
	case string:
		return n.value(&jsonwalk.Place{Path: path}, v, false)
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = n.params(item, path)
		}
		return out
	case map[string]any:
		out := make(map[string]any, len(v))
		for key, member := range v {
			out[n.value(&jsonwalk.Place{Path: path, Key: true}, key, false)] = n.params(member, append(slices.Clip(path), key))
		}
		return out
	case testcase.Place:
		v.Path = n.path(v.Path)
		return v
	case testcase.URI:
		return testcase.URI(n.path(string(v)))
	case testcase.Ref:
		v.Fallback = n.params(v.Fallback, path)
		return v
	}
	return v
}
