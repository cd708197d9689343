package stage1

import (
	"math/rand/v2"
	"slices"

	"github.com/lspproxy/lspproxy/internal/grammar"
	"github.com/lspproxy/lspproxy/internal/text"
)

// expandNode replaces a node with a new one of its kind.
func expandNode(r *rand.Rand, s *Source) text.Edit {
	i := s.smallNode(r)
	code := s.newNode(r, s.Tree.Kind(i), s.derive(i).rule, s.Tree.Nodes[i].Start)
	if code == "" {
		return text.Edit{}
	}
	return s.replace(i, code)
}

// dropRequired removes a child that its parent's rule needs, such as the
// condition of an if statement.
func dropRequired(r *rand.Rand, s *Source) text.Edit {
	i := s.smallNode(r)
	if r.IntN(4) == 0 {
		i = pick(r, s.index().leaves) // keywords and punctuation too
	}
	parent := s.Tree.Nodes[i].Parent
	if parent < 0 {
		return text.Edit{}
	}
	d := s.derive(parent)
	optional := func(p grammar.Part) bool {
		return (p.Role == grammar.Optional || p.Role == grammar.Item) && p.To == p.From+1 && d.children[p.From] == i
	}
	if len(d.children) < 2 || slices.ContainsFunc(d.parts, optional) {
		return text.Edit{}
	}
	return s.replace(i, "")
}

// transplant replaces a node with one of another kind, from the file, the pool
// or the grammar.
func transplant(r *rand.Rand, s *Source) text.Edit {
	i, donor := s.smallNode(r), s.smallNode(r)
	at := s.Tree.Nodes[i].Start
	kind, code := s.Tree.Kind(donor), ""
	if r.IntN(2) == 0 {
		code = s.copyOf(r, donor, at)
	} else {
		if pooled := s.Pool.anyKind(r, s.Lang); pooled != "" {
			kind = pooled
		}
		code = s.newNode(r, kind, nil, at)
	}
	if code == "" || kind == s.Tree.Kind(i) {
		return text.Edit{}
	}
	return s.replace(i, code)
}

// copyOf returns the text of node i for use at an offset.
func (s *Source) copyOf(r *rand.Rand, i, offset int) string {
	return reindent(s.adopt(r, cutFragment(s.Text, s.Tree, i), offset), "", indentAt(s.Text, offset))
}

// truncateTerminal cuts a token short, as if it were still being typed. A
// string loses its closing quote.
func truncateTerminal(r *rand.Rand, s *Source) text.Edit {
	i := pick(r, s.index().leaves)
	if i == 0 {
		return text.Edit{}
	}
	n := s.Tree.Nodes[i]
	if s.Lang != nil && slices.Contains(s.Lang.Quotes, s.Tree.Kind(i)) {
		n = s.Tree.Nodes[n.Parent]
	}
	if n.End-n.Start < 2 {
		return text.Edit{}
	}
	keep := text.Floor(s.Text, n.Start+1+r.IntN(n.End-n.Start-1))
	if keep == n.Start {
		return text.Edit{}
	}
	return text.Edit{Start: keep, End: n.End}
}
