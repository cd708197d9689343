package seedgen

import (
	"reflect"
	"slices"

	"github.com/lspproxy/lspproxy/internal/reply"
	"github.com/lspproxy/lspproxy/testcase"
)

const (
	published    = "textDocument/publishDiagnostics"
	pickResultID = "resultId"
	// remembered is how many replies to each method a value is looked for in.
	// Editors use the newest, but walk a hierarchy through several.
	remembered = 16
)

// An origin is a method, and the Pick of its result, that a value can come from.
type origin struct{ method, pick string }

// A dependency says which member of a method's parameters comes from replies.
// No member means the parameters themselves, and "*" means each item of a list.
type dependency struct {
	member  []string
	origins []origin
}

var (
	callItem = dependency{[]string{"item"}, []origin{
		{"textDocument/prepareCallHierarchy", ""}, {"callHierarchy/incomingCalls", "from"}, {"callHierarchy/outgoingCalls", "to"},
	}}
	typeItem = dependency{[]string{"item"}, []origin{
		{"textDocument/prepareTypeHierarchy", ""}, {"typeHierarchy/supertypes", ""}, {"typeHierarchy/subtypes", ""},
	}}
)

var dependencies = map[string]dependency{
	"completionItem/resolve":      {nil, []origin{{"textDocument/completion", ""}}},
	"codeAction/resolve":          {nil, []origin{{"textDocument/codeAction", ""}}},
	"codeLens/resolve":            {nil, []origin{{"textDocument/codeLens", ""}}},
	"documentLink/resolve":        {nil, []origin{{"textDocument/documentLink", ""}}},
	"inlayHint/resolve":           {nil, []origin{{"textDocument/inlayHint", ""}}},
	"workspaceSymbol/resolve":     {nil, []origin{{"workspace/symbol", ""}}},
	"callHierarchy/incomingCalls": callItem,
	"callHierarchy/outgoingCalls": callItem,
	"typeHierarchy/supertypes":    typeItem,
	"typeHierarchy/subtypes":      typeItem,
	"workspace/executeCommand": {nil, []origin{
		{"codeAction/resolve", "command"}, {"textDocument/codeAction", "command"},
		{"codeLens/resolve", "command"}, {"textDocument/codeLens", "command"},
		{"completionItem/resolve", "command"}, {"textDocument/completion", "command"},
	}},
	"textDocument/semanticTokens/full/delta": {[]string{"previousResultId"}, []origin{
		{"textDocument/semanticTokens/full/delta", pickResultID}, {"textDocument/semanticTokens/full", pickResultID},
	}},
	"textDocument/diagnostic": {[]string{"previousResultId"}, []origin{{"textDocument/diagnostic", pickResultID}}},
	"textDocument/codeAction": {[]string{"context", "diagnostics", "*"}, []origin{{published, ""}, {"textDocument/diagnostic", ""}}},
}

// identifying are members that an editor hands back unchanged. The first that a
// value has must match, while editors add, drop and move the others.
var identifying = []string{"label", "title", "name", "message", "command", "range"}

// A source is a step, with the result that the server gave for it.
type source struct {
	step          int
	method, about string
	result        []byte
}

// replies holds the latest results of each method, oldest first.
type replies map[string][]source

// linked is a reference whose fallback, which is about a document, has no holes yet.
type linked struct {
	testcase.Ref
	about string
}

func (r replies) remember(s source) {
	if s.result == nil {
		return
	}
	list := r[s.method]
	if s.method == published { // These replace the document's earlier ones.
		list = slices.DeleteFunc(list, func(old source) bool { return old.about == s.about })
	}
	r[s.method] = append(list[max(0, len(list)-remembered+1):], s)
}

// link replaces the values at member, in v itself, that came from a reply.
func (r replies) link(v any, member []string, origins []origin, about string) any {
	if len(member) == 0 {
		return r.find(v, origins, about)
	}
	switch v := v.(type) {
	case []any:
		for i := 0; i < len(v) && member[0] == "*"; i++ {
			v[i] = r.link(v[i], member[1:], origins, about)
		}
	case map[string]any:
		if inner := v[member[0]]; inner != nil {
			v[member[0]] = r.link(inner, member[1:], origins, about)
		}
	}
	return v
}

// find returns a link to the newest reply that holds value, else value itself.
func (r replies) find(value any, origins []origin, about string) any {
	found, newest := value, 0
	for _, o := range origins {
		for _, s := range slices.Backward(r[o.method]) {
			if s.step <= newest || about != "" && s.about != about {
				continue
			}
			if i := closest(reply.Pick(reply.Decode(s.result), o.pick), value); i >= 0 {
				found = linked{testcase.Ref{Step: s.step, Pick: o.pick, Index: i, Fallback: value}, s.about}
				newest = s.step
			}
		}
	}
	return found
}

// closest returns the index of the candidate that value was made from, or -1.
func closest(candidates []any, value any) int {
	best, most := -1, 0
	for i, candidate := range candidates {
		if n := likeness(candidate, value); n > most {
			best, most = i, n
		}
	}
	return best
}

// likeness counts the members on which two values agree, and is zero if they
// are different things.
func likeness(candidate, value any) int {
	if reflect.DeepEqual(candidate, value) {
		return 1 << 30
	}
	theirs, _ := candidate.(map[string]any)
	ours, _ := value.(map[string]any)
	key := slices.IndexFunc(identifying, func(name string) bool { return ours[name] != nil })
	if key < 0 || !reflect.DeepEqual(theirs[identifying[key]], ours[identifying[key]]) {
		return 0
	}
	n := 0
	for name, member := range ours {
		switch {
		case reflect.DeepEqual(theirs[name], member):
			n++
		case name == "arguments", name == "uri":
			return 0 // The same name, applied to something else.
		}
	}
	return n
}

// mapRefs returns params with each reference replaced by what f returns for it.
func mapRefs(params any, f func(testcase.Ref) any) any {
	return testcase.MapHoles(params, func(hole any) any {
		if ref, ok := hole.(testcase.Ref); ok {
			return f(ref)
		}
		return hole
	})
}
