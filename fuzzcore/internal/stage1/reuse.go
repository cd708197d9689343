package stage1

import (
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/internal/grammar"
	"github.com/lspproxy/lspproxy/internal/text"
)

// borrow copies code of the same file, names and all, to where the grammar allows
// it: in place of a node of another kind, or beside one. Such code means something.
func borrow(r *rand.Rand, s *Source) text.Edit {
	t, i := s.Tree, s.smallNode(r)
	d := s.derive(t.Nodes[i].Parent)
	at := slices.Index(d.children, i)
	if d.rule == nil || at < 0 || len(d.children) > maxSiblings {
		return text.Edit{}
	}
	from, to := at, at+1
	if r.IntN(3) == 0 {
		from += r.IntN(2)
		to = from
	}
	for donor := range s.donors(r, i) {
		if len(s.textOf(donor)) > maxFragment || from < to && t.Kind(donor) == t.Kind(i) {
			continue
		}
		changed := slices.Concat(d.kinds[:from], []grammar.Child{{Kind: t.Kind(donor), Named: true}}, d.kinds[to:])
		if rule, _ := s.grammar().Match(t.Kind(d.node), changed); rule == nil {
			continue
		}
		code := reindent(s.textOf(donor), indentAt(s.Text, t.Nodes[donor].Start), indentAt(s.Text, t.Nodes[i].Start))
		switch n := t.Nodes[i]; {
		case from < to:
			return s.replace(i, code)
		case from == at:
			return s.splice(n.Start, n.Start, code+" ")
		default:
			return s.splice(n.End, n.End, " "+code)
		}
	}
	return text.Edit{}
}

// donors yields one named node of each kind, in random order. Mostly they are from the
// code around node i, whose names are in scope there, and often lead back to it.
func (s *Source) donors(r *rand.Rand, i int) iter.Seq[int] {
	return func(yield func(int) bool) {
		const mostKinds = 40
		around := 0
		if r.IntN(3) > 0 {
			around = s.ancestor(r, s.Tree.Nodes[i].Parent)
		}
		// A map's own order would make the same seed give other mutants.
		kinds := slices.SortedFunc(maps.Values(s.index().byKind), func(a, b []int) int { return a[0] - b[0] })
		for _, k := range r.Perm(len(kinds))[:min(len(kinds), mostKinds)] {
			first, _ := slices.BinarySearch(kinds[k], around)
			end, _ := slices.BinarySearch(kinds[k], s.Tree.After(around))
			if first < end && !yield(pick(r, kinds[k][first:end])) {
				return
			}
		}
	}
}

// maxSiblings keeps matching a node's children, again and again, quick.
const maxSiblings = 16

// changeAlike changes most of the nearby places that hold one class of code, such
// as types or expressions, in one or two ways. A missing import or a replace-all
// breaks code like that.
func changeAlike(r *rand.Rand, s *Source) text.Edit {
	first, ok := s.anyPlace(r, func(p grammar.Part) bool { return p.Role == grammar.Slot && p.Rule != "" })
	if !ok {
		return text.Edit{}
	}
	reach := 20 << r.IntN(4)
	places := s.slotsWithin(first.Rule, max(s.From, first.start-reach), min(s.End(), first.end+reach))
	var ways [2]string
	for i := range ways {
		switch r.IntN(5) {
		case 0, 1:
			ways[i] = pick(r, undefinedNames)
		case 2:
			ways[i] = s.grammar().Expand(r, first.Expr, s.options(r, first.start))
		case 3:
			ways[i] = s.Text[first.start:first.end]
		}
	}
	places = slices.DeleteFunc(places, func(place) bool { return r.IntN(5) == 0 })
	if len(places) < 2 {
		return text.Edit{}
	}
	var out strings.Builder
	done := places[0].start
	for _, p := range places {
		e := s.splice(p.start, p.end, pick(r, ways[:]))
		out.WriteString(s.Text[done:e.Start] + e.Text)
		done = e.End
	}
	return text.Edit{Start: places[0].start, End: done, Text: out.String()}
}

// slotsWithin returns the innermost slots of a rule between two offsets, in order.
func (s *Source) slotsWithin(rule string, start, end int) (slots []place) {
	t := s.Tree
	for i := 0; i < len(t.Nodes) && t.Nodes[i].Start < end; i++ {
		if t.Nodes[i].End <= start {
			i = t.After(i) - 1
			continue
		}
		d := s.derive(i)
		for _, part := range d.parts {
			if part.Role == grammar.Slot && part.Rule == rule {
				if p := s.locate(d, part); start <= p.start && p.end <= end {
					slots = append(slots, p)
				}
			}
		}
	}
	slices.SortStableFunc(slots, func(a, b place) int { return a.end - a.start - b.end + b.start })
	var apart []place
	for _, p := range slots {
		if !slices.ContainsFunc(apart, func(q place) bool { return p.start < q.end && q.start < p.end }) && p.start < p.end {
			apart = append(apart, p)
		}
	}
	slices.SortFunc(apart, func(a, b place) int { return a.start - b.start })
	return apart
}
