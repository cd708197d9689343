package mutate

import (
	"fmt"
	"math"
	"strings"

	"github.com/lspproxy/lspproxy/fuzzcore/internal/stage2"
)

// A Strategy is a choice of seeds, mutators and process reuse.
type Strategy struct {
	Name string
	// FreshProcess gives every case a process of its own.
	FreshProcess bool
	// Unguided mutates only its seeds, and credits no coverage. What reaches new code
	// is still saved, so that it can be measured.
	Unguided bool

	// generate makes a seed. Without it the user's inputs are the seeds, and
	// programs are generated only if there are none.
	generate  func(*Mutator) *Mutant
	style     stage2.Style
	scenarios []scenario
	changes   func(Mix) []change
	adaptive  bool // mutators are drawn by their yield
	tokens    bool // grammars are not used
}

// UsesInputs reports whether recordings and source files are seeds, and not only
// a source of fragments.
func (s Strategy) UsesInputs() bool { return s.generate == nil }

// Adapts reports whether the strategy may steer and check its coverage. The
// baselines share the schedule and the fragments, but not these.
func (s Strategy) Adapts() bool { return s.style == stage2.Living }

// Batch is how many mutants share the parse of their parent. Beside a fresh process
// for each, that parse costs nothing, and more parents get a turn.
func (s Strategy) Batch() int {
	if s.FreshProcess {
		return 8
	}
	return 16
}

func strategies() []Strategy {
	onePass := []scenario{{name: "two stages", share: 1, play: twoStages}}
	return []Strategy{
		{Name: "full", style: stage2.Living, scenarios: livingScenarios(), changes: allChanges, adaptive: true},
		{Name: "text", style: stage2.Living, scenarios: textScenarios(), changes: textChanges, tokens: true},
		{Name: "lspfuzz", FreshProcess: true, generate: generatedProgram, style: stage2.Paper, scenarios: onePass, changes: paperChanges},
		{Name: "nc", FreshProcess: true, generate: generatedProgram, style: stage2.Blind, scenarios: onePass, changes: paperChanges},
		{Name: "2d", FreshProcess: true, generate: generatedProgram, style: stage2.Blind, scenarios: onePass, changes: havocChanges},
		{Name: "gram", FreshProcess: true, generate: generatedMessages, scenarios: []scenario{{name: "message grammar", share: 1, play: mutateMessages}}},
		{Name: "bin", FreshProcess: true, generate: generatedStream, scenarios: []scenario{{name: "byte havoc", share: 1, play: mutateStream}}},
		{Name: "unguided", Unguided: true, style: stage2.Living, scenarios: livingScenarios(), changes: allChanges, adaptive: true},
		{Name: "lspfuzz-seeded", FreshProcess: true, style: stage2.Paper, scenarios: onePass, changes: paperChanges},
	}
}

// strategyNames lists the strategies, the default first.
func strategyNames() []string {
	var names []string
	for _, s := range strategies() {
		names = append(names, s.Name)
	}
	return names
}

// StrategyNamed returns a strategy. The empty name is the default.
func StrategyNamed(name string) (Strategy, error) {
	for _, s := range strategies() {
		if s.Name == name || name == "" {
			return s, nil
		}
	}
	return Strategy{}, fmt.Errorf("there is no strategy %q: choose one of %s", name, strings.Join(strategyNames(), ", "))
}

// A Mix is the probabilities of the three grammar-free mutators. The zero value
// is a third each.
type Mix struct{ Havoc, Operators, Splice float64 }

// Check returns the mix with its default applied, if it is one of probabilities.
func (m Mix) Check() (Mix, error) {
	if m == (Mix{}) {
		return Mix{1.0 / 3, 1.0 / 3, 1.0 / 3}, nil
	}
	const slack = 0.011 // lets thirds be written as 0.33
	if sum := m.Havoc + m.Operators + m.Splice; !(min(m.Havoc, m.Operators, m.Splice) >= 0 && math.Abs(sum-1) <= slack) {
		return m, fmt.Errorf("the probabilities of havoc (%.3g), operators (%.3g) and splice (%.3g) must not be negative and must sum to 1",
			m.Havoc, m.Operators, m.Splice)
	}
	return m, nil
}
