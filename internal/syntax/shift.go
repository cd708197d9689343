package syntax

import "github.com/lspproxy/lspproxy/internal/text"

// Shift approximates the tree of src, the text after an edit, without parsing.
// The nodes that the edit touches give way to tokens, and the rest only move.
func (t *Tree) Shift(e text.Edit, src string) *Tree {
	holder := t.At(e.Start)
	for holder > 0 && (t.IsLeaf(holder) || t.Nodes[holder].End < e.End) {
		holder = t.Nodes[holder].Parent
	}
	// The children [first, last) of holder overlap the edit.
	start, end := e.Start, e.End
	first := holder + 1
	for first < t.After(holder) && t.Nodes[first].End <= start {
		first = t.After(first)
	}
	last := first
	for ; last < t.After(holder) && t.Nodes[last].Start < e.End; last = t.After(last) {
		start, end = min(start, t.Nodes[last].Start), max(end, t.Nodes[last].End)
	}

	growth := text.Growth(e)
	nodes := append(make([]Node, 0, len(t.Nodes)+len(e.Text)), t.Nodes[:first]...)
	for i := holder; i >= 0; i = nodes[i].Parent {
		nodes[i].End += growth
	}
	nodes[holder].Error = true
	nodes = appendTokens(nodes, holder, src[:end+growth], start)
	added := len(nodes) - last
	for _, n := range t.Nodes[last:] {
		n.Start, n.End = n.Start+growth, n.End+growth
		if n.Parent >= last {
			n.Parent += added
		}
		nodes = append(nodes, n)
	}
	return newTree(nodes, t.kinds)
}

// Append returns the tree of t's text followed by that of more, which is in the
// same grammar. That is quicker than parsing the two together.
func (t *Tree) Append(more *Tree) *Tree {
	offset, before := t.Nodes[0].End, len(t.Nodes)-1
	nodes := append(make([]Node, 0, before+len(more.Nodes)), t.Nodes...)
	nodes[0].End += more.Nodes[0].End
	for _, n := range more.Nodes[1:] {
		if n.Start, n.End = n.Start+offset, n.End+offset; n.Parent > 0 {
			n.Parent += before
		}
		nodes = append(nodes, n)
	}
	return newTree(nodes, t.kinds)
}
