package stage1

import (
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/internal/grammar"
	"github.com/lspproxy/lspproxy/internal/text"
)

// A derivation ties the children of a node to the parts of its rule.
type derivation struct {
	node     int
	children []int // without comments and errors
	kinds    []grammar.Child
	rule     *grammar.Expr
	parts    []grammar.Part
}

func (s *Source) derive(node int) *derivation {
	if d := s.parts[node]; d != nil {
		return d
	}
	t, d := s.Tree, &derivation{node: node}
	for c := range t.Children(node) {
		if !t.IsComment(c) && t.Kind(c) != "ERROR" {
			d.children, d.kinds = append(d.children, c), append(d.kinds, grammar.Child{Kind: t.Kind(c), Named: t.Nodes[c].Named})
		}
	}
	if g := s.grammar(); g != nil && len(d.kinds) > 0 {
		d.rule, d.parts = g.Match(t.Kind(node), d.kinds)
	}
	if s.parts == nil {
		s.parts = map[int]*derivation{}
	}
	s.parts[node] = d
	return d
}

// A place is a part of a derivation with its bytes. A gap's bytes are the space
// between its neighbours.
type place struct {
	grammar.Part
	*derivation
	start, end int
}

// anyPlace returns a part that want accepts, at or beside a random node.
func (s *Source) anyPlace(r *rand.Rand, want func(grammar.Part) bool) (place, bool) {
	i := s.anyNode(r)
	d := s.derive(s.Tree.Nodes[i].Parent)
	at := slices.Index(d.children, i)
	// A short rule's parts are all near, those with no named child included.
	const short = 8
	var chosen grammar.Part
	total := 0.0
	for _, p := range d.parts {
		if (len(d.children) <= short || p.From <= at+1 && at <= p.To) && want(p) {
			weight := min(p.Expr.Weight(), 1)
			if total += weight; r.Float64()*total < weight {
				chosen = p
			}
		}
	}
	// Where all is rare, mostly look elsewhere.
	if r.Float64() >= total {
		return place{}, false
	}
	return s.locate(d, chosen), true
}

func (s *Source) locate(d *derivation, p grammar.Part) place {
	nodes := s.Tree.Nodes
	if p.Role != grammar.Gap {
		return place{p, d, nodes[d.children[p.From]].Start, nodes[d.children[p.To-1]].End}
	}
	before, after := nodes[d.children[max(p.From-1, 0)]], nodes[d.children[min(p.From, len(d.children)-1)]]
	switch p.From {
	case 0:
		return place{p, d, after.Start, after.Start}
	case len(d.children):
		return place{p, d, before.End, before.End}
	}
	return place{p, d, before.End, after.Start}
}

func role(want ...grammar.Role) func(grammar.Part) bool {
	return func(p grammar.Part) bool { return slices.Contains(want, p.Role) }
}

// insert returns the edit that puts code, unindented, into a gap. A whole line
// goes on a line of its own, and other code stays with the token before it.
func (s *Source) insert(p place, code string) text.Edit {
	at, line := p.start, strings.HasSuffix(code, "\n")
	indent := indentAt(s.Text, at)
	ownLine := strings.Contains(s.Text[p.start:p.end], "\n")
	switch {
	case code == "":
		return text.Edit{}
	case line && ownLine:
		at, indent = p.end, indentAt(s.Text, p.end)
	case p.From == 0:
		if !line {
			code += " "
		}
	case line && p.From == len(p.children):
		indent = indentAt(s.Text, s.Tree.Nodes[p.children[0]].Start)
		code = "\n" + strings.TrimPrefix(code, "\n")
	case ownLine && strings.ContainsAny(code[len(code)-1:], ";}") && code[0] != ',':
		code = "\n" + strings.TrimPrefix(code, "\n")
	case !strings.ContainsAny(code[:1], ",;\n") && !p.Expr.Glued():
		code = " " + code
	}
	return s.splice(at, at, reindent(code, "", indent))
}

// fill expands a gap that want accepts.
func (s *Source) fill(r *rand.Rand, want func(grammar.Part) bool) text.Edit {
	p, ok := s.anyPlace(r, want)
	if !ok {
		return text.Edit{}
	}
	opts := s.options(r, p.start)
	opts.Indent = ""
	if p.Expr.IsItem() {
		opts.Tokens *= 2 // statements and declarations need room to mean anything
	}
	return s.insert(p, s.grammar().Expand(r, p.Expr, opts))
}

func isListGap(p grammar.Part) bool { return p.Role == grammar.Gap && p.Expr.IsItem() }

// insertItem adds a statement, declaration, member, argument or the like.
func insertItem(r *rand.Rand, s *Source) text.Edit { return s.fill(r, isListGap) }

// addOptional adds a qualifier, attribute, initializer, clause or the like.
func addOptional(r *rand.Rand, s *Source) text.Edit {
	return s.fill(r, func(p grammar.Part) bool { return p.Role == grammar.Gap && !p.Expr.IsItem() })
}

// replaceSlot takes another alternative: any expression for an expression, any
// type for a type, another operator or keyword.
func replaceSlot(r *rand.Rand, s *Source) text.Edit {
	p, ok := s.anyPlace(r, role(grammar.Slot))
	if !ok || !smallEnough(r, p.end-p.start) {
		return text.Edit{}
	}
	return s.splice(p.start, p.end, s.grammar().Expand(r, p.Expr, s.options(r, p.start)))
}

// wrap puts code inside a new construct of its own class: an expression in a
// call, a statement in a loop, a type in a pointer.
func wrap(r *rand.Rand, s *Source) text.Edit {
	p, ok := s.anyPlace(r, func(p grammar.Part) bool { return p.Role == grammar.Slot && p.Rule != "" })
	if !ok {
		return text.Edit{}
	}
	opts := s.options(r, p.start)
	opts.Tokens += 4 // room for the construct
	inner, supply := reindent(s.Text[p.start:p.end], opts.Indent, ""), opts.Supply
	used := false
	opts.Supply = func(kind string, token bool) (string, bool) {
		if !used && (kind == p.Rule || p.To == p.From+1 && kind == s.Tree.Kind(p.children[p.From])) {
			used = true
			return inner, true
		}
		return supply(kind, token)
	}
	code := s.grammar().Expand(r, p.Expr, opts)
	if !used {
		return text.Edit{}
	}
	return s.splice(p.start, p.end, code)
}

// deleteOptional removes an item of a list or an optional part.
func deleteOptional(r *rand.Rand, s *Source) text.Edit {
	p, ok := s.anyPlace(r, role(grammar.Item, grammar.Optional))
	if !ok || !smallEnough(r, p.end-p.start) {
		return text.Edit{}
	}
	return s.splice(p.start, p.end, "")
}

// itemText returns an item unindented, ending its line if it has one to itself.
func (s *Source) itemText(p place) string {
	indent := indentAt(s.Text, p.start)
	code := reindent(s.Text[p.start:p.end], indent, "")
	if p.Expr.StartsLine() {
		return "\n" + code
	}
	lineStart := p.start - len(indent)
	if (lineStart == 0 || s.Text[lineStart-1] == '\n') && !strings.HasSuffix(code, "\n") {
		code += "\n"
	}
	return code
}

// duplicateItem repeats an item of a list, which often declares a name twice.
func duplicateItem(r *rand.Rand, s *Source) text.Edit {
	p, ok := s.anyPlace(r, role(grammar.Item))
	if !ok || p.end-p.start > maxFragment {
		return text.Edit{}
	}
	return s.insert(s.locate(p.derivation, grammar.Part{Role: grammar.Gap, From: p.To, Expr: p.Expr}), s.itemText(p))
}

// copyItem copies an item to another place where its rule allows it, such as a
// declaration to before the things that it uses.
func copyItem(r *rand.Rand, s *Source) text.Edit {
	from, ok := s.anyPlace(r, role(grammar.Item))
	if !ok || from.end-from.start > maxFragment {
		return text.Edit{}
	}
	d := s.derive(pick(r, s.index().byKind[s.Tree.Signature(from.node, 0)]))
	gaps := slices.DeleteFunc(slices.Clone(d.parts), func(p grammar.Part) bool {
		return p.Role != grammar.Gap || p.Expr != from.Expr
	})
	if len(gaps) == 0 {
		return text.Edit{}
	}
	return s.insert(s.locate(d, pick(r, gaps)), s.itemText(from))
}
