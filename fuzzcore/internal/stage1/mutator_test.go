package stage1

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/internal/syntax"
)

func newRand() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func allMutators() []Mutator { return append(Paper(), Extra()...) }

func mutatorNamed(name string) Mutator {
	all := allMutators()
	return all[slices.IndexFunc(all, func(m Mutator) bool { return m.Name == name })]
}

func newParser(tb testing.TB) *syntax.Parser {
	p := syntax.NewParser()
	tb.Cleanup(p.Close)
	return p
}

func needGrammars(t *testing.T) {
	if !syntax.ByName("c").HasGrammar() {
		t.Skip("parsing needs cgo")
	}
}

func readSample(tb testing.TB, name string) string {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		tb.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

// newSource sets a text up as a campaign would, with its own fragments as the pool.
func newSource(p *syntax.Parser, lang *syntax.Language, text string) *Source {
	tree, pool := p.Parse(lang, text), NewPool()
	pool.Add(lang, text, tree)
	return &Source{Lang: lang, Text: text, Tree: tree, Pool: pool, From: tree.HeaderEnd(), FragmentRate: 0.2, ReuseNames: true}
}

// mutants returns the texts that a number of tries give.
func mutants(s *Source, name string, tries int) []string {
	var texts []string
	r, m := newRand(), mutatorNamed(name)
	for range tries {
		if e, ok := m.Mutate(r, s); ok {
			texts = append(texts, e.Apply(s.Text))
		}
	}
	return texts
}

// Mutations pile up here, so most run on code that is already broken.
func TestEditsFitAndSpareTheHeader(t *testing.T) {
	parser, r := newParser(t), newRand()
	for _, lang := range append(syntax.Languages(), nil) {
		starts := []string{"", " \n", "\ufeffé(𝒳", Generate(r, lang, nil, 0.2), readSample(t, "sample.py")}
		starts = append(starts, strings.ReplaceAll(Generate(r, lang, nil, 0.2), "\n", "\r\n"))
		for _, text := range starts {
			for range 25 {
				s := newSource(parser, lang, text)
				s.From = r.IntN(len(text)/2 + 1)
				var next []string
				for _, m := range allMutators() {
					e, ok := m.Mutate(r, s)
					if !ok {
						continue
					}
					if !e.Fits(text) || e.Start < s.From || e.Apply(text) == text {
						t.Fatalf("%s from %d gave %+v for %q", m.Name, s.From, e, text)
					}
					next = append(next, e.Apply(text))
				}
				text = pick(r, next)
			}
		}
	}
}

func TestMutatorsMakeWhatTheyPromise(t *testing.T) {
	needGrammars(t)
	const text = "int f(int a, int b) { if (a) return g(b, \"text\"); }"
	for name, want := range map[string]string{
		"expand":            `^int f\(int a, int b\) \{ if \(a\) return \w+;`,
		"drop-required":     `if  return`,
		"transplant":        `f\("text", int b\)`,
		"truncate-terminal": `\) ret g\(`,
		"insert-item":       `\(int a, int b, [^()]+\) \{ if \(a\) return g\(b, "text"\); \}$`,
		"add-optional":      `"text"\); else `,
		"replace-slot":      `^struct .* f\(int a, int b\)`,
		"wrap":              `while \(.*\) return g\(b, "text"\);`,
		"hoist":             `\{ return g\(b, "text"\); \}`,
		"delete-optional":   `f\(int a\)`,
		"duplicate-item":    `f\(int a, int b, int b\)`,
		"swap-siblings":     `f\(int b, int a\)`,
		"copy-subtree":      `f\(int a, int a\)`,
		"copy-item":         `"text"\); if \(a\) return`,
		"borrow":            `if \("text"\) return g\(b, "text"\);`,
		"change-alike":      `^unknown f\(unknown a, unknown b\)`,
		"swap-name":         `return f\(b,`,
		"undefined-name":    `return unknown\(b,`,
		"cut-tokens":        `return g\(\);`,
		"drop-bracket":      `if \(a return`,
		"cut-rest":          `return g\($`,
	} {
		s := newSource(newParser(t), syntax.ByName("c"), text)
		if !slices.ContainsFunc(mutants(s, name, 3000), regexp.MustCompile(want).MatchString) {
			t.Errorf("%s never made %s", name, want)
		}
	}
}

func TestDropRequiredLeavesOptionalNodes(t *testing.T) {
	needGrammars(t)
	s := newSource(newParser(t), syntax.ByName("c"), "static int f(void) { g(); }")
	for _, text := range mutants(s, "drop-required", 500) {
		if text == " int f(void) { g(); }" || text == "static int f(void) {  }" {
			t.Fatalf("dropped an optional node: %s", text)
		}
	}
}

func TestWellFormedMutantsMostlyParse(t *testing.T) {
	needGrammars(t)
	const tries = 100
	parser := newParser(t)
	for _, file := range []string{"sample.cpp", "sample.go", "sample.py"} {
		s := newSource(parser, syntax.ByPath(file), readSample(t, file))
		for name := range strings.FieldsSeq("expand insert-item add-optional replace-slot wrap " +
			"delete-optional duplicate-item copy-subtree copy-item borrow swap-name undefined-name") {
			clean := slices.DeleteFunc(mutants(s, name, tries), func(text string) bool { return parser.Parse(s.Lang, text).HasError() })
			if len(clean) < tries*80/100 {
				t.Errorf("%s on %s: only %d of %d parse", name, file, len(clean), tries)
			}
		}
	}
}

func TestNewLinesKeepTheLineEnd(t *testing.T) {
	needGrammars(t)
	s := newSource(newParser(t), syntax.ByName("go"), strings.ReplaceAll(readSample(t, "sample.go"), "\n", "\r\n"))
	for _, text := range mutants(s, "insert-item", 300) {
		if strings.Count(text, "\n") != strings.Count(text, "\r\n") {
			t.Fatalf("mixed line ends in %q", text)
		}
	}
}

func TestTokenTreesAreMutatedToo(t *testing.T) {
	s := newSource(newParser(t), nil, "(define (twice value) (* value 2))\n(twice (length items))\n")
	for name := range strings.FieldsSeq("expand drop-required transplant truncate-terminal hoist swap-siblings " +
		"copy-subtree swap-name undefined-name cut-tokens cut-rest") {
		if n := len(mutants(s, name, 100)); n < 50 {
			t.Errorf("%s applied %d times in 100", name, n)
		}
	}
}

func TestSameSeedSameMutants(t *testing.T) {
	for _, m := range allMutators() {
		run := func() []string {
			return mutants(newSource(newParser(t), syntax.ByName("go"), readSample(t, "sample.go")), m.Name, 50)
		}
		if !slices.Equal(run(), run()) {
			t.Errorf("%s is not reproducible", m.Name)
		}
	}
}
