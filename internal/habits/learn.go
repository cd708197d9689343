package habits

import (
	"cmp"

	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/testcase"
)

// Proportions settle long before these limits, which keep learning to seconds.
const (
	maxCases = 2000
	// maxSteps is how much of one case is read.
	maxSteps = 5000
	// maxEdited and maxParsed bound the bytes that edits copy and the parser reads.
	maxEdited, maxParsed = 1 << 30, 16 << 20
)

type learner struct {
	parser   *syntax.Parser
	times    map[string]int
	next     map[string]map[string]int
	affinity map[string]map[string]int
	distance map[string]map[int]int
	edits    map[EditKind]int
	// Each case adds its share to these allowances, so late ones count too.
	mayEdit, mayParse int

	parsed string
	tree   *syntax.Tree
}

// Learn returns the habits in valid cases. Of very many it reads an even sample.
func Learn(cases []*testcase.Case, parser *syntax.Parser) *Habits {
	l := learner{
		parser: parser, times: map[string]int{}, next: map[string]map[string]int{}, affinity: map[string]map[string]int{},
		distance: map[string]map[int]int{}, edits: map[EditKind]int{},
	}
	n := min(len(cases), maxCases)
	for i := range n {
		l.mayEdit += maxEdited / n
		l.mayParse += maxParsed / n
		l.learn(cases[i*len(cases)/n])
	}
	return &Habits{times: l.times, next: tallies(l.next), affinity: l.affinity, distance: tallies(l.distance), edits: newTally(l.edits)}
}

func (l *learner) learn(c *testcase.Case) {
	state, typist := c.StateAt(0), typist{seen: map[version]bool{}}
	previous, starting := "", true
	for _, step := range c.Steps[:min(len(c.Steps), maxSteps)] {
		if l.mayEdit <= 0 {
			return
		}
		// The first opens only restore the editor's state.
		if starting = starting && step.Op == testcase.OpOpen; !starting && previous != "" {
			count(l.next, previous, operation(step))
		}
		previous = operation(step)
		l.times[previous]++
		before := state.Open[step.Path].Text
		if state.Apply(&step) != nil {
			return
		}
		switch step.Op {
		case testcase.OpEdit:
			l.mayEdit -= len(before) * len(step.Edits)
			if kind, fresh := typist.edit(step, before, state.Open[step.Path].Text); fresh {
				l.edits[kind]++
			}
		case testcase.OpRequest:
			l.request(step, state, typist.cursor)
		}
	}
}

func operation(step testcase.Step) string {
	if step.Op == testcase.OpRequest {
		return step.Method
	}
	return string(step.Op)
}

func (l *learner) request(step testcase.Step, state *testcase.State, cursor testcase.Place) {
	place, ok := aim(step.Params)
	if !ok {
		return
	}
	if place.Path == cursor.Path {
		count(l.distance, step.Method, place.Offset-cursor.Offset)
	}
	content, _ := state.Text(place.Path)
	if l.tree == nil || l.parsed != content {
		if l.mayParse <= 0 {
			return
		}
		l.mayParse -= len(content)
		lang := cmp.Or(syntax.ByID(state.Open[place.Path].Language), syntax.ByPath(place.Path))
		l.parsed, l.tree = content, l.parser.Parse(lang, content)
	}
	count(l.affinity, step.Method, l.tree.SignatureName(l.tree.At(place.Offset), 1))
}

// aim returns the valid place that a request is about: its position, or the
// start of its range.
func aim(params any) (testcase.Place, bool) {
	object, _ := params.(map[string]any)
	at := object["position"]
	if span, ok := object["range"].(map[string]any); ok && at == nil {
		at = span["start"]
	}
	place, ok := at.(testcase.Place)
	return place, ok && place.Fault == ""
}

func count[T comparable](counts map[string]map[T]int, key string, value T) {
	if counts[key] == nil {
		counts[key] = map[T]int{}
	}
	counts[key][value]++
}

func tallies[T cmp.Ordered](counts map[string]map[T]int) map[string]tally[T] {
	out := make(map[string]tally[T], len(counts))
	for key, c := range counts {
		out[key] = newTally(c)
	}
	return out
}
