package schema

import "math/rand/v2"

// A Site is a place in a value where Generate is about to put something.
type Site struct {
	// Type is the Name of the type wanted there.
	Type string
	// Owner and Property name the nearest enclosing structure and its
	// property. Both are "" outside any structure.
	Owner, Property string
	// Optional is set where the answer can be Omit.
	Optional bool
}

// Omit is the answer with which a fill function leaves an optional property
// out. At any other site it counts as no answer.
const Omit = omission(0)

type omission int

const (
	// maxDepth and maxValues are where a value stops growing by choice: from
	// there on it gets only what its type requires. Six levels reach the
	// options inside a client's capabilities; the count keeps a message
	// within a few kilobytes.
	maxDepth  = 6
	maxValues = 200
	// maxItems lets a collection be empty, single or plural.
	maxItems = 3
	// One scalar in rarity is extreme, so that most messages, which hold a
	// handful, get past a server's validation.
	rarity = 16
)

// Generate returns a random JSON value of type t, made of map[string]any,
// []any, string, bool, int, float64 and nil. A nil type gives nil. The result
// depends only on r, t and the answers of fill.
//
// If fill is not nil, it is asked before each value is made, the root included,
// and what it returns with ok is used as it is. It is asked about an optional
// property before chance decides whether that is present. When it declines an
// alias or a union, it is asked again about the type behind it, and when it
// declines an array or a map, about each element and key. A key must be a
// string: any other answer drops the entry.
func Generate(r *rand.Rand, t *Type, fill func(Site) (value any, ok bool)) any {
	if t == nil {
		return nil
	}
	g := generator{r: r, fill: fill}
	return g.value(t, Site{}, 0)
}

type generator struct {
	r      *rand.Rand
	fill   func(Site) (any, bool)
	values int
}

func (g *generator) ask(t *Type, at Site) (any, bool) {
	if g.fill == nil {
		return nil, false
	}
	at.Type = t.Name
	v, ok := g.fill(at)
	return v, ok && (at.Optional || v != Omit)
}

func (g *generator) value(t *Type, at Site, depth int) any {
	if v, ok := g.ask(t, at); ok {
		return v
	}
	return g.build(t, at, depth)
}

func (g *generator) build(t *Type, at Site, depth int) any {
	g.values++
	switch t.Kind {
	case Structure:
		return g.structure(t, depth)
	case Alias:
		return g.value(t.Element, at, depth)
	case Union:
		return g.value(pick(g.r, t.Items), at, depth)
	case Enum, Literal:
		if t.Open && g.r.IntN(rarity) == 0 {
			return scalar(g.r, t.Element.Name)
		}
		return pick(g.r, t.Values)
	case Array:
		items := make([]any, g.count(depth))
		for i := range items {
			items[i] = g.value(t.Element, at, depth+1)
		}
		return items
	case Tuple:
		items := make([]any, len(t.Items))
		for i, item := range t.Items {
			items[i] = g.value(item, at, depth+1)
		}
		return items
	case Map:
		return g.entries(t, at, depth)
	}
	return scalar(g.r, t.Name)
}

func (g *generator) structure(t *Type, depth int) map[string]any {
	object := map[string]any{}
	for _, p := range t.Properties {
		v, ok := g.ask(p.Type, Site{Owner: t.Name, Property: p.Name, Optional: p.Optional})
		switch {
		case ok && v != Omit:
			object[p.Name] = v
		case !ok && (!p.Optional || g.canGrow(depth) && g.r.IntN(2) == 0):
			object[p.Name] = g.build(p.Type, Site{Owner: t.Name, Property: p.Name}, depth+1)
		}
	}
	return object
}

func (g *generator) entries(t *Type, at Site, depth int) map[string]any {
	object := map[string]any{}
	for range g.count(depth) {
		if key, ok := g.value(t.Key, at, depth+1).(string); ok {
			object[key] = g.value(t.Element, at, depth+1)
		}
	}
	return object
}

func (g *generator) canGrow(depth int) bool { return depth < maxDepth && g.values < maxValues }

func (g *generator) count(depth int) int {
	if !g.canGrow(depth) {
		return 0
	}
	return g.r.IntN(maxItems + 1)
}

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }
