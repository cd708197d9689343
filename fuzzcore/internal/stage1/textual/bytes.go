package textual

import (
	"math"
	"math/rand/v2"
	"slices"
)

const (
	// maxBytes is AFL++'s largest input.
	maxBytes = 1 << 20
	// bytePowers gives AFL++'s stacks of 2, 4, 8 or 16 changes.
	bytePowers = 4
	// spliceOdds is roughly the share of AFL++'s runs that start from a splice.
	spliceOdds = 4
)

// HavocBytes returns a changed copy of data, of at most 1 MiB, as AFL++'s havoc
// and splice stages make one. It takes parts from other, which can be empty.
func HavocBytes(r *rand.Rand, data, other []byte) []byte {
	data = slices.Clone(data)
	if r.IntN(spliceOdds) == 0 {
		data = crossOver(r, data, other)
	}
	for range 2 << r.IntN(bytePowers) {
		if len(data) == 0 {
			data = append(data, randomByte(r))
		} else {
			data = pick(r, byteTweaks)(r, data, other)
		}
	}
	return data[:min(len(data), maxBytes)]
}

// crossOver joins the head of data to the tail of other, between their first
// and last difference so that the result is neither.
func crossOver(r *rand.Rand, data, other []byte) []byte {
	first, last := -1, -1
	for i := range min(len(data), len(other)) {
		if data[i] != other[i] {
			if last = i; first < 0 {
				first = i
			}
		}
	}
	if first == last {
		return data
	}
	cut := first + 1 + r.IntN(last-first)
	return append(data[:cut], other[cut:]...)
}

var byteTweaks = []tweak[byte]{
	set(func(r *rand.Rand, b byte) byte { return b ^ 1<<r.IntN(8) }),
	set(func(r *rand.Rand, b byte) byte { return b ^ byte(1+r.IntN(255)) }),
	set(func(r *rand.Rand, b byte) byte { return b + byte(1-2*r.IntN(2)) }),
	set(func(_ *rand.Rand, b byte) byte { return ^b }),
	word(1, interesting(9)), word(2, interesting(19)), word(4, interesting(len(interestingValues))),
	word(1, arithmetic), word(2, arithmetic), word(4, arithmetic),
	deleteBlock[byte], deleteBlock[byte], cloneBlock[byte], overwriteBlock[byte], swapPair[byte],
	insertDonor[byte], overwriteDonor[byte], insertRun(randomByte), overwriteRun(randomByte),
}

// interestingValues are AFL's: nine fit a byte, and ten more fit two.
var interestingValues = []int32{
	-128, -1, 0, 1, 16, 32, 64, 100, 127,
	-32768, -129, 128, 255, 256, 512, 1000, 1024, 4096, 32767,
	math.MinInt32, -100663046, -32769, 32768, 65535, 65536, 100663045, math.MaxInt32,
}

func interesting(n int) func(*rand.Rand, uint32) uint32 {
	return func(r *rand.Rand, _ uint32) uint32 { return uint32(pick(r, interestingValues[:n])) }
}

func arithmetic(r *rand.Rand, old uint32) uint32 { return old + uint32(step(r)) }

func randomByte(r *rand.Rand) byte { return byte(r.Uint32()) }

// word changes an integer of size bytes, in either byte order.
func word(size int, value func(r *rand.Rand, old uint32) uint32) tweak[byte] {
	return func(r *rand.Rand, data, _ []byte) []byte {
		if len(data) < size {
			return data
		}
		field := data[r.IntN(len(data)-size+1):][:size]
		if r.IntN(2) == 0 {
			slices.Reverse(field)
			defer slices.Reverse(field)
		}
		var n uint32
		for i, b := range field {
			n |= uint32(b) << (8 * i)
		}
		n = value(r, n)
		for i := range field {
			field[i] = byte(n >> (8 * i))
		}
		return data
	}
}
