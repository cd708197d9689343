package grammar

import "math/rand/v2"

// maxDepth bounds the nesting of rules. Past it only the cheapest alternatives
// are taken. SystemVerilog needs about 40 to reach its deepest rule.
const maxDepth = 64

// Options steer an expansion.
type Options struct {
	// Tokens is about how many tokens to spend beyond the fewest possible.
	Tokens int
	// Indent starts every line but the first.
	Indent string
	// Unicode puts non-ASCII characters into tokens that allow them.
	Unicode bool
	// Supply, if set, may give the text of a rule or node kind in place of its
	// expansion. Token tells that the rule makes a single token.
	Supply func(name string, token bool) (string, bool)
}

// Node returns the text of a random node of the named kind, or "" if no rule
// makes one. Where several do, like picks one: it is what Match returned for
// some node of that kind, or nil.
func (g *Grammar) Node(r *rand.Rand, kind string, like *Expr, opts Options) string {
	if bodies := g.kinds[kind]; like == nil && len(bodies) > 0 {
		like = bodies[0]
	}
	if like == nil || like.size >= endless {
		return ""
	}
	x := expander{g: g, r: r, opts: opts, out: writer{indent: opts.Indent}}
	x.enter(kind, like, opts.Tokens)
	return x.out.String()
}

// Expand returns random text that e derives.
func (g *Grammar) Expand(r *rand.Rand, e *Expr, opts Options) string {
	x := expander{g: g, r: r, opts: opts, out: writer{indent: opts.Indent}}
	x.expand(e, opts.Tokens)
	return x.out.String()
}

// Program returns a random program of at least opts.Tokens tokens. Half of its
// items aim at a rule chosen uniformly, which chance alone might never reach.
func (g *Grammar) Program(r *rand.Rand, opts Options) string {
	const itemTokens = 40 // a short function
	x := expander{g: g, r: r, opts: opts}
	x.out.newline()
	for start := -1; x.tokens < opts.Tokens && x.tokens > start; x.tokens++ {
		start = x.tokens
		slack := r.IntN(itemTokens)
		if r.IntN(2) == 0 {
			x.aim(g.goals[r.IntN(len(g.goals))])
			slack /= 3 // the way to the goal is long already
		}
		x.expand(g.rules[programRule].body, slack)
		x.out.newline()
	}
	return x.out.String()[1:]
}

type expander struct {
	g      *Grammar
	r      *rand.Rand
	opts   Options
	out    writer
	tokens int
	depth  int
	// route holds the parts that lead to a goal, the next one last.
	route []*Expr
}

// aim sets the route from the top to a goal. Its last steps are random, so that
// the goal appears in varied places.
func (x *expander) aim(goal *rule) {
	const randomSteps = 2
	x.route = x.route[:0]
	for step := 0; goal.name != programRule; step++ {
		use := goal.uses[0]
		if step < randomSteps {
			use = goal.uses[x.r.IntN(len(goal.uses))]
		}
		for e := use; e != nil; e = e.parent {
			x.route = append(x.route, e)
		}
		goal = use.owner
	}
}

// onRoute reports whether e is the next step to the goal.
func (x *expander) onRoute(e *Expr) bool { return len(x.route) > 0 && x.route[len(x.route)-1] == e }

// expand writes e, with about slack tokens more than its fewest.
func (x *expander) expand(e *Expr, slack int) {
	if x.onRoute(e) {
		x.route = x.route[:len(x.route)-1]
	} else if route := x.route; len(route) > 0 {
		x.route = nil // a side branch must not follow it
		defer func() { x.route = route }()
	}
	switch e.op {
	case opSequence:
		x.sequence(e, slack)
	case opChoice:
		part := x.choose(e, slack)
		x.expand(part, slack+e.size-part.size)
	case opOptional, opRepeat:
		x.repeat(e, slack, false)
	case opRule:
		x.enter(e.text, e.rule.body, slack)
	case opAlias:
		if x.onRoute(e.parts[0]) && e.parts[0].op == opRule {
			x.route = x.route[:len(x.route)-1]
		}
		x.enter(e.text, e.aliased(), slack)
	case opLiteral:
		x.token(e.text)
	case opPattern:
		x.token(string(sample(nil, x.r, e.pattern, x.opts.Unicode)))
	default:
		x.out.layout(e.op)
	}
}

func (x *expander) token(s string) {
	x.out.token(s)
	x.tokens++
}

// enter writes the body of a rule, unless the caller supplies its text.
func (x *expander) enter(name string, body *Expr, slack int) {
	if x.opts.Supply != nil && len(x.route) == 0 {
		if s, ok := x.opts.Supply(name, body.size == 1 && !body.grows); ok {
			const tokenBytes = 4 // on average, with the space after it
			x.out.layout(body.edge(false))
			x.out.fragment(s)
			x.out.layout(body.edge(true))
			x.tokens += 1 + len(s)/tokenBytes
			return
		}
	}
	x.depth++
	x.expand(body, slack)
	x.depth--
}

// edge returns the layout that e's shortest text starts or ends with. Text from
// elsewhere lacks it, as it lies outside the node.
func (e *Expr) edge(last bool) op {
	for e.size < endless {
		switch {
		case e.op == opRule:
			e = e.rule.body
		case e.op == opChoice:
			e = e.cheapest
		case e.op == opSequence && len(e.parts) > 0 && last:
			i := len(e.parts) - 1
			for i > 0 && e.parts[i].optional() {
				i--
			}
			e = e.parts[i]
		case e.op == opSequence && len(e.parts) > 0, e.op == opAlias, e.once:
			e = e.parts[0]
		case e.op == opNewline, e.op == opDedent:
			return opNewline
		case e.op == opGlue:
			return opGlue
		default:
			return opNever
		}
	}
	return opNever
}

// choose picks an alternative that fits the slack, and that can use it if there
// is much.
func (x *expander) choose(e *Expr, slack int) *Expr {
	const plenty = 4
	chosen, total := e.cheapest, 0.0
	for _, part := range e.parts {
		if x.onRoute(part) {
			return part
		}
		if part.size > e.size+max(slack, 0) || x.depth > maxDepth {
			continue
		}
		weight := part.weight
		if slack > plenty && e.grows && !part.grows {
			weight *= plenty / float64(slack)
		}
		if total += weight; x.r.Float64()*total < weight {
			chosen = part
		}
	}
	return chosen
}

func (e *Expr) optional() bool { return e.op == opOptional || e.op == opRepeat && !e.once }

// appetite is a part's claim on the slack of its sequence.
func (e *Expr) appetite() int {
	switch {
	case e.optional():
		return 1
	case e.grows:
		return 2
	}
	return 0
}

// sequence shares the slack out at random, and passes on what a part leaves.
func (x *expander) sequence(e *Expr, slack int) {
	claims := 0
	for _, part := range e.parts {
		claims += part.appetite()
	}
	// A lone optional part is the point of its rule, as in "{" {statement} "}".
	lone := claims == 1
	for _, part := range e.parts {
		share := 0
		if claim := part.appetite(); claim > 0 && slack > 0 {
			if share = slack; claim < claims {
				share = min(slack, x.r.IntN(2*slack*claim/claims+2))
			}
			claims -= claim
		}
		before := x.tokens
		if lone && part.optional() && len(x.route) == 0 {
			x.repeat(part, share, true)
		} else {
			x.expand(part, share)
		}
		slack -= x.tokens - before - part.size
	}
}

// repeat writes an optional part, or the items of a list.
func (x *expander) repeat(e *Expr, slack int, eager bool) {
	item := e.parts[0]
	chance := 0.45
	if eager {
		chance = 0.85
	}
	chance *= min(item.weight, 1)
	slack += e.size
	for forced := e.once || x.onRoute(item); ; forced = false {
		if !forced && (item.size > slack || slack <= 0 || x.depth > maxDepth || x.r.Float64() >= chance) {
			return
		}
		share := max(slack-item.size, 0)
		if e.op == opOptional {
			x.expand(item, share)
			return
		}
		before := x.tokens
		x.expand(item, share-x.r.IntN(share*2/3+1))
		slack -= max(x.tokens-before, 1)
		if between := x.g.rules[betweenRule]; between != nil && x.out.closed {
			x.expand(between.body, 0)
		}
	}
}
