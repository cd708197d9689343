package mutate

import (
	"math/rand/v2"

	"github.com/lspproxy/lspproxy/fuzzcore/internal/choose"
	"github.com/lspproxy/lspproxy/fuzzcore/internal/stage1"
	"github.com/lspproxy/lspproxy/fuzzcore/internal/stage1/textual"
	"github.com/lspproxy/lspproxy/internal/text"
)

// A change is a Stage I mutator: it says what to change in the code.
type change struct {
	name  string
	share float64
	// grammar is set for those that need a real syntax tree.
	grammar bool
	propose func(*Engine, *rand.Rand, *stage1.Source) (text.Edit, bool)
}

func fromTree(mutators []stage1.Mutator, share float64) []change {
	var changes []change
	for _, m := range mutators {
		changes = append(changes, change{name: m.Name, share: share, grammar: true,
			propose: func(_ *Engine, r *rand.Rand, s *stage1.Source) (text.Edit, bool) { return m.Mutate(r, s) }})
	}
	return changes
}

func fromText(name string, share float64, mutate func(*rand.Rand, string, int) (text.Edit, bool)) change {
	return change{name: name, share: share,
		propose: func(_ *Engine, r *rand.Rand, s *stage1.Source) (text.Edit, bool) {
			return mutate(r, s.Text[:s.End()], s.From)
		}}
}

// paperChanges keeps invalid code at a controlled frequency: the first mutator,
// which makes valid code, runs as often as the other three together.
func paperChanges(Mix) []change {
	changes := fromTree(stage1.Paper(), 1)
	changes[0].share = float64(len(changes) - 1)
	return changes
}

func havocChanges(Mix) []change { return []change{fromText("havoc", 1, textual.Havoc)} }

func textChanges(mix Mix) []change {
	return []change{
		fromText("havoc", mix.Havoc, textual.Havoc),
		fromText("string operator", mix.Operators, textual.Operate),
		{name: "splice", share: mix.Splice, propose: splice},
	}
}

func allChanges(mix Mix) []change {
	changes := append(paperChanges(mix), fromTree(stage1.Extra(), 1)...)
	// Together, the grammar-free ones start out as three of the others.
	changes = append(changes, textChanges(Mix{3 * mix.Havoc, 3 * mix.Operators, 3 * mix.Splice})...)
	return append(changes, fromText("exotic text", 0.3, textual.Exotic))
}

// splice fills holes of the text, or now and then of another program.
func splice(e *Engine, r *rand.Rand, s *stage1.Source) (text.Edit, bool) {
	if choose.Chance(r, 0.25) {
		if program, ok := e.splicer.Compose(r); ok {
			return text.Edit{Start: s.From, End: s.End(), Text: program}, true
		}
	}
	return e.splicer.Splice(r, s.Text[:s.End()], s.From)
}
