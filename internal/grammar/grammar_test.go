package grammar

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

const calls = `
_program = call "\n"
call := name ^ "(" [_value {"," _value}] ")"
block := "do" > {_program}+ < "end"
_value = name | call | missing
name := ~"[ab]"
missing := !
`

func newRand() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func mustBuild(t *testing.T, dialect string) *Grammar {
	g, err := build(calls, dialect)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func expansions(g *Grammar, kind string, opts Options) []string {
	r, seen := newRand(), map[string]bool{}
	for range 500 {
		seen[g.Node(r, kind, nil, opts)] = true
	}
	return slices.Sorted(maps.Keys(seen))
}

func TestExpand(t *testing.T) {
	supply := func(name string, _ bool) (string, bool) { return "f(\n1)", name == "call" }
	for _, c := range []struct {
		dialect, kind string
		opts          Options
		want          []string
	}{
		{"", "call", Options{}, []string{"a()", "b()"}},
		{`name = "f"`, "call", Options{Tokens: 3}, []string{"f()", "f(f())", "f(f)", "f(f, f)"}},
		{`name ~ [ab] ==> c`, "block", Options{Indent: "\t"}, []string{"do\n\t    c()\n\tend"}},
		{"", "block", Options{Supply: supply}, []string{"do\n    f(\n    1)\nend"}},
		{"", "missing", Options{}, []string{""}},
	} {
		if got := expansions(mustBuild(t, c.dialect), c.kind, c.opts); !slices.Equal(got, c.want) {
			t.Errorf("%s with %q: got %q, want %q", c.kind, c.dialect, got, c.want)
		}
	}
}

func TestMistakesInADialectAreNamed(t *testing.T) {
	for dialect, want := range map[string]string{
		`name = ("a"`:        "bad syntax",
		`name = "a`:          "bad syntax",
		`name = ~"["`:        "missing closing ]",
		`name = other`:       "name uses the unknown rule other",
		`name ~ x ==> y`:     "nothing to replace",
		`rare other`:         "no rule other",
		`_program = missing`: "no rule _program",
	} {
		if _, err := build(calls, dialect); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", dialect, err, want)
		}
	}
}

func TestMatch(t *testing.T) {
	// Real code must still match a rule that the dialect has narrowed.
	g := mustBuild(t, `call ~ {"," _value} ==>`)
	children := []Child{{"name", true}, {"(", false}, {"call", true}, {",", false}, {"name", true}, {")", false}}
	_, parts := g.Match("call", children)
	var got [][3]int
	for _, p := range parts {
		got = append(got, [3]int{int(p.Role), p.From, p.To})
	}
	want := [][3]int{
		{int(Optional), 2, 5}, {int(Slot), 2, 3}, {int(Slot), 2, 3}, {int(Gap), 3, 3},
		{int(Item), 3, 5}, {int(Slot), 4, 5}, {int(Slot), 4, 5}, {int(Gap), 5, 5},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if rule, _ := g.Match("call", children[:4]); rule != nil {
		t.Error("an unclosed call matched")
	}
}

func TestExpansionAlwaysEnds(t *testing.T) {
	if For("go") == nil || For("cobol") != nil {
		t.Error("For does not go by the name")
	}
	r := newRand()
	for _, language := range slices.Sorted(maps.Keys(loaders())) {
		g := For(language)
		for _, kind := range slices.Sorted(maps.Keys(g.kinds)) {
			for _, tokens := range []int{0, 10, 1000} {
				got := g.Node(r, kind, nil, Options{Tokens: tokens, Unicode: true})
				// Indentation makes a token of deeply nested code long.
				if len(got) > 200+100*tokens || !utf8.ValidString(got) {
					t.Errorf("%s %s with %d tokens gave %q", language, kind, tokens, got)
				}
			}
		}
	}
}
