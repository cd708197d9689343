package grammar

import "slices"

// A Child describes one child of a syntax node.
type Child struct {
	Kind  string
	Named bool
}

// A Role says what can be done with a Part.
type Role int

// The roles of parts.
const (
	Slot     Role = iota // any other expansion could stand in its place
	Optional             // it could be left out
	Item                 // it is one item of a list, with its separator
	Gap                  // it is empty, and an expansion could be inserted
)

// A Part ties the children [From, To) of a node to the expression that derives
// them.
type Part struct {
	Role     Role
	From, To int
	Expr     *Expr
	Rule     string // the name of a Slot that is a hidden rule, such as "expression"
}

// Match derives the children of a node from the rules for its kind, and returns
// the rule with the parts of that derivation. It returns nil if the children fit
// no rule, or are too many to match quickly.
func (g *Grammar) Match(kind string, children []Child) (*Expr, []Part) {
	// Matching backtracks. A child costs a step for each kind that could be there.
	const baseSteps, childSteps, maxChildren = 2000, 400, 2000
	if len(children) > maxChildren {
		return nil, nil
	}
	m := matcher{children: children, steps: baseSteps + childSteps*len(children)}
	for _, body := range g.kinds[kind] {
		if m.body(body, 0, func(at int) bool { return at == len(children) }) {
			return body, slices.DeleteFunc(m.parts, func(p Part) bool {
				return p.Expr.size >= endless || p.Role != Gap && p.From == p.To
			})
		}
	}
	return nil, nil
}

type matcher struct {
	children []Child
	parts    []Part
	steps    int
	// open holds the hidden rules entered at the current child.
	open []*rule
}

// A continuation matches all that follows, from a child on.
type continuation func(at int) bool

// body matches e, or else the rule as it was before the dialect narrowed it.
func (m *matcher) body(e *Expr, at int, next continuation) bool {
	r := e.owner
	return m.match(e, at, next) || e == r.body && r.original != nil && m.match(r.original, at, next)
}

func (m *matcher) match(e *Expr, at int, next continuation) bool {
	if m.steps--; m.steps < 0 {
		return false
	}
	switch e.op {
	case opSequence:
		return m.sequence(e.parts, at, next)
	case opChoice:
		return m.record(Part{Role: Slot, From: at, Expr: e}, next, func(next continuation) bool {
			return slices.ContainsFunc(e.parts, func(part *Expr) bool { return m.match(part, at, next) })
		})
	case opOptional:
		return m.item(Optional, e.parts[0], at, next) || m.gap(e.parts[0], at, next)
	case opRepeat:
		return m.list(e.parts[0], at, e.once, next)
	case opRule:
		if !e.rule.visible {
			return m.hidden(e, at, next)
		}
		return m.child(Child{e.text, true}, at, next)
	case opAlias:
		// An alias of something empty may make no node.
		return m.child(Child{e.text, e.named}, at, next) || e.size == 0 && next(at)
	case opLiteral:
		// The only token of a rule makes no node of its own.
		return m.child(Child{e.text, false}, at, next) || e.parent == nil && next(at)
	case opNewline:
		return m.child(Child{"\n", false}, at, next) || next(at)
	}
	// Patterns, layout and a scanner's hidden tokens make no node.
	return (e.op != opNever || e.parent == nil) && next(at)
}

func (m *matcher) child(want Child, at int, next continuation) bool {
	if at == len(m.children) || m.children[at] != want {
		return false
	}
	open := m.open
	m.open = nil
	ok := next(at + 1)
	m.open = open
	return ok
}

func (m *matcher) sequence(parts []*Expr, at int, next continuation) bool {
	if len(parts) == 0 {
		return next(at)
	}
	return m.match(parts[0], at, func(at int) bool { return m.sequence(parts[1:], at, next) })
}

// hidden matches the body of a rule in line, but not by left recursion.
func (m *matcher) hidden(e *Expr, at int, next continuation) bool {
	if !e.grows && e.size <= 1 && e.rule.body.op != opChoice {
		return m.body(e.rule.body, at, next) // a token, perhaps one that leaves no child
	}
	if slices.Contains(m.open, e.rule) {
		return false
	}
	open := m.open
	m.open = append(open, e.rule)
	ok := m.record(Part{Role: Slot, From: at, Expr: e.rule.body, Rule: e.text}, next, func(next continuation) bool {
		return m.body(e.rule.body, at, next)
	})
	m.open = open
	return ok
}

func (m *matcher) list(item *Expr, at int, needed bool, next continuation) bool {
	return m.gap(item, at, func(at int) bool {
		return m.item(Item, item, at, func(at int) bool { return m.list(item, at, false, next) }) || !needed && next(at)
	})
}

// item matches e against at least one child.
func (m *matcher) item(role Role, e *Expr, at int, next continuation) bool {
	return m.record(Part{Role: role, From: at, Expr: e},
		func(end int) bool { return end > at && next(end) },
		func(next continuation) bool { return m.match(e, at, next) })
}

func (m *matcher) gap(e *Expr, at int, next continuation) bool {
	return m.record(Part{Role: Gap, From: at, Expr: e}, next, func(next continuation) bool { return next(at) })
}

// record keeps a part if try and all that follows it match.
func (m *matcher) record(p Part, next continuation, try func(continuation) bool) bool {
	i := len(m.parts)
	m.parts = append(m.parts, p)
	ok := try(func(end int) bool {
		m.parts[i].To = end
		return next(end)
	})
	if !ok {
		m.parts = m.parts[:i]
	}
	return ok
}
