// Package habits learns from cases how people use an editor: which operation
// follows which, at what syntax and how far from the last edit they ask, and
// which kinds of edit they make.
//
// An operation is a request's method, or any other step's op. Draws are safe for
// concurrent use, also while habits are added, and the same cases and random source
// always give the same ones.
package habits

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
)

// Habits are what [Learn] found. The zero value knows nothing.
type Habits struct {
	mu       sync.RWMutex
	times    map[string]int
	next     map[string]tally[string]
	affinity map[string]map[string]int // by method, then by signature
	distance map[string]tally[int]
	edits    tally[EditKind]
}

// Next draws the operation that follows previous, if people did anything after it.
func (h *Habits) Next(r *rand.Rand, previous string) (string, bool) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.next[previous].draw(r)
}

// Affinity returns how often people asked method at a node with the given
// Tree.SignatureName(node, 1).
func (h *Habits) Affinity(method, signatureName string) int {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.affinity[method][signatureName]
}

// Distance draws how many bytes after the end of the last edit method is asked.
// A negative distance is before it.
func (h *Habits) Distance(r *rand.Rand, method string) (bytes int, ok bool) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.distance[method].draw(r)
}

// EditKind draws a way to edit, if any edit was seen.
func (h *Habits) EditKind(r *rand.Rand) (EditKind, bool) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.edits.draw(r)
}

// A tally is a distribution of values.
type tally[T cmp.Ordered] struct {
	values []T   // ascending
	upTo   []int // the number of observations up to and including each value
}

func newTally[T cmp.Ordered](counts map[T]int) tally[T] {
	t := tally[T]{values: slices.Sorted(maps.Keys(counts))}
	for _, v := range t.values {
		t.upTo = append(t.upTo, t.total()+counts[v])
	}
	return t
}

func (t tally[T]) total() int {
	if len(t.upTo) == 0 {
		return 0
	}
	return t.upTo[len(t.upTo)-1]
}

// at returns observation n in ascending order, counting from zero.
func (t tally[T]) at(n int) T {
	i, _ := slices.BinarySearch(t.upTo, n+1)
	return t.values[i]
}

func (t tally[T]) draw(r *rand.Rand) (v T, ok bool) {
	if t.total() == 0 {
		return v, false
	}
	return t.at(r.IntN(t.total())), true
}

func (t tally[T]) counts() map[T]int {
	counts, before := map[T]int{}, 0
	for i, v := range t.values {
		counts[v], before = t.upTo[i]-before, t.upTo[i]
	}
	return counts
}
