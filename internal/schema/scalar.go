package schema

import (
	"math"
	"math/rand/v2"
)

// A pool holds the values of one base type.
type pool struct{ ordinary, extreme []any }

// The URIs name no host and no real file, because servers act on them.
var uris = pool{
	ordinary: []any{"file:///nonexistent/a", "file:///nonexistent/b.txt", "untitled:Untitled-1"},
	extreme:  []any{"file:///nonexistent/%E4%B8%96%20x", "file:///nonexistent/a/../b/", "file:///c%3A/nonexistent", "unknown:x"},
}

// The protocol's integers have 32 bits, and its unsigned ones 31.
var pools = [...]struct {
	name string
	pool
}{
	{"string", pool{
		ordinary: []any{"a", "x", "i", "f", "T", "main", "value", "name", "newName", "_", "Foo", "foo_bar"},
		extreme: []any{"", " ", "\n", "\r\n", "\t", "\x00", "0", ".", "::", "*", "(", "\"", "\\", "%s", "${1:", "a b",
			"if", "é", "世界", "😀", "e\u0301", "\ufeff", longName},
	}},
	{"uinteger", pool{
		ordinary: []any{0, 1, 2, 3, 4, 5, 8, 10, 20, 80},
		extreme:  []any{127, 128, 255, 256, 4096, 32767, 32768, 65535, 65536, math.MaxInt32 - 1, math.MaxInt32},
	}},
	{"integer", pool{
		ordinary: []any{0, 1, 2, 3, 4, 5, 8, 10, 20, 80},
		extreme:  []any{-1, -2, -129, 255, 256, 65535, 65536, math.MinInt32, math.MaxInt32},
	}},
	{"decimal", pool{
		ordinary: []any{0.0, 0.1, 0.25, 0.5, 0.75, 1.0},
		extreme:  []any{-1.0, 1.5, 256.0, 1e18, math.MaxFloat64, -math.MaxFloat64, math.SmallestNonzeroFloat64},
	}},
	{"boolean", pool{ordinary: []any{false, true}, extreme: []any{false, true}}},
	{"DocumentUri", uris},
	{"URI", uris},
}

// longName is past the 255 bytes of a file name and of a one-byte length.
const (
	name64   = "abcdefghijklmnopqrstuvwxyz_ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"
	longName = name64 + name64 + name64 + name64 + name64
)

// scalar returns a value of the named base type. The type null has no pool.
func scalar(r *rand.Rand, base string) any {
	for i := range pools {
		p := &pools[i]
		if p.name != base {
			continue
		}
		if r.IntN(rarity) == 0 {
			return pick(r, p.extreme)
		}
		return pick(r, p.ordinary)
	}
	return nil
}
