package mutate

import (
	"sync"

	"github.com/lspproxy/lspproxy/internal/syntax"
)

// turns counts the plays of each scenario in each language.
type turns struct {
	mu     sync.Mutex
	played map[turnKey]int
}

type turnKey struct {
	lang     *syntax.Language
	scenario int
}

// add returns the count as it was before.
func (t *turns) add(lang *syntax.Language, scenario, n int) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.played == nil {
		t.played = map[turnKey]int{}
	}
	key := turnKey{lang, scenario}
	t.played[key] += n
	return t.played[key] - n
}

// due now and then returns a scenario whose first round is not over in a parent's
// language, and otherwise -1.
func (m *Mutator) due(p *Parent) int {
	const oneIn = 8 // spreads a round over several parents
	if !m.Strategy.adaptive || p.StayNear || m.r.IntN(oneIn) > 0 {
		return -1
	}
	for i, s := range m.Strategy.scenarios {
		if s.round != nil && m.turns.add(p.source.Lang, i, 0) < s.round(m, p.source.Lang) {
			return i
		}
	}
	return -1
}
