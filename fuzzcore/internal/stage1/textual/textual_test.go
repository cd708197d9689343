package textual

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/lspproxy/lspproxy/internal/text"
)

const program = `// Sums (some) values.
int sum(const int *v, int n) {
  int total = 0;
  for (int i = 0; i < n && v[i] != -1; i++) {
    if (v[i] % 2 == 0) total += mix(v[i], "é(", 3);
  }

  return total;
}
`

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

type mutator func(*rand.Rand, string, int) (text.Edit, bool)

func mutators() map[string]mutator {
	sp := NewSplicer()
	sp.Add(program)
	sp.Add("f(世界, [😀]) { \xff }")
	return map[string]mutator{"Operate": Operate, "Havoc": Havoc, "Exotic": Exotic, "Splice": sp.Splice}
}

func checkContract(t *testing.T, name string, mutate mutator, seed uint64, s string, from int) bool {
	t.Helper()
	e, ok := mutate(seeded(seed), s, from)
	if again, _ := mutate(seeded(seed), s, from); again != e {
		t.Fatalf("%s, seed %d: %+v and then %+v", name, seed, e, again)
	}
	if !ok {
		return false
	}
	if !e.Fits(s) || e.Start < from || e.Apply(s) == s {
		t.Fatalf("%s, seed %d: %+v from %d in %q", name, seed, e, from, s)
	}
	if least := text.Diff(s, e.Apply(s)); len(e.Text) != len(least.Text) {
		t.Fatalf("%s, seed %d: %+v could be %+v in %q", name, seed, e, least, s)
	}
	return true
}

func TestEditContract(t *testing.T) {
	pieces := append(strings.Split("(|)|[|]|{|}|,|;|\n|\r\n| |\"|'|`|\\|//|/*|*/|if|==|+|12|x|é|è|世|😀|😁", "|"), program)
	for name, mutate := range mutators() {
		r := seeded(1)
		for seed := range uint64(3000) {
			s := ""
			for range r.IntN(30) {
				s += pick(r, pieces)
			}
			checkContract(t, name, mutate, seed, s, r.IntN(len(s)+3)-1)
			if !checkContract(t, name, mutate, seed, program, 0) {
				t.Fatalf("%s, seed %d: found nothing to change in a program", name, seed)
			}
		}
	}
}

func FuzzEditContract(f *testing.F) {
	f.Add(uint64(1), program, 7)
	all := mutators()
	f.Fuzz(func(t *testing.T, seed uint64, s string, from int) {
		for name, mutate := range all {
			checkContract(t, name, mutate, seed, strings.ToValidUTF8(s, "é"), from)
		}
	})
}

// outcomes returns every different text that c makes of s, sorted.
func outcomes(c change, s string) []string {
	r, seen := seeded(1), map[string]bool{}
	for range 300 {
		seen[c(r, s).Apply(s)] = true
	}
	delete(seen, s)
	return slices.Sorted(maps.Keys(seen))
}

func TestOperators(t *testing.T) {
	// Each row is a text and all that the operator can make of it.
	rows := map[string][]string{
		"replace ==":       {"a==b", "a!=b", "a<b", "a>b", "a<=b", "a>=b"},
		"replace !=":       {"a!=b", "a==b", "a<b", "a>b", "a<=b", "a>=b"},
		"replace <":        {"a<b", "a==b", "a!=b", "a>b", "a<=b"},
		"replace >":        {"a>b", "a==b", "a!=b", "a<b", "a>=b"},
		"replace <=":       {"a<=b", "a==b", "a<b", "a>=b"},
		"replace >=":       {"a>=b", "a==b", "a>b", "a<=b"},
		"replace +":        {"a+b", "a-b", "a*b", "a/b", "a%b"},
		"replace -":        {"a-b", "a+b", "a*b", "a/b", "a%b"},
		"replace *":        {"a*b", "a+b", "a-b", "a/b", "a%b", "a**b", "a&b"},
		"replace /":        {"a/b", "a+b", "a-b", "a*b", "a%b"},
		"replace %":        {"a%b", "a+b", "a-b", "a*b", "a/b"},
		"replace ++":       {"i++", "i--", "i"},
		"replace --":       {"i--", "i++", "i"},
		"replace <<":       {"a<<b<<c", "a>>b<<c", "a<<b>>c"},
		"replace >>":       {"a>>b", "a<<b"},
		"replace =":        {"a=b", "a!=b", "a==b", "a+=b", "a=-b", "a=!b"},
		"replace +=":       {"a+=b", "a-=b", "a*=b", "a=b"},
		"replace &&":       {"a&&b", "a||b", "a&b", "a&& !b"},
		"replace ||":       {"a||b", "a&&b", "a|b", "a|| !b"},
		"replace &":        {"a&b", "a|b", "a^b", "a*b", "ab"},
		"replace and":      {"band and b", "band or b", "band and not b"},
		"replace or":       {"order or b", "order and b", "order or not b"},
		"replace !":        {"!a", "a"},
		"replace (":        {"(a)", "(!a)", "(-a)", "(0==1 && a)", "(1==1 || a)"},
		"replace true":     {"a=true", "a=false"},
		"replace false":    {"a=false", "a=true"},
		"replace if":       {"if (diff)", "while (diff)"},
		"replace while":    {"while (a)", "if (a)"},
		"replace else":     {"}else{", "}{"},
		"replace break":    {"break;", "continue;"},
		"replace continue": {"continue;", "break;"},
		"replace return":   {"return a", " a"},

		"make a condition true":      {"if (a) b", "if (1==1) b"},
		"make a condition false":     {"if (a) b", "if (0==1) b"},
		"disable a statement":        {"a;\nb;", "a;\nif (0==1)\nb;"},
		"insert break":               {"a;\r\nb;", "a;\r\nbreak;\r\nb;"},
		"insert continue":            {"a;\nb;", "a;\ncontinue;\nb;"},
		"insert return":              {"a;\nb;", "a;\nreturn;\nb;"},
		"make a number 0":            {"x2=42+7", "x2=0+7", "x2=42+0"},
		"make a number 1":            {"42", "1"},
		"make a number -1":           {"42", "-1"},
		"make a number huge":         {"42", "18446744073709551616"},
		"add 1 to a number":          {"42;", "(42+1);"},
		"take 1 from a number":       {"42;", "(42-1);"},
		"empty a string":             {`f("ab")`, `f("")`},
		"make an index 0":            {"a[i]", "a[0]"},
		"delete a line":              {"a\nb\nc", "a\nc"},
		"delete a statement":         {"a;b;c", "a;c"},
		"delete the first statement": {"{a;b;}", "{b;}"},
		"delete a word":              {"static const int", "static int"},
		"delete the first word":      {"\nconst int", "\nint"},
		"delete the first argument":  {"f(a,b)", "f(b)"},
		"delete a middle argument":   {"f(a,b,c)", "f(a,c)"},
		"delete the last argument":   {"f(a,b)", "f(a)"},
		"empty parentheses":          {"f(a,b)", "f()"},
		"empty brackets":             {"a[i]", "a[]"},
		"empty a block":              {"f{a;b;}", "f{}"},
		"delete the rest of a block": {"{a;b;}", "{a;}"},
		"delete a paragraph":         {"a\n\nb\nc\n\nd", "a\n\nd"},
		"delete template arguments":  {"v<int> a", "v a"},
		"swap two arguments":         {"f(a,b)", "f(b,a)"},
		"swap the first arguments":   {"f(a,b,c)", "f(b,a,c)"},
		"swap middle arguments":      {"f(a,b,c,d)", "f(a,c,b,d)"},
		"swap the last arguments":    {"f(a,b,c)", "f(a,c,b)"},
		"swap words":                 {"a b c d", "a c b d"},
		"swap statements":            {"a;b;c;", "a;c;b;"},
		"swap lines":                 {"a\nb\nc\n", "a\nc\nb\n"},
		"repeat an argument":         {"f(a,b)", "f(a,b,b)"},
		"repeat a statement":         {"a;b;", "a;b;b;"},
		"repeat a line":              {"a\nb\n", "a\nb\nb\n"},
	}
	if len(operators) < 50 || len(operators) != len(rows) {
		t.Errorf("%d operators and %d rows", len(operators), len(rows))
	}
	for _, op := range operators {
		row := rows[op.name]
		if row == nil {
			t.Fatalf("%s has no row", op.name)
		}
		if got, want := outcomes(op.apply, row[0]), slices.Sorted(slices.Values(row[1:])); !slices.Equal(got, want) {
			t.Errorf("%s on %q: got %q, want %q", op.name, row[0], got, want)
		}
		if got := outcomes(op.apply, "name"); len(got) > 0 {
			t.Errorf("%s makes %q of a plain name", op.name, got)
		}
	}
}

func TestHoles(t *testing.T) {
	for s, want := range map[string][]string{
		"function f(uint256 arg) public { f(x); }": {"uint256 arg", "x", " f(x); "},
		`f("a)\")", ')', '\'', b'(')`:              {`"a)\")", ')', '\'', b'('`},
		"(a // )\r) /* (x) */ # (y)\n -- (z)\n":    {"a // )\r"},
		"#define F(a) i-- > g[0]":                  {"a", "0"},
		"--[[ (\n(x) ]] (y)":                       {"y"},
		"fn f<'a, 'b>(x: &'a T) -> &'b [u8]":       {"x: &'a T", "u8"},
		"it's (a) and Bob's [b]":                   {"a", "b"},
		"x = 'a (b) c' + (d)":                      {"d"},
		"`define A (x)\n`ifdef B {8'hFF, 4'b0}":    {"x", "8'hFF, 4'b0"},
		"f(`\n)`, \"\"\"\n)\"\"\")":                {"`\n)`, \"\"\"\n)\"\"\""},
		"\"open (a)\n[b]":                          {"a", "b"},
		") { f(a; } ] (b":                          {" f(a; "},
		"(a) /* (b)":                               {"a"},
	} {
		var got []string
		for _, h := range holes(s) {
			got = append(got, s[h.start:h.end])
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", s, got, want)
		}
	}
}

// hostile texts would take a quadratic or recursive decomposition hours.
func hostile(size int) map[string]string {
	fill := func(unit string) string { return strings.Repeat(unit, size/len(unit)) }
	return map[string]string{
		"nested":     strings.Repeat("(", size/2) + strings.Repeat(")", size/2),
		"mismatched": strings.Repeat("(", size/2) + strings.Repeat("]", size/2),
		"escapes":    `"` + fill(`\"`),
		"lifetimes":  fill(" 'a"),
		"comments":   fill("/* "),
	}
}

func TestSplicerIsBoundedAndDeduplicates(t *testing.T) {
	sp := NewSplicer()
	sp.Add("f(a) g(a) h() { b }")
	sp.Add("f(a) g(a) h() { b }")
	if len(sp.templates.items) != 1 || sp.fragmentCount() != 2 {
		t.Errorf("got %q and %v", sp.templates.items, sp.fragments)
	}
	for _, s := range hostile(1 << 20) {
		sp.Add(s)
	}
	var wg sync.WaitGroup
	for worker := range uint64(3) {
		wg.Go(func() {
			r := seeded(worker)
			for i := range maxFragments {
				sp.Add(fmt.Sprintf("f(%d, %d)", worker, i))
				sp.Compose(r)
				sp.Splice(r, program, 0)
			}
		})
	}
	wg.Wait()
	if p := sp.fragments[0]; len(p.items) != maxFragments || len(p.known) != maxFragments || len(sp.templates.known) != maxTemplates {
		t.Errorf("%d fragments, %d known, %d templates", len(p.items), len(p.known), len(sp.templates.known))
	}
}

func TestSplice(t *testing.T) {
	r, sp := seeded(1), NewSplicer()
	if _, ok := sp.Splice(r, program, 0); ok {
		t.Error("spliced with no fragments")
	}
	sp.Add("(new)")
	const kept = `(a) "(a)"`
	s, fills := kept+strings.Repeat("(a)", 100), map[int]bool{}
	for range 3000 {
		e, _ := sp.Splice(r, s, strings.Index(s, `(a)"`))
		got := e.Apply(s)
		if !strings.HasPrefix(got, kept) || strings.ReplaceAll(got, "(new)", "(a)") != s {
			t.Fatalf("got %q", got)
		}
		fills[strings.Count(got, "new")] = true
	}
	if got := slices.Sorted(maps.Keys(fills)); !slices.Equal(got, []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}) {
		t.Errorf("numbers of holes filled: %v", got)
	}
}

func TestCompose(t *testing.T) {
	r, sp := seeded(1), NewSplicer()
	if _, ok := sp.Compose(r); ok {
		t.Error("composed from nothing")
	}
	sp.Add("f(a)")
	sp.Add("g{b}")
	seen := map[string]bool{}
	for range 100 {
		s, _ := sp.Compose(r)
		seen[s] = true
	}
	if got := slices.Sorted(maps.Keys(seen)); !slices.Equal(got, []string{"f(a)", "f(b)", "g{a}", "g{b}"}) {
		t.Errorf("got %q", got)
	}
}

func TestExotic(t *testing.T) {
	const s = "a\nb\n"
	r, seen := seeded(1), map[string]bool{}
	for range 5000 {
		e, _ := Exotic(r, s, 0)
		seen[e.Apply(s)] = true
	}
	for _, want := range []string{"a\r\nb\r\n", "a\rb\r", "a\r\nb\n", "a\nb\r", "\uFEFFa\nb\n", "aé\nb\n", "a\nb世界\n", "😀a\nb\n", "a\u0301\nb\n"} {
		if !seen[want] {
			t.Errorf("never made %q", want)
		}
	}
}

func TestHavocIsLocalAndVaried(t *testing.T) {
	r, s := seeded(1), strings.Repeat(program, 20)
	growth := map[int]int{}
	for range 1000 {
		e, _ := Havoc(r, s, 0)
		if e.End-e.Start > havocWindow+utf8.UTFMax {
			t.Fatalf("replaces %d bytes", e.End-e.Start)
		}
		growth[max(-1, min(text.Growth(e), 1))]++
	}
	if min(growth[-1], growth[0], growth[1]) < 100 {
		t.Errorf("edits by sign of growth: %v", growth)
	}
	if _, ok := Havoc(r, "", 0); !ok {
		t.Error("nothing comes of an empty text")
	}
}

func TestHavocBytes(t *testing.T) {
	r := seeded(1)
	data, other := []byte(program), bytes.Repeat([]byte("OTHER"), 50)
	var changed, binary, borrowed int
	for range 1000 {
		got := HavocBytes(r, data, other)
		if string(got) != program {
			changed++
		}
		if !utf8.Valid(got) {
			binary++
		}
		if bytes.Contains(got, []byte("OTHER")) {
			borrowed++
		}
		HavocBytes(r, data[:r.IntN(3)], nil)
	}
	if changed < 990 || binary < 300 || borrowed < 250 {
		t.Errorf("of 1000: %d changed, %d not UTF-8, %d with a part of the other", changed, binary, borrowed)
	}
	if string(data) != program || bytes.Count(other, []byte("OTHER")) != 50 {
		t.Error("an argument was changed")
	}
	if n := len(HavocBytes(r, make([]byte, 2*maxBytes), nil)); n != maxBytes {
		t.Errorf("got %d bytes", n)
	}
	if got := string(crossOver(r, []byte("=aa="), []byte("=bb=="))); got != "=ab==" {
		t.Errorf("crossOver = %q", got)
	}
}

func BenchmarkDecompose10MB(b *testing.B) {
	const size = 10 << 20
	var source strings.Builder
	for i := 0; source.Len() < size; i++ {
		source.WriteString(strings.ReplaceAll(program, "v", fmt.Sprint("v", i)))
	}
	texts := hostile(size)
	texts["source"] = source.String()
	for name, s := range texts {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				NewSplicer().Add(s)
			}
		})
	}
}

func BenchmarkMutate(b *testing.B) {
	for name, mutate := range mutators() {
		for _, kilobytes := range []int{5, 50} {
			b.Run(fmt.Sprintf("%s/%dKB", name, kilobytes), func(b *testing.B) {
				r, s := seeded(1), strings.Repeat(program, kilobytes<<10/len(program))
				for b.Loop() {
					mutate(r, s, 0)
				}
			})
		}
	}
}
