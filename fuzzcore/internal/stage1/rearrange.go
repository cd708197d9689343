package stage1

import (
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/internal/text"
)

// The mutators here need no grammar, so they also work on a tree of tokens.

// hoist replaces a node with one of its named children or grandchildren.
func hoist(r *rand.Rand, s *Source) text.Edit {
	nodes := s.Tree.Nodes
	i := s.anyNode(r)
	over := nodes[i].Parent
	if over > 0 && r.IntN(3) == 0 {
		over = nodes[over].Parent
	}
	if over == 0 || !smallEnough(r, len(s.textOf(over))-len(s.textOf(i))) {
		return text.Edit{}
	}
	return s.replace(over, reindent(s.textOf(i), indentAt(s.Text, nodes[i].Start), indentAt(s.Text, nodes[over].Start)))
}

// swapSiblings exchanges a node with one of the next named ones.
func swapSiblings(r *rand.Rand, s *Source) text.Edit {
	t := s.Tree
	i := s.anyNode(r)
	a, skip := t.Nodes[i], r.IntN(3)/2
	for j := t.After(i); j < t.After(a.Parent); j = t.After(j) {
		b := t.Nodes[j]
		if b.End-a.Start > 2*maxFragment {
			break
		}
		if !b.Named || t.IsComment(j) {
			continue
		}
		if skip--; skip < 0 {
			return s.splice(a.Start, b.End, s.textOf(j)+s.Text[a.End:b.Start]+s.textOf(i))
		}
	}
	return text.Edit{}
}

// copySubtree replaces a node with another of its kind from the same file,
// which may be its own ancestor.
func copySubtree(r *rand.Rand, s *Source) text.Edit {
	i := s.smallNode(r)
	donor := pick(r, s.index().byKind[s.Tree.Signature(i, 0)])
	if s.Tree.IsLeaf(i) || donor == i || len(s.textOf(donor)) > maxFragment {
		return text.Edit{}
	}
	return s.replace(i, s.copyOf(r, donor, s.Tree.Nodes[i].Start))
}

// cutTokens removes a few adjacent tokens, whatever nodes they belong to.
func cutTokens(r *rand.Rand, s *Source) text.Edit {
	const longest = 6
	leaves := s.index().leaves
	first, _ := slices.BinarySearch(leaves, s.anyNode(r))
	if first == len(leaves) {
		return text.Edit{}
	}
	first = min(first+r.IntN(3), len(leaves)-1)
	last := min(first+r.IntN(longest), len(leaves)-1)
	return s.splice(s.Tree.Nodes[leaves[first]].Start, s.Tree.Nodes[leaves[last]].End, "")
}

// dropBracket removes the bracket that closes a node, and less often the one that opens it.
func dropBracket(r *rand.Rand, s *Source) text.Edit {
	t := s.Tree
	brackets := pick(r, []string{")]}>", ")]}>", ")]}>", "([{<"})
	for i := range t.Children(max(0, t.Nodes[s.anyNode(r)].Parent)) {
		if token := s.textOf(i); len(token) == 1 && strings.Contains(brackets, token) && t.Nodes[i].End <= s.End() {
			return s.replace(i, "")
		}
	}
	return text.Edit{}
}

// cutRest removes what follows a token on its line, in an enclosing node or in
// the file, which leaves the code as it was while being written.
func cutRest(r *rand.Rand, s *Source) text.Edit {
	i := pick(r, s.index().leaves)
	start, end := s.Tree.Nodes[i].End, len(s.Text)
	switch n := r.IntN(8); {
	case n < 4:
		if length := strings.IndexAny(s.Text[start:], "\r\n"); length >= 0 {
			end = start + length
		}
	case n < 7:
		end = s.Tree.Nodes[s.ancestor(r, i)].End
	}
	return text.Edit{Start: start, End: end}
}
