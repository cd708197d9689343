// Package stage1 changes source code by its syntax tree: the first stage of
// LspFuzz (section IV-A), and further mutators of the same sort.
//
// A mutator knows no language. It works from the tree, the language's grammar
// and a pool of real fragments, and returns one edit. That edit fits the text,
// changes it, and starts no earlier than Source.From.
package stage1

import (
	"math/rand/v2"

	"github.com/lspproxy/lspproxy/internal/text"
)

// A Mutator proposes an edit, or reports false if it finds no place for one.
type Mutator struct {
	Name   string
	Mutate func(*rand.Rand, *Source) (text.Edit, bool)
}

// Paper returns the mutators of LspFuzz.
func Paper() []Mutator {
	return []Mutator{
		mutator("expand", expandNode),
		mutator("drop-required", dropRequired),
		mutator("transplant", transplant),
		mutator("truncate-terminal", truncateTerminal),
	}
}

// Extra returns the mutators beyond the paper. Most keep the code well formed,
// so that it reaches a server's semantic analysis.
func Extra() []Mutator {
	return []Mutator{
		mutator("insert-item", insertItem),
		mutator("add-optional", addOptional),
		mutator("replace-slot", replaceSlot),
		mutator("graft-item", grafting(insertItem)),
		mutator("graft-optional", grafting(addOptional)),
		mutator("graft-slot", grafting(replaceSlot)),
		mutator("stray-tokens", strayTokens),
		mutator("wrap", wrap),
		mutator("hoist", hoist),
		mutator("delete-optional", deleteOptional),
		mutator("duplicate-item", duplicateItem),
		mutator("swap-siblings", swapSiblings),
		mutator("copy-subtree", copySubtree),
		mutator("copy-item", copyItem),
		mutator("borrow", borrow),
		mutator("change-alike", changeAlike),
		mutator("swap-name", swapName),
		mutator("undefined-name", undefinedName),
		mutator("cut-tokens", cutTokens),
		mutator("drop-bracket", dropBracket),
		mutator("cut-rest", cutRest),
	}
}

// An attempt tries one random place. It returns the zero edit on failure.
type attempt func(*rand.Rand, *Source) text.Edit

// mutator retries an attempt until it gives an edit that keeps the package's
// promises.
func mutator(name string, try attempt) Mutator {
	// The most selective attempts suit one place in four, so this fails about
	// once in a hundred.
	const attempts = 16
	return Mutator{name, func(r *rand.Rand, s *Source) (text.Edit, bool) {
		if len(s.index().nodes) == 0 {
			return s.firstItem(r)
		}
		for range attempts {
			if e := try(r, s); s.allows(e) {
				return e, true
			}
		}
		return text.Edit{}, false
	}}
}

func (s *Source) allows(e text.Edit) bool {
	return e.Start >= s.From && e.Fits(s.Text) && e.Text != s.Text[e.Start:e.End]
}
