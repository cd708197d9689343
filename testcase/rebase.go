package testcase

import "slices"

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
// written for: its bytes [start, oldEnd) have become [start, newEnd).
type shift struct{ start, oldEnd, newEnd int }

func shiftOf(e Edit) shift { return shift{e.Start, e.End, e.Start + len(e.Text)} }

// offset follows a place. It stays with the character after it, and goes to the
// start of the change if that character is gone.
func (s shift) offset(old int) int {
	switch {
	case old >= s.oldEnd:
		return old + s.newEnd - s.oldEnd
	case old > s.start:
		return s.start
	}
	return old
}

// edit follows an edit, and returns the shift that remains after it. An edit
// that overlaps the change replaces only the bytes that it replaced before,
// unless it spans the whole change.
func (s shift) edit(e Edit) (Edit, shift) {
	growth := s.newEnd - s.oldEnd
	switch {
	case e.Start >= s.oldEnd:
		return Edit{Start: e.Start + growth, End: e.End + growth, Text: e.Text}, s
	case e.End <= s.start:
		by := e.Growth()
		return e, shift{s.start + by, s.oldEnd + by, s.newEnd + by}
	}
	moved := Edit{Start: s.newEnd, End: s.newEnd, Text: e.Text}
	switch covers, passes := e.Start <= s.start, e.End >= s.oldEnd; {
	case covers && passes:
		return Edit{Start: e.Start, End: e.End + growth, Text: e.Text}, shift{}
	case covers:
		moved.Start, moved.End = e.Start, s.start
		start := e.Start + len(e.Text)
		return moved, shift{start, s.oldEnd + e.Growth(), s.newEnd + moved.Growth()}
	case passes:
		moved.End = e.End + growth
		return moved, shift{s.start, e.Start, s.newEnd}
	}
	return moved, shift{s.start, s.oldEnd + e.Growth(), s.newEnd + len(e.Text)}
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
			l.disk = shift{}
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
