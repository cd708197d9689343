package oracle

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/internal/schema"
	"github.com/lspproxy/lspproxy/internal/text"
)

// maxDepth stops the walk of symbols or selection ranges that nest without end.
const maxDepth = 200

// A site is a member of a structure. Ranges and positions go by the member that
// holds them.
type site struct{ owner, property string }

func (s site) String() string { return strings.TrimPrefix(s.owner+"."+s.property, ".") }

// A mention is a range or a position in a message.
type mention struct {
	text.Range
	site site
	// uri is empty where the message leaves the document to the request.
	uri string
	raw []byte
}

// A mismatch is where a value leaves its type.
type mismatch struct {
	site    site
	problem string
	raw     []byte
	reached int // how far the walk had come, which tells a union's best guess
}

// A walker checks a value against the meta-model, and notes what it points at.
//
// Like the specification, it allows unknown members and unknown values of
// enumerations. Like editors, it takes null for an absent optional member.
type walker struct {
	scanner
	depth    int
	mentions []mention
	// editLists are the runs of mentions that are each one list of text edits.
	editLists [][2]int
	// These two are the last of their kind to be read.
	number int
	uri    string
}

func walk(t *schema.Type, data []byte, name string) (*walker, *mismatch) {
	w := &walker{scanner: scanner{data: data}}
	return w, w.value(t, site{property: name})
}

func (w *walker) value(t *schema.Type, in site) *mismatch {
	if strings.HasPrefix(t.Name, "LSP") || w.depth > maxDepth && t.Kind == schema.Structure && !isPlace(t) {
		w.skip()
		return nil
	}
	w.depth++
	m := w.byKind(t, in, w.peek())
	w.depth--
	return m
}

func (w *walker) byKind(t *schema.Type, in site, first byte) *mismatch {
	switch {
	case t.Kind == schema.Alias || t.Kind == schema.Enum:
		return w.value(t.Element, in)
	case t.Kind == schema.Union:
		return w.union(t, in)
	case t.Kind == schema.Structure && first == '{':
		return w.structure(t, in)
	case t.Kind == schema.Map && first == '{':
		return w.dictionary(t, in)
	case (t.Kind == schema.Array || t.Kind == schema.Tuple) && first == '[':
		return w.list(t, in)
	}
	start := w.at
	token := w.skip()
	if problem := w.scalar(t, kindOf(first), token); problem != "" {
		return &mismatch{in, problem, token, start}
	}
	return nil
}

// scalar says what is wrong with a token, if anything.
func (w *walker) scalar(t *schema.Type, kind string, token []byte) string {
	switch {
	case t.Kind == schema.Literal && kind == "a string":
		if string(unquote(token)) != t.Values[0] {
			return "is not " + t.Name
		}
	case t.Name == "DocumentUri" && kind == "a string":
		w.uri = string(unquote(token))
	case (t.Name == "integer" || t.Name == "uinteger") && kind == "a number":
		n := number(token)
		if n < 0 && t.Name == "uinteger" {
			return "is negative"
		}
		if n != math.Trunc(n) || n > math.MaxInt32 || n < math.MinInt32 {
			return "is not a 32-bit integer"
		}
		w.number = int(n)
	case baseKinds[t.Name] != kind && kind == "null":
		return "is null"
	case baseKinds[t.Name] != kind:
		return "has the wrong type" // Which one may follow from the input, and be one fault.
	}
	return ""
}

var baseKinds = map[string]string{
	"string": "a string", "URI": "a string", "RegExp": "a string", "decimal": "a number", "boolean": "a boolean", "null": "null",
}

func (w *walker) union(t *schema.Type, in site) (best *mismatch) {
	at, mentions, editLists := w.at, len(w.mentions), len(w.editLists)
	for _, item := range t.Items {
		w.at, w.mentions, w.editLists = at, w.mentions[:mentions], w.editLists[:editLists]
		m := w.value(item, in)
		if m == nil {
			return nil
		}
		if best == nil || m.reached > best.reached {
			best = m
		}
	}
	return best
}

func (w *walker) list(t *schema.Type, in site) *mismatch {
	first := len(w.mentions)
	w.at++
	for i := 0; w.more(); i++ {
		element := t.Element
		if t.Kind == schema.Tuple {
			element = t.Items[min(i, len(t.Items)-1)]
		}
		if m := w.value(element, in); m != nil {
			return m
		}
	}
	if t.Kind == schema.Array && strings.Contains(t.Element.Name, "TextEdit") {
		w.editLists = append(w.editLists, [2]int{first, len(w.mentions)})
	}
	return nil
}

func (w *walker) dictionary(t *schema.Type, in site) *mismatch {
	for w.at++; w.more(); {
		key, first := w.skip(), len(w.mentions)
		if m := w.value(t.Element, in); m != nil {
			return m
		}
		if t.Key.Name == "DocumentUri" {
			w.locate(first, string(unquote(key)))
		}
	}
	return nil
}

func (w *walker) structure(t *schema.Type, in site) *mismatch {
	start, first := w.at, len(w.mentions)
	var seen uint64
	var parts members
	for w.at++; w.more(); {
		name := unquote(w.skip())
		i := slices.IndexFunc(t.Properties, func(p schema.Property) bool { return p.Name == string(name) })
		if i < 0 || t.Properties[i].Optional && w.peek() == 'n' {
			w.skip()
			continue
		}
		p, inner := t.Properties[i], in
		if !isPlace(t) {
			inner = site{t.Name, p.Name}
		}
		if m := w.value(p.Type, inner); m != nil {
			return m
		}
		seen |= 1 << i
		parts.note(w, t.Name, p.Name)
	}
	raw := w.data[start:w.at]
	for i, p := range t.Properties[:min(len(t.Properties), 64)] {
		if !p.Optional && seen&(1<<i) == 0 {
			// The more members were known, the better this type is as a guess.
			return &mismatch{site{t.Name, p.Name}, "is missing", raw, start + bits.OnesCount64(seen)}
		}
	}
	if isPlace(t) || t.Name == "FoldingRange" {
		w.mentions = append(w.mentions[:first], mention{Range: parts.Range, site: in, raw: raw})
	}
	if parts.uri != "" {
		w.locate(first, parts.uri)
	}
	return nil
}

func isPlace(t *schema.Type) bool { return t.Name == "Range" || t.Name == "Position" }

// members gathers what a structure's members say about a place.
type members struct {
	text.Range
	uri string
}

func (m *members) note(w *walker, owner, property string) {
	switch property {
	case "line":
		m.Start.Line, m.End.Line = w.number, w.number
	case "character":
		m.Start.Character, m.End.Character = w.number, w.number
	case "startLine":
		m.Start.Line = w.number
	case "endLine":
		m.End.Line = w.number
	case "start":
		if owner == "Range" {
			m.Start = w.mentions[len(w.mentions)-1].Start
		}
	case "end":
		if owner == "Range" {
			m.End = w.mentions[len(w.mentions)-1].Start
		}
	case "uri", "targetUri", "textDocument", "from":
		m.uri = w.uri
	}
}

// locate gives a document to the mentions from first on that have none.
func (w *walker) locate(first int, uri string) {
	for i := range w.mentions[first:] {
		if m := &w.mentions[first+i]; m.site.property != "originSelectionRange" {
			m.uri = cmp.Or(m.uri, uri)
		}
	}
}
