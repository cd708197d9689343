// Package choose makes the random choices that all of the fuzzer shares.
package choose

import "math/rand/v2"

// One returns a uniformly chosen item. There must be one.
func One[T any](r *rand.Rand, items []T) T { return items[r.IntN(len(items))] }

// Chance is true with probability p.
func Chance(r *rand.Rand, p float64) bool { return r.Float64() < p }

// Weighted returns an index below n with probability in proportion to its
// weight, or -1 if all weights are zero.
func Weighted(r *rand.Rand, n int, weight func(i int) float64) int {
	var small [96]float64
	sums, total := small[:0], 0.0
	for i := range n {
		total += weight(i)
		sums = append(sums, total)
	}
	x := r.Float64() * total
	for i, sum := range sums {
		if x < sum {
			return i
		}
	}
	return -1
}
