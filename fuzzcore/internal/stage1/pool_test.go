package stage1

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/lspproxy/lspproxy/internal/syntax"
)

func TestPoolKeepsDistinctSoundFragments(t *testing.T) {
	pool := NewPool()
	const text = "f(a) f(a) [b"
	pool.Add(nil, text, syntax.Tokenize(text))
	if count(pool) != 4 { // f, a, b and (a)
		t.Errorf("Len = %d, want 4", count(pool))
	}
	if f, _ := pool.pick(newRand(), nil, "parentheses"); f.text != "(a)" {
		t.Errorf("picked %q", f.text)
	}
	if f, ok := pool.pick(newRand(), nil, "brackets"); ok {
		t.Errorf("kept the unclosed %q", f.text)
	}
	if f, ok := pool.pick(newRand(), syntax.ByName("go"), "parentheses"); ok {
		t.Errorf("%q crossed to another language", f.text)
	}
}

func TestPoolIsBoundedWhateverTheOrder(t *testing.T) {
	fill := func() string {
		pool := NewPool()
		var workers sync.WaitGroup
		for worker := range 4 {
			workers.Go(func() {
				r := newRand()
				for i := range 500 {
					text := fmt.Sprintf("name%d_%d", worker, i)
					pool.Add(nil, text, syntax.Tokenize(text))
					pool.pick(r, nil, pool.anyKind(r, nil))
				}
			})
		}
		workers.Wait()
		if count(pool) != maxPerKind {
			t.Errorf("Len = %d, want %d", count(pool), maxPerKind)
		}
		return fmt.Sprint(pool.kinds[nil][0].fragments)
	}
	if first, second := fill(), fill(); first != second {
		t.Error("two pools of the same texts differ")
	}
}

func TestExpansionDrawsOnThePoolAtItsRate(t *testing.T) {
	needGrammars(t)
	parser, lang := newParser(t), syntax.ByName("c")
	s := &Source{Lang: lang, Text: "int a;", Tree: parser.Parse(lang, "int a;"), Pool: NewPool()}
	const donor = "int pooled = 1;"
	s.Pool.Add(lang, donor, parser.Parse(lang, donor))
	for _, rate := range []float64{0, 0.2, 1} {
		s.FragmentRate = rate
		r, hits := newRand(), 0.0
		for range 1000 {
			if s.newNode(r, "declaration", nil, 0) == donor {
				hits++
			}
		}
		if hits/1000 < rate-0.04 || hits/1000 > rate+0.04 {
			t.Errorf("at rate %v, %v of 1000 came from the pool", rate, hits)
		}
	}
	r, all := newRand(), ""
	for range 20 {
		all += Generate(r, lang, s.Pool, 0.2)
	}
	if !strings.Contains(all, donor) {
		t.Error("generated programs never use the pool")
	}
}

func count(p *Pool) (fragments int) {
	for _, s := range p.shelves {
		fragments += len(s.hashes)
	}
	return fragments
}
