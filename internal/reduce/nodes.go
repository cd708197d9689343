package reduce

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/testcase"
)

const (
	// hoistDepth reaches from a function or a loop, through its block, to the
	// expression in a statement.
	hoistDepth = 3
	// maxHoists bounds the tries for one node. Its children get theirs later.
	maxHoists = 8
	// A text with fewer lines than this is left to the token pass.
	minLines = 12
)

// dropNodes deletes nodes level by level from the root (hierarchical delta
// debugging). Imports go first, because they make every try slow.
func dropNodes(r *reducer, s source) {
	d := r.draft(s)
	header := slices.DeleteFunc(d.removable(level(d.tree, 1)), func(p span) bool { return p.end > d.tree.HeaderEnd() })
	bisect(r, header, d.cut)
	for depth := 1; !r.stopped(); depth++ {
		if d.base != r.best {
			d = r.draft(s)
		}
		nodes := level(d.tree, depth)
		if len(nodes) == 0 {
			return
		}
		bisect(r, d.removable(nodes), d.cut)
	}
}

// level returns the nodes at a depth, in order.
func level(t *syntax.Tree, depth int) []int {
	nodes := []int{0}
	for range depth {
		var next []int
		for _, i := range nodes {
			next = slices.AppendSeq(next, t.Children(i))
		}
		nodes = next
	}
	return nodes
}

// removable returns a span for each of a level's nodes that can go by itself, or
// with the comma or operator beside it.
func (d *draft) removable(level []int) (spans []span) {
	nodes := d.tree.Nodes
	for k, i := range level {
		n := nodes[i]
		if n.Start == n.End || d.stopped() || !n.Named && strings.Contains("()[]{},;", d.text[n.Start:n.End]) {
			continue
		}
		joins := func(k int) bool {
			return n.Named && k >= 0 && k < len(level) && nodes[level[k]].Parent == n.Parent && !nodes[level[k]].Named
		}
		var choices []span
		if joins(k+1) && d.tree.Kind(level[k+1]) == "," {
			choices = append(choices, span{n.Start, nodes[level[k+1]].End})
		}
		if joins(k-1) && d.tree.Kind(level[k-1]) == "," {
			choices = append(choices, span{nodes[level[k-1]].Start, n.End})
		}
		choices = append(choices, span{n.Start, n.End})
		if joins(k - 1) {
			choices = append(choices, span{nodes[level[k-1]].Start, n.End})
		}
		if j := slices.IndexFunc(choices, func(p span) bool {
			return len(d.text) > maxChecked || d.readable(deletions(d.text, []span{p}))
		}); j >= 0 {
			spans = append(spans, choices[j])
		}
	}
	return spans
}

// hoistNodes puts a part of a node in its place: a branch for its if, an
// argument for its call, the content of brackets for the brackets.
func hoistNodes(r *reducer, s source) {
	d := r.draft(s)
	for i := 1; i < len(d.tree.Nodes) && !r.stopped(); i++ {
		tries := 0
		for _, edits := range d.hoists(i) {
			c := d.edited(edits)
			if r.try(c) {
				d, i = r.draft(s), i-1 // What is now at i gets its turn.
				break
			}
			if c != nil {
				tries++
			}
			if tries == maxHoists {
				break
			}
		}
	}
}

// hoists lists the ways to replace node i by less, smallest result first.
func (d *draft) hoists(i int) (ways [][]testcase.Edit) {
	n, kind := d.tree.Nodes[i], d.tree.Kind(i)
	if n.End-n.Start > 2 && n.Named && d.tree.HasGrammar() {
		switch {
		case d.text[n.Start] == '{' && !d.lenient:
			ways = append(ways, []testcase.Edit{{Start: len(strings.TrimRight(d.text[:n.Start], " ")), End: n.End, Text: ";"}})
		case strings.HasSuffix(kind, "expression"), strings.HasSuffix(kind, "literal"):
			ways = append(ways, []testcase.Edit{{Start: n.Start, End: n.End, Text: "0"}})
		}
	}
	parts := d.parts(i, hoistDepth)
	slices.SortStableFunc(parts, func(a, b span) int { return cmp.Compare(a.end-a.start, b.end-b.start) })
	for _, p := range slices.Compact(parts) {
		if p.start < p.end && p.end-p.start < n.End-n.Start {
			before := testcase.Edit{Start: n.Start, End: p.start}
			if n.Start > 0 && p.start-n.Start > 0 && syntax.IsWordByte(d.text[n.Start-1]) && syntax.IsWordByte(d.text[p.start]) {
				before.Text = " "
			}
			// Two deletions, and not one replacement, keep the places inside the part.
			ways = append(ways, []testcase.Edit{before, {Start: p.end, End: n.End}})
		}
	}
	return ways
}

// parts returns the named nodes to a depth below i, and what brackets enclose.
func (d *draft) parts(i, depth int) (parts []span) {
	nodes := d.tree.Nodes
	children := slices.Collect(d.tree.Children(i))
	if n := len(children); n > 2 && !nodes[children[0]].Named && strings.Contains("([{<", d.tree.Kind(children[0])) {
		parts = append(parts, span{nodes[children[1]].Start, nodes[children[n-2]].End})
	}
	for _, child := range children {
		if !nodes[child].Named || depth == 0 {
			continue
		}
		// A lone name is no likely stand-in for what lies far above it.
		if depth == hoistDepth || !d.tree.IsLeaf(child) {
			parts = append(parts, span{nodes[child].Start, nodes[child].End})
		}
		parts = append(parts, d.parts(child, depth-1)...)
	}
	return parts
}

// dropLines serves text whose tree is no guide: it has no grammar, or errors.
func dropLines(r *reducer, s source) {
	d := r.draft(s)
	if d.tree.HasGrammar() && d.errors == 0 {
		return
	}
	var lines []span
	for at := 0; at < len(d.text); at = lineEnd(d.text, at) + 1 {
		if end := lineEnd(d.text, at); strings.TrimSpace(d.text[at:end]) != "" {
			lines = append(lines, span{at, end})
		}
	}
	if d.lenient = true; len(lines) >= minLines {
		bisect(r, lines, d.cut)
	}
}
