package textual

import (
	"math/rand/v2"
	"slices"

	"github.com/lspproxy/lspproxy/internal/text"
)

const (
	// havocWindow keeps a stack of changes within a few lines, so that they
	// act on each other and the rest of the program still parses.
	havocWindow = 256
	// havocPowers gives stacks of 1, 2, 4 or 8 changes. Text bears fewer than
	// binary data does.
	havocPowers = 4
	// maxStep is the most that AFL adds to a value or takes from it.
	maxStep = 35
)

// Havoc makes a stack of AFL's blind changes, to characters instead of bytes.
func Havoc(r *rand.Rand, s string, from int) (text.Edit, bool) {
	return attempt(r, s, from, func(r *rand.Rand, tail string) text.Edit {
		start, end := window(r, tail)
		donorStart, donorEnd := window(r, s)
		chars, donor := []rune(tail[start:end]), []rune(s[donorStart:donorEnd])
		for range 1 << r.IntN(havocPowers) {
			if len(chars) == 0 {
				chars = insertCharacter(r, chars, donor)
			} else {
				chars = pick(r, characterTweaks)(r, chars, donor)
			}
		}
		// The conversion turns what is no longer a character into U+FFFD.
		return text.Edit{Start: start, End: end, Text: string(chars)}
	})
}

func window(r *rand.Rand, s string) (start, end int) {
	middle := anywhere(r, s)
	return text.Floor(s, middle-havocWindow/2), text.Floor(s, middle+havocWindow/2)
}

// A tweak changes data, which is not empty, and returns it. It can copy from
// donor, which can be empty.
type tweak[T byte | rune] func(r *rand.Rand, data, donor []T) []T

// Deletion is listed twice, as in AFL, to offset the ways of growing.
var characterTweaks = []tweak[rune]{
	set(func(r *rand.Rand, c rune) rune { return c ^ 1<<r.IntN(7) }), // ASCII stays ASCII
	set(func(r *rand.Rand, c rune) rune { return max(0, c+rune(step(r))) }),
	set(func(r *rand.Rand, _ rune) rune { return character(r) }),
	insertCharacter, insertNumber,
	deleteBlock[rune], deleteBlock[rune], cloneBlock[rune], overwriteBlock[rune], swapPair[rune],
	insertDonor[rune], overwriteDonor[rune], insertRun(character), overwriteRun(character),
}

// character returns any ASCII character, or as often one that lexers care about.
func character(r *rand.Rand) rune {
	const special = "()[]{}<>\"'`\\/*#@$.,;:=&|!?-_0 \t\r\n\x00"
	if r.IntN(2) == 0 {
		return rune(special[r.IntN(len(special))])
	}
	return r.Int32N(0x80)
}

func insertCharacter(r *rand.Rand, data, _ []rune) []rune { return insert(r, data, character(r)) }

var boundaryNumbers = []string{
	"0", "-1", "127", "128", "255", "256", "32767", "65535", "65536", "2147483647", "-2147483648", "4294967296",
	"9223372036854775807", "18446744073709551616", "0x", "1e999",
}

func insertNumber(r *rand.Rand, data, _ []rune) []rune {
	return insert(r, data, []rune(pick(r, boundaryNumbers))...)
}

func step(r *rand.Rand) int { return (1 + r.IntN(maxStep)) * (1 - 2*r.IntN(2)) }

// set replaces one element.
func set[T byte | rune](value func(r *rand.Rand, old T) T) tweak[T] {
	return func(r *rand.Rand, data, _ []T) []T {
		i := r.IntN(len(data))
		data[i] = value(r, data[i])
		return data
	}
}

// blockLimits are AFL's small, medium and large blocks, and a token's length.
var blockLimits = []int{4, 4, 32, 32, 32, 32, 128, 1500}

// block returns a random range in n elements, empty only if n is 0.
func block(r *rand.Rand, n int) (start, end int) {
	size := min(n, 1+r.IntN(max(1, min(n, pick(r, blockLimits)))))
	start = r.IntN(n - size + 1)
	return start, start + size
}

func insert[T any](r *rand.Rand, data []T, values ...T) []T {
	return slices.Insert(data, r.IntN(len(data)+1), values...)
}

func deleteBlock[T any](r *rand.Rand, data, _ []T) []T {
	start, end := block(r, len(data))
	return slices.Delete(data, start, end)
}

func insertDonor[T any](r *rand.Rand, data, donor []T) []T {
	start, end := block(r, len(donor))
	return insert(r, data, donor[start:end]...)
}

func overwriteDonor[T any](r *rand.Rand, data, donor []T) []T {
	start, end := block(r, len(donor))
	copy(data[r.IntN(len(data)):], donor[start:end])
	return data
}

func cloneBlock[T any](r *rand.Rand, data, _ []T) []T     { return insertDonor(r, data, data) }
func overwriteBlock[T any](r *rand.Rand, data, _ []T) []T { return overwriteDonor(r, data, data) }

func swapPair[T any](r *rand.Rand, data, _ []T) []T {
	i, j := r.IntN(len(data)), r.IntN(len(data))
	data[i], data[j] = data[j], data[i]
	return data
}

// constantRun returns one value many times: a new one, or one from data.
func constantRun[T any](r *rand.Rand, data []T, fresh func(*rand.Rand) T) []T {
	value := pick(r, data)
	if r.IntN(2) == 0 {
		value = fresh(r)
	}
	start, end := block(r, len(data))
	return slices.Repeat([]T{value}, end-start)
}

func insertRun[T byte | rune](fresh func(*rand.Rand) T) tweak[T] {
	return func(r *rand.Rand, data, _ []T) []T { return insert(r, data, constantRun(r, data, fresh)...) }
}

func overwriteRun[T byte | rune](fresh func(*rand.Rand) T) tweak[T] {
	return func(r *rand.Rand, data, _ []T) []T {
		copy(data[r.IntN(len(data)):], constantRun(r, data, fresh))
		return data
	}
}
