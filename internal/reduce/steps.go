package reduce

import (
	"slices"

	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/testcase"
)

// foldSteps starts the case as late as it can. Most failures need the text as it
// is at the end and the last request, so a day's session goes in a try or two.
func foldSteps(r *reducer) {
	c := r.best
	for keep := 0; keep < len(c.Steps); keep = max(1, 2*keep) {
		if folded := fold(c, len(c.Steps)-keep); len(folded.Steps) < len(c.Steps) && r.try(folded) {
			return
		}
	}
}

func fold(c *testcase.Case, n int) *testcase.Case {
	d := c.Fold(n)
	for i, open := range d.Steps {
		// The open stands in for the last change, whose diagnostics a step may need.
		for _, step := range c.Steps[:n] {
			if step.Path == open.Path && (step.Op == testcase.OpOpen || step.Op == testcase.OpEdit) {
				d.Steps[i].ID = step.ID
			}
		}
	}
	d.Steps = append(d.Steps, c.Steps[n:]...)
	return d
}

// squashSteps drops messages and sends the edits between them as one. That leaves
// every text as it is.
func squashSteps(r *reducer) {
	c := r.best
	var applied []int
	// Unlike bisect, this tries all large stretches before any small one, so that
	// the many tries near a step that is needed are short.
	queue := [][]int{stepsThat(c, func(step testcase.Step) bool { return step.Path == "" || step.Op == testcase.OpEdit })}
	for ; len(queue) > 0 && !r.stopped(); queue = queue[1:] {
		part := queue[0]
		chosen := slices.Sorted(slices.Values(slices.Concat(part, applied)))
		if r.try(squash(c, chosen)) {
			applied = chosen
		} else if len(part) > 1 {
			queue = append(queue, part[len(part)/2:], part[:len(part)/2])
		}
	}
}

// squash removes the messages at the sorted indexes, and holds the edits there back
// until the next other step.
func squash(c *testcase.Case, indexes []int) *testcase.Case {
	var steps, held []testcase.Step
	for i, step := range c.Steps {
		_, chosen := slices.BinarySearch(indexes, i)
		if step.Op == testcase.OpEdit {
			var earlier []testcase.Edit
			if j := slices.IndexFunc(held, func(h testcase.Step) bool { return h.Path == step.Path }); j >= 0 {
				earlier = held[j].Edits
				held = slices.Delete(held, j, j+1)
			}
			step.Edits = append(earlier, step.Edits...)
			held = append(held, step)
		}
		if !chosen {
			if steps, held = append(steps, held...), nil; step.Op != testcase.OpEdit {
				steps = append(steps, step)
			}
		}
	}
	return withSteps(c, append(steps, held...))
}

// dropSteps removes the steps that act on a file.
func dropSteps(r *reducer) {
	c := r.best
	indexes := stepsThat(c, func(step testcase.Step) bool { return step.Path != "" })
	bisect(r, indexes, func(chosen []int) *testcase.Case { return without(c, chosen) })
}

func stepsThat(c *testcase.Case, is func(testcase.Step) bool) []int {
	return slices.DeleteFunc(upTo(len(c.Steps)), func(i int) bool { return !is(c.Steps[i]) })
}

// without returns c as if the steps at the sorted indexes had not been taken.
func without(c *testcase.Case, indexes []int) *testcase.Case {
	state := c.StateAt(0)
	var kept []testcase.Step
	var undo []testcase.Edit // of the edits to path since the last kept step, in their order
	path := ""
	for i, steps := 0, c.Steps; len(steps) > 0; i++ {
		_, drop := slices.BinarySearch(indexes, i)
		if len(undo) > 0 && (!drop || steps[0].Op != testcase.OpEdit || steps[0].Path != path) {
			slices.Reverse(undo)
			_ = state.Apply(&testcase.Step{Op: testcase.OpEdit, Path: path, Edits: undo}) // They fit by construction.
			steps, undo = rebased(steps, path, undo), nil
		}
		step := steps[0]
		steps = steps[1:]
		before := state.Open[step.Path].Text
		switch {
		case !drop:
			kept = append(kept, step)
			_ = state.Apply(&step) // repair drops a step that has become impossible.
		case step.Op == testcase.OpEdit && state.Apply(&step) == nil:
			for _, e := range step.Edits {
				path, undo, before = step.Path, append(undo, text.Invert(e, before)), e.Apply(before)
			}
		}
	}
	return withSteps(c, kept)
}

// mergeEdits works on the steps with several edits, such as a word's keystrokes.
func mergeEdits(r *reducer) {
	for i := 0; i < len(r.best.Steps) && !r.stopped(); i++ {
		if len(r.best.Steps[i].Edits) > 1 {
			dropEdits(r, i)
		}
	}
}

// dropEdits makes one edit of step i's several, or else removes some.
func dropEdits(r *reducer, i int) {
	c := r.best
	step := c.Steps[i]
	one := step
	one.Edits = []testcase.Edit{text.Diff(c.StateAt(i).Open[step.Path].Text, c.StateAt(i + 1).Open[step.Path].Text)}
	if r.try(withSteps(c, slices.Concat(c.Steps[:i], []testcase.Step{one}, c.Steps[i+1:]))) {
		return
	}
	var apart []testcase.Step
	var indexes []int
	for j := range step.Edits {
		one.Edits = step.Edits[j : j+1]
		apart, indexes = append(apart, one), append(indexes, i+j)
	}
	split := withSteps(c, slices.Concat(c.Steps[:i], apart, c.Steps[i+1:]))
	bisect(r, indexes, func(chosen []int) *testcase.Case {
		d, end := without(split, chosen), i+len(apart)-len(chosen)
		one.Edits = nil
		for _, part := range d.Steps[i:end] {
			one.Edits = append(one.Edits, part.Edits...)
		}
		return withSteps(d, slices.Replace(d.Steps, i, end, one))
	})
}

// simplifications each make a step more ordinary.
var simplifications = []func(*testcase.Step){
	func(s *testcase.Step) { s.Async = false },
	func(s *testcase.Step) { s.Full = false },
	eachHole(func(p testcase.Place) any { p.Fault = ""; return p }),
	eachHole(func(ref testcase.Ref) any { ref.Index = 0; return ref }),
	eachHole(func(ref testcase.Ref) any {
		if ref.Fallback != nil {
			return ref.Fallback
		}
		return ref
	}),
	eachHole(func(ref testcase.Ref) any { ref.Fallback = nil; return ref }),
}

func eachHole[H any](f func(H) any) func(*testcase.Step) {
	return func(s *testcase.Step) {
		s.Params = testcase.MapHoles(s.Params, func(hole any) any {
			if h, ok := hole.(H); ok {
				return f(h)
			}
			return hole
		})
	}
}

func simplifySteps(r *reducer) {
	for _, simplify := range simplifications {
		for i := 0; i < len(r.best.Steps) && !r.stopped(); i++ {
			c := r.best.Clone()
			simplify(&c.Steps[i])
			r.try(c)
		}
	}
}

// trimRaw removes bytes from raw steps.
func trimRaw(r *reducer) {
	for i := 0; i < len(r.best.Steps) && !r.stopped(); i++ {
		c := r.best
		data := c.Steps[i].Bytes
		bisect(r, upTo(len(data)), func(chosen []int) *testcase.Case {
			d := c.Clone()
			d.Steps[i].Bytes = except(data, chosen)
			return d
		})
	}
}

func upTo(n int) []int {
	indexes := make([]int, n)
	for i := range indexes {
		indexes[i] = i
	}
	return indexes
}

// except returns the items that are not at the sorted indexes.
func except[T any](items []T, indexes []int) (rest []T) {
	for i, item := range items {
		if _, drop := slices.BinarySearch(indexes, i); !drop {
			rest = append(rest, item)
		}
	}
	return rest
}
