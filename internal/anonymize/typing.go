package anonymize

import (
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/internal/text"
)

// A typist knows what each half-typed word is going to be, so that it can have the
// start of that word's alias. Otherwise "in" would show how "inventory" begins, and each
// key would rewrite the whole word.
type typist struct {
	// stages has the word at the end of each edit, and paths each edit's document.
	stages []stage
	paths  []string
	played int
}

// note takes an edit, and the text after it.
func (t *typist) note(path, after string, e text.Edit) {
	end := e.Start + len(e.Text)
	start := wordStart(after, end)
	t.stages, t.paths = append(t.stages, stage{start, strings.Clone(after[start:wordEnd(after, end)])}), append(t.paths, path)
}

// settle gives each stage the word that it grows into, or else shrinks from.
func (t *typist) settle() {
	typed := slices.Clone(t.stages)
	partOf := func(i, j int) bool {
		return t.paths[i] == t.paths[j] && typed[i].start == typed[j].start && strings.HasPrefix(typed[j].word, typed[i].word)
	}
	for i := len(typed) - 2; i >= 0; i-- {
		if partOf(i, i+1) {
			t.stages[i] = t.stages[i+1]
		}
	}
	for i := 1; i+1 < len(typed); i++ {
		if partOf(i, i-1) && partOf(i+1, i) && t.stages[i] == typed[i] {
			t.stages[i] = t.stages[i-1]
		}
	}
}

// next returns the stage of the next edit, in the order in which they were noted.
func (t *typist) next() stage {
	t.played++
	return t.stages[t.played-1]
}

// follow returns an edit as it turns the anonymous text before into after. If it
// changes more than it writes, as a quote does, a second edit mends the rest.
func follow(before, after string, e text.Edit) []text.Edit {
	e.Text = after[e.Start : e.Start+len(e.Text)]
	if mend := text.Diff(e.Apply(before), after); mend.Text != "" {
		return []text.Edit{e, mend}
	}
	return []text.Edit{e}
}
