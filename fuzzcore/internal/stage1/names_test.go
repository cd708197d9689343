package stage1

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/internal/syntax"
)

func TestNamesComeFromTheScope(t *testing.T) {
	needGrammars(t)
	const text = "int global; int one(int hidden) { int secret; } int two(int param) { int local; ; int later; }"
	s := newSource(newParser(t), syntax.ByName("c"), text)
	r, seen := newRand(), map[string]bool{}
	for range 300 {
		seen[s.nameAt(r, "identifier", strings.Index(text, "; ;")+1)] = true
	}
	if got, want := slices.Sorted(maps.Keys(seen)), []string{"global", "local", "one", "param", "two"}; !slices.Equal(got, want) {
		t.Errorf("in scope: %v, want %v", got, want)
	}
}

func TestNewCodeReusesNamesOnlyWhenAsked(t *testing.T) {
	needGrammars(t)
	s := newSource(newParser(t), syntax.ByName("c"), "void run(int apple, int pear) {\n  return;\n}\n")
	s.Pool = nil
	count := func(pattern string) int {
		r, names, n := newRand(), regexp.MustCompile(pattern), 0
		for range 1000 {
			e, _ := mutatorNamed("insert-item").Mutate(r, s)
			n += len(names.FindAllString(e.Text, -1))
		}
		return n
	}
	const own, stock, wide = `\b(run|apple|pear)\b`, ` [abfgnx]\b`, `[^\x00-\x7f]+`
	if count(own) < 2*count(stock) || count(wide) == 0 {
		t.Errorf("%d of the file's names, %d stock and %d non-ASCII", count(own), count(stock), count(wide))
	}
	if s.ReuseNames = false; count(own) > 0 || count(wide) > 0 {
		t.Errorf("the paper's way gave %d of the file's names and %d non-ASCII", count(own), count(wide))
	}
}

func TestFragmentsAreRenamedConsistently(t *testing.T) {
	s := newSource(newParser(t), nil, "apple pear")
	const code = "(far + far)"
	f, r, seen := cutFragment(code, syntax.Tokenize(code), 1), newRand(), map[string]bool{}
	for range 100 {
		got := s.adopt(r, f, len(s.Text))
		if left, right, _ := strings.Cut(strings.Trim(got, "()"), " + "); left != right {
			t.Fatalf("renamed to %s", got)
		}
		seen[got] = true
	}
	if !seen["(apple + apple)"] || !seen[code] {
		t.Errorf("got only %v", seen)
	}
}
