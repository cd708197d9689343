package text

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestPositionsInEachEncoding(t *testing.T) {
	const s = "a\r\né😀x\rlast\n"
	x := strings.Index(s, "x")
	for enc, character := range map[Encoding]int{UTF8: 6, UTF16: 3, UTF32: 2, "": 3} {
		m := NewMapper(s, enc)
		if got, want := m.OffsetPosition(x), (Position{1, character}); got != want {
			t.Errorf("%q: x is at %v, want %v", enc, got, want)
		}
		if m.Lines() != 4 || m.Line(0) != "a" || m.Line(2) != "last" || m.Line(3) != "" {
			t.Errorf("%q: wrong lines", enc)
		}
	}
}

func TestInvalidPositionsAreClamped(t *testing.T) {
	m := NewMapper("😀b\r\nc", UTF16)
	for p, want := range map[Position]int{{0, 1}: 0, {0, 99}: 5, {9, 0}: 8, {-1, 0}: 0, {1, -4}: 7} {
		if got, exact := m.PositionOffset(p); got != want || exact {
			t.Errorf("%v gives offset %d (exact: %v), want %d and not exact", p, got, exact, want)
		}
	}
	if got := m.OffsetPosition(6); got != (Position{0, 3}) {
		t.Errorf("the middle of a CRLF is at %v, want the line's end", got)
	}
}

func randomText(r *rand.Rand) string {
	pieces := []string{"a", "b", "é", "è", "😀", "😁", "\n", "\r\n", "\r"}
	var b strings.Builder
	for range r.IntN(10) {
		b.WriteString(pieces[r.IntN(len(pieces))])
	}
	return b.String()
}

func TestEditsSurviveTheWire(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		before, after := randomText(r), randomText(r)
		e := Diff(before, after)
		if !e.Fits(before) || e.Apply(before) != after || Invert(e, before).Apply(after) != before {
			t.Fatalf("Diff(%q, %q) = %+v", before, after, e)
		}
		for _, enc := range []Encoding{UTF8, UTF16, UTF32} {
			m, wide := NewMapper(before, enc), Widen(e, before)
			if got := m.RangeEdit(m.OffsetsRange(wide.Start, wide.End), wide.Text).Apply(before); got != after {
				t.Fatalf("%s: %q became %q, want %q", enc, before, got, after)
			}
		}
	}
}
