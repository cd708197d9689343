package habits

import "cmp"

// Add counts what more has found as well.
func (h *Habits) Add(more *Habits) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.times, h.edits = sum(h.times, more.times), h.edits.plus(more.edits)
	h.next, h.distance = merged(h.next, more.next, tally[string].plus), merged(h.distance, more.distance, tally[int].plus)
	h.affinity = merged(h.affinity, more.affinity, sum)
}

func (t tally[T]) plus(more tally[T]) tally[T] { return newTally(sum(t.counts(), more.counts())) }

func sum[K cmp.Ordered](into, more map[K]int) map[K]int {
	return merged(into, more, func(a, b int) int { return a + b })
}

func merged[K comparable, V any](into, more map[K]V, plus func(V, V) V) map[K]V {
	if into == nil {
		into = map[K]V{}
	}
	for key, value := range more {
		into[key] = plus(into[key], value)
	}
	return into
}
