// Package mutate makes new cases from old ones. A scenario asks Stage I for
// changes to the code, delivers them as an editor would, and has Stage II aim
// operations at the result. Every mutant of a valid case is valid.
package mutate

import (
	"math/rand/v2"
	"sync"
	"time"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/fuzzcore/internal/stage1"
	"github.com/lspproxy/lspproxy/fuzzcore/internal/stage1/textual"
	"github.com/lspproxy/lspproxy/fuzzcore/internal/stage2"
	"github.com/lspproxy/lspproxy/internal/habits"
	"github.com/lspproxy/lspproxy/internal/preset"
	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/testcase"
)

// Config is what an engine works with.
type Config struct {
	Strategy Strategy
	Mix      Mix
	// FragmentRate is the chance that a new node comes from real code.
	FragmentRate float64
	// Language is that of generated seeds. It may be nil if none are needed.
	Language *syntax.Language
	Preset   preset.Preset
	Habits   *habits.Habits
}

// An Engine holds what a campaign's mutators share. It is safe for concurrent use.
type Engine struct {
	Config
	pool       *stage1.Pool
	splicer    *textual.Splicer
	dispatcher *stage2.Dispatcher
	changes    []change
	// phrasebooks holds a function that reads each language's, once.
	phrasebooks sync.Map
	turns       turns

	scenarioLedger, changeLedger ledger
}

// NewEngine returns an engine with no fragments yet.
func NewEngine(config Config) *Engine {
	s := config.Strategy
	e := &Engine{Config: config, pool: stage1.NewPool(), splicer: textual.NewSplicer()}
	var extensions map[string]string
	if s.style == stage2.Living {
		extensions = config.Preset.Extensions
	}
	e.dispatcher = stage2.NewDispatcher(s.style, config.Habits, extensions)
	e.scenarioLedger.adaptive, e.changeLedger.adaptive = s.adaptive, s.adaptive
	for _, sc := range s.scenarios {
		e.scenarioLedger.open(sc.name, "scenario", sc.share, sc.slowness(s.FreshProcess))
	}
	if s.changes != nil {
		e.changes = s.changes(config.Mix)
	}
	for _, c := range e.changes {
		e.changeLedger.open(c.name, "change", c.share, 1)
	}
	return e
}

// AddFragments mines a program for ingredients, and with the first of its language,
// that language's idioms.
func (e *Engine) AddFragments(lang *syntax.Language, text string, parser *syntax.Parser) {
	e.phrasebook(lang, parser)
	e.mine(lang, text, parser)
}

func (e *Engine) mine(lang *syntax.Language, text string, parser *syntax.Parser) *syntax.Tree {
	tree := parser.Parse(lang, text)
	e.pool.Add(lang, text, tree)
	e.splicer.Add(text[tree.HeaderEnd():])
	return tree
}

// A Mutant is a new case, and who made it.
type Mutant struct {
	Case *testcase.Case
	// Text is the last text of the document that was changed.
	Text string

	scenario, changes []int
	pairs             map[int]stage2.Pair
}

// Learn credits a mutant's makers with its result, at the given cost.
func (e *Engine) Learn(m *Mutant, result *executor.Result, cost time.Duration) {
	e.dispatcher.Learn(m.Case, m.pairs, result)
	if len(m.scenario) == 0 {
		return
	}
	if e.Disturbs(m) {
		// Coming back costs as much again, and the change is to blame for neither.
		e.scenarioLedger.credit(m.scenario, len(result.Features), 2*cost)
		return
	}
	e.scenarioLedger.credit(m.scenario, len(result.Features), cost)
	e.changeLedger.credit(m.changes, len(result.Features), cost)
}

// Disturbs reports whether a mutant makes a reused server read more than its document again.
func (e *Engine) Disturbs(m *Mutant) bool {
	return !e.Strategy.FreshProcess && len(m.scenario) > 0 && e.Strategy.scenarios[m.scenario[0]].disturbs
}

// Declare takes note of what a server can do.
func (e *Engine) Declare(server *executor.ServerInfo) { e.dispatcher.Declare(server) }

// Stats returns what each mutator and each method has done.
func (e *Engine) Stats() ([]MutatorStats, []stage2.MethodStats) {
	return append(e.changeLedger.stats(), e.scenarioLedger.stats()...), e.dispatcher.Stats()
}

// Resume continues from saved statistics.
func (e *Engine) Resume(mutators []MutatorStats, methods []stage2.MethodStats) {
	e.changeLedger.resume(mutators)
	e.scenarioLedger.resume(mutators)
	e.dispatcher.Resume(methods)
}

// A Mutator is one worker's handle on an engine.
type Mutator struct {
	*Engine
	r      *rand.Rand
	parser *syntax.Parser
	// donor returns some other case of the corpus.
	donor func() *testcase.Case
}

// NewMutator returns a mutator that takes all its randomness from r.
func (e *Engine) NewMutator(r *rand.Rand, parser *syntax.Parser, donor func() *testcase.Case) *Mutator {
	e.phrasebook(e.Language, parser)
	return &Mutator{Engine: e, r: r, parser: parser, donor: donor}
}

// Seed generates a case from nothing.
func (m *Mutator) Seed() *Mutant {
	if m.Strategy.generate == nil {
		return generatedProgram(m)
	}
	return m.Strategy.generate(m)
}

// Mutate returns a new case made from a parent.
func (m *Mutator) Mutate(p *Parent) *Mutant {
	const tries = 20 // Scenarios decline where they do not apply.
	for range tries {
		i := m.due(p)
		if i < 0 {
			i = m.scenarioLedger.draw(m.r, func(i int) bool { return !p.StayNear || m.Strategy.scenarios[i].near })
		}
		d := m.newDraft(p)
		if m.Strategy.scenarios[i].round != nil {
			d.turn = m.turns.add(p.source.Lang, i, 1)
		}
		if m.Strategy.scenarios[i].play(d) && d.withinLimits() {
			d.scenario, d.Text = []int{i}, d.text
			return &d.Mutant
		}
	}
	return &m.newDraft(p).Mutant
}

func (m *Mutator) parse(lang *syntax.Language, text string) *syntax.Tree {
	if m.Strategy.tokens {
		return syntax.Tokenize(text)
	}
	return m.parser.Parse(lang, text)
}
