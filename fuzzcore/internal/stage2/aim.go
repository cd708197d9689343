package stage2

import (
	"math"
	"math/rand/v2"
	"strings"
	"unicode/utf8"

	"github.com/lspproxy/lspproxy/fuzzcore/internal/choose"
	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/testcase"
)

const (
	// Servers reject most invalid places at once, so they are kept rare.
	invalidRate = 0.015
	// contenders is how many nodes compete to be the least tried.
	contenders = 3
)

// A target is where one operation points: a cursor, and a selection.
type target struct {
	at, start, end int
	signature      uint64
	fault          testcase.Fault
}

// A finder proposes a node, or reports false if the scene has none of its kind.
type finder struct {
	paper, living float64 // its weight in each style
	find          func(*Dispatcher, *rand.Rand, *Scene, *method) (int, bool)
}

var finders = []finder{
	{paper: 2, living: 5, find: func(_ *Dispatcher, r *rand.Rand, s *Scene, _ *method) (int, bool) {
		return s.anyCategory(r), true
	}},
	{paper: 1, living: 1, find: atSymbol},
	{paper: 1, living: 1, find: aroundDiagnostic},
	{living: 8, find: nearChange},
	{living: 4, find: ownerOfChange},
	{living: 2, find: func(d *Dispatcher, r *rand.Rand, s *Scene, m *method) (int, bool) {
		i, ok := nearChange(d, r, s, m)
		return s.namesake(r, s.identifierFrom(i)), ok
	}},
	{living: 1, find: atHabitualDistance},
	{living: 1, find: atHabitualSyntax},
}

func atSymbol(_ *Dispatcher, r *rand.Rand, s *Scene, _ *method) (int, bool) {
	offset, ok := s.observed(r, testcase.Symbol)
	return s.Tree.At(offset), ok
}

func aroundDiagnostic(_ *Dispatcher, r *rand.Rand, s *Scene, _ *method) (int, bool) {
	offset, ok := s.observed(r, testcase.Diagnostic)
	return s.within(r, s.ancestor(s.Tree.At(offset), 1+r.IntN(2))), ok
}

func nearChange(_ *Dispatcher, r *rand.Rand, s *Scene, _ *method) (int, bool) {
	if len(s.Changed) == 0 {
		return 0, false
	}
	span := choose.One(r, s.Changed)
	i := s.Tree.At(span[0] + r.IntN(span[1]-span[0]+1))
	if i == 0 {
		i = s.Tree.At(max(0, span[0]-1))
	}
	return s.within(r, s.ancestor(i, r.IntN(4))), true
}

// ownerOfChange finds the name of what holds a change: the call, the variable or the
// function. A server that describes it walks the changed code.
func ownerOfChange(d *Dispatcher, r *rand.Rand, s *Scene, m *method) (int, bool) {
	i, ok := nearChange(d, r, s, m)
	owner := s.identifierFrom(i)
	for wanted := 1 + r.IntN(3); wanted > 0 && s.Tree.Nodes[i].Parent > 0; {
		i = s.Tree.Nodes[i].Parent
		if name := s.identifierFrom(i); name != owner && s.Tree.IsIdentifier(name) {
			owner, wanted = name, wanted-1
		}
	}
	return owner, ok
}

func atHabitualDistance(d *Dispatcher, r *rand.Rand, s *Scene, m *method) (int, bool) {
	distance, ok := d.habits.Distance(r, m.Name)
	if !ok || len(s.Changed) == 0 {
		return 0, false
	}
	return s.Tree.At(text.Floor(s.Text, s.Changed[0][1]+distance)), true
}

func atHabitualSyntax(d *Dispatcher, r *rand.Rand, s *Scene, m *method) (int, bool) {
	var nodes [6]int
	for i := range nodes {
		nodes[i] = s.anyCategory(r)
	}
	i := choose.Weighted(r, len(nodes), func(i int) float64 {
		return float64(d.habits.Affinity(m.Name, s.Tree.SignatureName(nodes[i], 1)))
	})
	return nodes[max(i, 0)], i >= 0
}

func (d *Dispatcher) find(r *rand.Rand, s *Scene, m *method) int {
	f := finders[choose.Weighted(r, len(finders), func(i int) float64 {
		if d.style == Paper {
			return finders[i].paper
		}
		return finders[i].living
	})]
	if i, ok := f.find(d, r, s, m); ok {
		return i
	}
	return s.anyCategory(r)
}

// aim chooses the target of one operation.
func (d *Dispatcher) aim(r *rand.Rand, s *Scene, m *method) target {
	switch {
	case d.style == Blind:
		return target{}
	case d.style == Paper:
		return s.target(r, d.find(r, s, m))
	case !m.placed && !m.whole:
		return target{end: len(s.Text)}
	}
	if i, ok := d.fruitfulNode(r, s, m); ok {
		return s.target(r, i)
	}
	// Most methods answer only at a name, but the others' faults lie elsewhere.
	wantName := choose.Chance(r, 0.4)
	var nodes [contenders]int
	for i := range nodes {
		if nodes[i] = d.find(r, s, m); wantName {
			nodes[i] = s.identifierFrom(nodes[i])
		}
	}
	t := s.target(r, d.leastTried(s, m, nodes[:]))
	s.vary(r, &t)
	return t
}

// fruitfulNode picks syntax at which a method has answered before. The less
// often a method answers, the more often it gets this help.
func (d *Dispatcher) fruitfulNode(r *rand.Rand, s *Scene, m *method) (int, bool) {
	s.group(0)
	d.mu.Lock()
	defer d.mu.Unlock()
	misses := 1 - float64(m.stats.Useful)/float64(1+m.stats.Sent+m.stats.Skipped)
	if !choose.Chance(r, 0.6*misses*misses) {
		return 0, false
	}
	known := choose.One(r, []*method{m, m.source}).fruitful
	for range len(s.signatures) {
		if signature := choose.One(r, s.signatures); known[signature] {
			return choose.One(r, s.groups[signature]), true
		}
	}
	return 0, false
}

func (d *Dispatcher) leastTried(s *Scene, m *method, nodes []int) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	const maxPairs = 1 << 19 // about 20 MB; past it the counts start afresh
	if len(d.tried) > maxPairs {
		clear(d.tried)
	}
	best, bestPair, fewest := 0, Pair{}, math.MaxInt
	for _, i := range nodes {
		pair := Pair{m, s.Tree.Signature(i, signatureLevel)}
		if d.tried[pair] < fewest {
			best, bestPair, fewest = i, pair, d.tried[pair]
		}
	}
	d.tried[bestPair]++
	return best
}

// target selects node i, with the cursor mostly at its start.
func (s *Scene) target(r *rand.Rand, i int) target {
	node := s.Tree.Nodes[i]
	t := target{at: node.Start, start: node.Start, end: node.End, signature: s.Tree.Signature(i, signatureLevel)}
	switch r.IntN(5) {
	case 0:
		t.at = node.End
	case 1:
		t.at = text.Floor(s.Text, node.Start+r.IntN(node.End-node.Start+1))
	}
	return t
}

// vary selects as people do: nothing, a larger construct, or several of them.
func (s *Scene) vary(r *rand.Rand, t *target) {
	switch r.IntN(6) {
	case 0, 1:
		t.start, t.end = t.at, t.at
	case 2:
		i := s.ancestor(s.Tree.At(t.start), 1+r.IntN(5))
		t.start, t.end = s.Tree.Nodes[i].Start, s.Tree.Nodes[i].End
		for next := s.Tree.After(i); next < len(s.Tree.Nodes) && choose.Chance(r, 0.4); next = s.Tree.After(next) {
			t.end = max(t.end, s.Tree.Nodes[next].End)
		}
	}
	if !choose.Chance(r, invalidRate) {
		return
	}
	t.fault = choose.One(r, []testcase.Fault{testcase.PastLine, testcase.PastEnd, testcase.InsideChar, testcase.Inverted})
	if t.fault == testcase.InsideChar {
		t.fault = testcase.PastLine
		if i := strings.IndexFunc(s.Text, func(c rune) bool { return utf8.RuneLen(c) == utf8.UTFMax }); i >= 0 {
			t.at, t.start, t.end, t.fault = i, min(t.start, i), i, testcase.InsideChar
		}
	}
}
