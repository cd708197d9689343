package syntax

import (
	"iter"
	"slices"
	"sort"
	"strings"
)

// A Node covers the bytes [Start, End) of a text. Both are character boundaries.
type Node struct {
	Start, End int
	Parent     int // -1 for the root

	after int32 // the index that follows the node's subtree
	kind  uint16

	Named bool // false for keywords and punctuation
	Error bool // text that fits no rule, or an empty node for a missing token
}

// A Tree holds nodes in preorder. Nodes[0] is the root and covers all the text.
type Tree struct {
	Nodes []Node

	kinds     []kind
	headerEnd int
}

// HasGrammar reports whether the tree came from a grammar, not from Tokenize.
func (t *Tree) HasGrammar() bool { return len(t.kinds) > firstGrammarKind }

// HasError reports whether any node is an error.
func (t *Tree) HasError() bool {
	return slices.ContainsFunc(t.Nodes, func(n Node) bool { return n.Error })
}

// HeaderEnd returns the offset that follows the leading package clause, imports
// and includes, or 0. A server takes far longer over a change before it.
func (t *Tree) HeaderEnd() int { return t.headerEnd }

// Kind returns the name of node i's type, such as "call_expression" or "(".
func (t *Tree) Kind(i int) string { return t.kinds[t.Nodes[i].kind].name }

// IsLeaf reports whether node i has no children.
func (t *Tree) IsLeaf(i int) bool { return t.After(i) == i+1 }

// IsIdentifier reports whether node i is a single name of any kind. In a tree
// of tokens, keywords count too.
func (t *Tree) IsIdentifier(i int) bool {
	n := &t.Nodes[i]
	return t.kinds[n.kind].identifier && t.IsLeaf(i) && n.Start < n.End
}

// IsComment reports whether node i is a comment.
func (t *Tree) IsComment(i int) bool { return t.kinds[t.Nodes[i].kind].comment }

// After returns the index that follows node i and all its descendants.
func (t *Tree) After(i int) int { return int(t.Nodes[i].after) }

// Children yields the children of node i in order.
func (t *Tree) Children(i int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for c := i + 1; c < t.After(i); c = t.After(c) {
			if !yield(c) {
				return
			}
		}
	}
}

// At returns the deepest node that holds the byte at offset, else the root.
func (t *Tree) At(offset int) int {
	i := sort.Search(len(t.Nodes), func(i int) bool { return t.Nodes[i].Start > offset }) - 1
	for i > 0 && t.Nodes[i].End <= offset {
		i = t.Nodes[i].Parent
	}
	return max(i, 0)
}

// Signature hashes the kinds of node i and of up to level ancestors: LspFuzz's
// syntactic signature. It is the same in every process.
func (t *Tree) Signature(i, level int) uint64 {
	const mix = 0x9e3779b97f4a7c15 // odd, so that multiplying loses no bits
	var h uint64
	for ; i >= 0 && level >= 0; i, level = t.Nodes[i].Parent, level-1 {
		h = h*mix + t.kinds[t.Nodes[i].kind].hash
	}
	return h
}

// SignatureName spells out a Signature, as in "identifier<call_expression".
func (t *Tree) SignatureName(i, level int) string {
	var names []string
	for ; i >= 0 && level >= 0; i, level = t.Nodes[i].Parent, level-1 {
		names = append(names, t.Kind(i))
	}
	return strings.Join(names, "<")
}

// newTree completes nodes that know only their parents.
func newTree(nodes []Node, kinds []kind) *Tree {
	for i := range nodes {
		nodes[i].after = int32(i + 1)
	}
	for i := len(nodes) - 1; i > 0; i-- {
		parent := &nodes[nodes[i].Parent]
		parent.after = max(parent.after, nodes[i].after)
	}
	return &Tree{Nodes: nodes, kinds: kinds}
}

// findHeader sets the end of the header, line end included.
func (t *Tree) findHeader(lang *Language, src string) *Tree {
	end := 0
scan:
	for i := 1; i < len(t.Nodes); {
		n := t.Nodes[i]
		switch {
		case slices.Contains(lang.GuardKinds, t.Kind(i)):
			i++
			continue
		case slices.Contains(lang.HeaderKinds, t.Kind(i)), t.isGuardPart(i, src):
			end = n.End
		case n.Named && !t.IsComment(i) && !t.isDocString(i):
			break scan
		}
		i = t.After(i)
	}
	if end > 0 && src[end-1] != '\n' {
		if rest := strings.TrimLeft(src[end:], " \t\r;"); strings.HasPrefix(rest, "\n") {
			end = len(src) - len(rest) + 1
		}
	}
	t.headerEnd = end
	return t
}

// isGuardPart reports whether node i is a keyword or the condition of the guard
// that the scan for the header has entered.
func (t *Tree) isGuardPart(i int, src string) bool {
	n := t.Nodes[i]
	return n.Parent > 0 && (!n.Named || !strings.Contains(src[t.Nodes[n.Parent].Start:n.Start], "\n"))
}

func (t *Tree) isDocString(i int) bool { return !t.IsLeaf(i) && t.Kind(i+1) == "string" }
