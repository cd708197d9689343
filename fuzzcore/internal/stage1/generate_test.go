package stage1

import (
	"slices"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/internal/syntax"
)

// With -v this prints the table of docs/languages.md.
func TestGeneratedPrograms(t *testing.T) {
	needGrammars(t)
	const programs = 500
	parser := newParser(t)
	for _, lang := range syntax.Languages() {
		r, seen := newRand(), map[string]bool{}
		var tokens []int // of the programs that parse
		for range programs {
			tree := parser.Parse(lang, Generate(r, lang, nil, 0.2))
			if !tree.HasGrammar() || tree.HasError() {
				continue
			}
			leaves := 0
			for i, n := range tree.Nodes {
				seen[tree.Kind(i)] = seen[tree.Kind(i)] || n.Named
				if tree.IsLeaf(i) && !tree.IsComment(i) {
					leaves++
				}
			}
			tokens = append(tokens, leaves)
		}
		slices.Sort(tokens)
		kinds := len(lang.Kinds())
		reached := len(slices.DeleteFunc(lang.Kinds(), func(kind string) bool { return !seen[kind] }))
		median := tokens[len(tokens)/2]
		t.Logf("| `%s` | %s | %.1f%% | %d | %d of %d |",
			lang.Name, strings.Join(lang.Extensions, " "), 100*float64(len(tokens))/programs, median, reached, kinds)
		if len(tokens) < programs*90/100 || median < 50 || reached*100 < kinds*80 {
			t.Errorf("%s: want 90%% that parse, a median of 50 tokens and 80%% of the kinds", lang.Name)
		}
	}
}

func TestGenerateNeedsNoParser(t *testing.T) {
	if got := Generate(newRand(), syntax.ByName("go"), nil, 0.2); !strings.HasPrefix(got, "package main\n") || len(got) < 100 {
		t.Errorf("generated %q", got)
	}
	if got := Generate(newRand(), nil, nil, 0.2); got != "" {
		t.Errorf("generated %q for no language", got)
	}
}
