package testcase

import (
	"slices"

	"github.com/lspproxy/lspproxy/internal/text"
)

// EditFile changes the text that a file has before the first step.
func (c *Case) EditFile(path string, e Edit) {
	for i, f := range c.Files {
		if f.Path == path {
			c.Files[i].Text = e.Apply(f.Text)
			c.rebase(0, path, lineage{disk: shiftOf(e)})
		}
	}
}

// Insert puts a step before step at. Opening, saving, closing and changing the
// disk decide which text later steps see, so those can only be appended.
func (c *Case) Insert(at int, step Step) {
	c.Steps = slices.Insert(c.Steps, at, step)
	switch step.Op {
	case OpEdit:
		for _, e := range step.Edits {
			c.rebase(at+1, step.Path, lineage{open: true, buffer: shiftOf(e)})
		}
	case OpClose, OpDisk:
		c.Observed = slices.DeleteFunc(c.Observed, func(o Observation) bool {
			return slices.ContainsFunc(o.Spans, func(s Span) bool { return s.Path == step.Path })
		})
	}
}

// Append adds steps at the end.
func (c *Case) Append(steps ...Step) {
	for _, step := range steps {
		c.Insert(len(c.Steps), step)
	}
}

// DropRequests removes the requests that drop selects, and with them every step
// that refers to a removed one.
func (c *Case) DropRequests(drop func(i int) bool) {
	gone := map[int]bool{}
	var kept []Step
	for i, s := range c.Steps {
		orphan := s.Op == OpCancel && gone[s.Target]
		MapHoles(s.Params, func(hole any) any {
			if ref, ok := hole.(Ref); ok && gone[ref.Step] {
				orphan = true
			}
			return hole
		})
		if orphan || s.Op == OpRequest && drop(i) {
			gone[s.ID] = true
		} else {
			kept = append(kept, s)
		}
	}
	c.Steps = kept
}

// A shift says how a text now differs from the one that later steps were
// written for. It lists the differing regions in order.
type shift []region

// A region is the old bytes [start, end), in whose place there are now size bytes.
type region struct{ start, end, size int }

func (r region) growth() int { return r.size - (r.end - r.start) }

func shiftOf(e Edit) shift { return shift{{e.Start, e.End, len(e.Text)}} }

// offset follows a place. It stays with the character after it, and goes to the
// start of the region if that character is gone.
func (s shift) offset(old int) int {
	moved := 0
	for _, r := range s {
		if old < r.end {
			return min(old, r.start) + moved
		}
		moved += r.growth()
	}
	return old + moved
}

// edit follows an edit, and returns the shift that remains after it. A region's
// new text survives unless the edit replaces the whole region.
func (s shift) edit(e Edit) (Edit, shift) {
	var rest shift
	moved, by := e, text.Growth(e)
	for _, r := range s {
		switch startsInside, endsInside := e.Start > r.start, e.End < r.end; {
		case e.Start >= r.end:
			moved.Start, moved.End = moved.Start+r.growth(), moved.End+r.growth()
			rest = append(rest, r)
		case e.End <= r.start:
			rest = append(rest, region{r.start + by, r.end + by, r.size})
		case startsInside:
			left := region{r.start, e.Start, r.size}
			moved.Start += left.growth()
			moved.End += region{r.start, min(e.End, r.end), r.size}.growth()
			if rest = append(rest, left); endsInside {
				rest = append(rest, region{e.End + by, r.end + by, 0})
			}
		case endsInside:
			moved.End -= e.End - r.start
			rest = append(rest, region{e.End + by, r.end + by, r.size})
		default:
			moved.End += r.growth()
		}
	}
	return moved, rest
}

// A lineage follows a shift through a file's two texts, as opening and saving
// copy one to the other.
type lineage struct {
	open         bool
	disk, buffer shift
}

func (l lineage) visible() shift {
	if l.open {
		return l.buffer
	}
	return l.disk
}

// rebase moves everything that points into path, from step from onwards.
func (c *Case) rebase(from int, path string, l lineage) {
	movePlace := func(hole any) any {
		if p, ok := hole.(Place); ok && p.Path == path {
			p.Offset = l.visible().offset(p.Offset)
			return p
		}
		return hole
	}
	for i := from; i < len(c.Steps); i++ {
		s := &c.Steps[i]
		s.Params = MapHoles(s.Params, movePlace)
		if s.Path != path {
			continue
		}
		switch s.Op {
		case OpOpen:
			l.open, l.buffer = true, l.disk
		case OpEdit:
			s.Edits = slices.Clone(s.Edits)
			for j, e := range s.Edits {
				s.Edits[j], l.buffer = l.buffer.edit(e)
			}
		case OpSave:
			l.disk = l.buffer
		case OpClose:
			l.open = false
		case OpDisk:
			l.disk = nil
		}
	}
	for i, o := range c.Observed {
		spans := slices.Clone(o.Spans)
		for j, s := range spans {
			if s.Path == path {
				spans[j].Start, spans[j].End = l.visible().offset(s.Start), l.visible().offset(s.End)
			}
		}
		c.Observed[i].Spans = spans
	}
}
