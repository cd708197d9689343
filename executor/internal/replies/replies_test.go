package replies

import (
	"fmt"
	"slices"
	"testing"

	"github.com/lspproxy/lspproxy/executor/internal/feature"
	"github.com/lspproxy/lspproxy/internal/frame"
)

func news(s *Source, result string) []feature.Feature {
	p := &Probe{source: s}
	p.Observe("method", frame.Message{ID: []byte("1"), Result: []byte(result)})
	return p.Collect()
}

func TestWhatIsANewShape(t *testing.T) {
	for _, test := range []struct {
		first, second string
		novel         bool
	}{
		{`{"label": "a", "line": 1}`, `{"label": "b", "line": 2}`, false},
		{`{"kind": 1}`, `{"kind": 2}`, true},
		{`{"label": "a"}`, `{"label": null}`, true},
		{`[1, 2]`, `[1, 2, 3]`, false},
		{`[1]`, `[1, 2, 3]`, true},
		{`{"file:///a": []}`, `{"file:///b": []}`, false},
		{`{"message": "unknown name 'a'"}`, `{"message": "unknown name 'b'"}`, false},
		{`{"message": "unknown name 'a'"}`, `{"message": "unused name 'a'"}`, true},
	} {
		s := New()
		news(s, test.first)
		if got := news(s, test.second); len(got) > 0 != test.novel {
			t.Errorf("%s after %s gave %x", test.second, test.first, got)
		}
	}
}

func TestEchoesOfTheInputRunOut(t *testing.T) {
	for format, want := range map[string]int{`{"code": %d}`: maxVariants, `{"id%d": true}`: maxMembers + 1} {
		s := New()
		for i := range 2 * maxVariants {
			news(s, fmt.Sprintf(format, i))
		}
		if s.Total() != want {
			t.Errorf("%s gave %d features, want %d", format, s.Total(), want)
		}
	}
}

func TestConfirmingCostsNothing(t *testing.T) {
	s := New()
	first := news(s, `{"kind": 1}`)
	for range maxVariants {
		s.Forget([]feature.Feature{first[0], 0})
		if again := news(s, `{"kind": 1}`); !slices.Equal(again, first) {
			t.Fatalf("after Forget: %x, want %x", again, first)
		}
	}
	if other := news(s, `{"kind": 2}`); len(other) != 1 || s.Total() != 2 {
		t.Errorf("another shape gave %x, and a total of %d", other, s.Total())
	}
}
