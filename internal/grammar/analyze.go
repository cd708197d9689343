package grammar

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

const (
	// endless is the size of what cannot be expanded.
	endless = 1 << 20
	// rareWeight lets a rare rule into about one program in ten.
	rareWeight = 0.08
	// nameWeight makes names as common as all the literals together, as they are
	// in real code.
	nameWeight = 8
	// breadth is how a choice's weight grows with its alternatives. At 1 a class
	// of fifty kinds would crowd out its neighbours, and at 0 starve its members.
	breadth = 0.7
)

// analyze links the rules and works out what expansion needs to know.
func (g *Grammar) analyze() error {
	var all []*Expr // parts come before their parents
	for _, name := range slices.Sorted(maps.Keys(g.rules)) {
		r := g.rules[name]
		all = appendExprs(all, r.body, r)
		if r.original != nil {
			all = appendExprs(all, r.original, r)
		}
	}
	for _, e := range all {
		e.size = endless
		if e.op == opRule {
			if e.rule = g.rules[e.text]; e.rule == nil {
				return fmt.Errorf("%s uses the unknown rule %s", e.owner.name, e.text)
			}
		}
	}
	for changed := true; changed; {
		changed = false
		for _, e := range all {
			changed = e.shrink() || changed
		}
	}
	for _, e := range all {
		e.weigh()
		if e.op == opAlias && e.named {
			g.kinds[e.text] = append(g.kinds[e.text], e.aliased())
		} else if e == e.owner.body && e.owner.visible {
			g.kinds[e.owner.name] = slices.Insert(g.kinds[e.owner.name], 0, e)
		}
	}
	return g.findGoals()
}

func appendExprs(all []*Expr, e *Expr, owner *rule) []*Expr {
	e.owner = owner
	for _, part := range e.parts {
		part.parent = e
		all = appendExprs(all, part, owner)
	}
	return append(all, e)
}

// aliased returns what an alias makes its node from.
func (e *Expr) aliased() *Expr {
	if inner := e.parts[0]; inner.op == opRule {
		return inner.rule.body
	}
	return e.parts[0]
}

// shrink updates size and grows from the parts, and reports any change. As the
// cheapest alternative changes only for a smaller one, following it never loops.
func (e *Expr) shrink() bool {
	size, grows, cheapest := 0, e.op == opRepeat, e.cheapest
	switch e.op {
	case opLiteral, opPattern:
		size = 1
	case opNever:
		size = endless
	case opRule:
		size, grows = e.rule.body.size, e.rule.body.grows || e.rule.body.size > 1 && e.rule.body.size < endless
	case opChoice:
		size = e.size
	}
	for _, part := range e.parts {
		grows = grows || part.grows
		switch {
		case e.op == opChoice && part.size < size:
			size, cheapest = part.size, part
		case e.op == opSequence, e.op == opAlias, e.once:
			size = min(size+part.size, endless)
		}
	}
	grows = grows || e.grows
	changed := size != e.size || grows != e.grows
	e.size, e.grows, e.cheapest = size, grows, cheapest
	return changed
}

// weigh returns how strongly e attracts a choice. An ordinary rule weighs 1.
func (e *Expr) weigh() float64 {
	if e.weight != 0 || e.size >= endless {
		return e.weight
	}
	e.weight = 1 // also ends a cycle of hidden rules
	weight := 1.0
	switch {
	case e.op == opRule && e.rule.rare:
		weight = rareWeight
	case e.op == opRule && !e.grows && strings.HasSuffix(e.text, "identifier"):
		weight = nameWeight
	case e.op == opRule && !e.rule.visible:
		weight = e.rule.body.weigh()
	case e.op == opAlias, e.once:
		weight = e.parts[0].weigh()
	case e.op == opChoice:
		weight = 0
		for _, part := range e.parts {
			weight += part.weigh()
		}
		weight = min(weight, math.Pow(weight, breadth))
	case e.op == opSequence:
		for _, part := range e.parts {
			weight = min(weight, part.weigh())
		}
	}
	e.weight = weight
	return weight
}

// findGoals searches breadth first from the top, so that following the first
// use of each rule leads back there.
func (g *Grammar) findGoals() error {
	top := g.rules[programRule]
	if top == nil || top.body.size >= endless {
		return errors.New("no rule " + programRule + " that can be expanded")
	}
	var queue []*rule
	var visit func(e *Expr)
	visit = func(e *Expr) {
		if e.size >= endless {
			return
		}
		if e.op == opRule {
			if e.rule.uses = append(e.rule.uses, e); len(e.rule.uses) == 1 {
				queue = append(queue, e.rule)
			}
		}
		for _, part := range e.parts {
			visit(part)
		}
	}
	for visit(top.body); len(queue) > 0; queue = queue[1:] {
		g.goals = append(g.goals, queue[0])
		visit(queue[0].body)
	}
	return nil
}
