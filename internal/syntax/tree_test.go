package syntax

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/internal/text"
)

// outline spells a tree out, with ! after errors.
func outline(t *Tree, src string, i int) string {
	s := src[t.Nodes[i].Start:t.Nodes[i].End]
	if !t.IsLeaf(i) {
		var children []string
		for c := range t.Children(i) {
			children = append(children, outline(t, src, c))
		}
		s = t.Kind(i) + "<" + strings.Join(children, " ") + ">"
	}
	if t.Nodes[i].Error {
		s += "!"
	}
	return s
}

// checkTree fails unless nodes nest in order, on character boundaries.
func checkTree(t *testing.T, tree *Tree, src string) {
	t.Helper()
	if root := tree.Nodes[0]; root.Start != 0 || root.End != len(src) || root.Parent != -1 || tree.After(0) != len(tree.Nodes) {
		t.Fatalf("root %+v of %q", root, src)
	}
	for i, n := range tree.Nodes {
		at := n.Start
		for c := range tree.Children(i) {
			child := tree.Nodes[c]
			if child.Parent != i || child.Start < at || child.End > n.End || !(text.Edit{Start: child.Start, End: child.End}).Fits(src) {
				t.Fatalf("%s %+v is misplaced in %s %+v of %q", tree.Kind(c), child, tree.Kind(i), n, src)
			}
			at = child.End
		}
	}
	if !text.IsBoundary(src, tree.HeaderEnd()) {
		t.Fatalf("the header of %q ends at %d", src, tree.HeaderEnd())
	}
}

func randomEdit(r *rand.Rand, src string) text.Edit {
	pieces := []string{"", "x", "(", "}", "\"", "/*", "\r\n", "é𝒳", "f(1, 2);", "\x00", "\ufeff"}
	start := text.Floor(src, r.IntN(len(src)+1))
	return text.Edit{Start: start, End: text.Floor(src, min(start+r.IntN(8), len(src))), Text: pieces[r.IntN(len(pieces))]}
}

func TestTokenize(t *testing.T) {
	for src, want := range map[string]string{
		`f(é, "a\")") // (`: `source<f parentheses<( é , "a\")" )> // (>`,
		"[1 /* ] */ }\r\n":  "source<brackets<[ 1 /* ] */ }!>!>",
		"&'a x\n'":          "source<& ' a x '>",
	} {
		if got := outline(Tokenize(src), src, 0); got != want {
			t.Errorf("Tokenize(%q) = %s, want %s", src, got, want)
		}
	}
	deep := strings.Repeat("(", 200_000)
	if tree := Tokenize(deep); len(tree.Nodes) != 1+2*len(deep) || tree.HasGrammar() {
		t.Errorf("%d nodes for deep nesting", len(tree.Nodes))
	}
}

func FuzzTokenize(f *testing.F) {
	f.Add("a(\"é\\\", [/* x")
	f.Fuzz(func(t *testing.T, src string) {
		src = strings.ToValidUTF8(src, "?")
		checkTree(t, Tokenize(src), src)
	})
}

func TestAtAndSignatures(t *testing.T) {
	const src = "f(a b) [c]"
	tree := Tokenize(src)
	for offset, want := range map[int]string{
		-1: "source", 0: "identifier<source", 2: "identifier<parentheses", 3: "parentheses<source",
		5: ")<parentheses", 6: "source", 10: "source",
	} {
		if got := tree.SignatureName(tree.At(offset), 1); got != want {
			t.Errorf("at %d: %s, want %s", offset, got, want)
		}
	}
	a, b, c := tree.At(2), tree.At(4), tree.At(8)
	if tree.Signature(a, 1) != tree.Signature(b, 1) || tree.Signature(a, 1) == tree.Signature(c, 1) || tree.Signature(a, 0) != tree.Signature(c, 0) {
		t.Error("signatures do not follow their names")
	}
}

func TestShiftKeepsWhatTheEditSpares(t *testing.T) {
	const src = "a (b c) [d]"
	e := text.Edit{Start: 5, End: 6, Text: "{x y"}
	if got, want := outline(Tokenize(src).Shift(e, e.Apply(src)), e.Apply(src), 0),
		"source<a parentheses<( b braces<{ x y>! )>! brackets<[ d ]>>"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestLanguageLookup(t *testing.T) {
	for _, l := range Languages() {
		if ByName(l.Name) != l || ByID(l.ID) != l || ByPath(l.FileName) != l {
			t.Errorf("%s is not found by its own name, id and file", l.Name)
		}
	}
	if ByName("C++").Name != "cpp" || ByPath("file:///a b/X.HPP").Name != "cpp" || ByID("verilog").Name != "systemverilog" {
		t.Error("another spelling is not found")
	}
	if ByName("cobol") != nil || ByID("") != nil || ByPath("go.d/Makefile").HasGrammar() {
		t.Error("an unknown language is found")
	}
}

func TestDiffOfLongTexts(t *testing.T) {
	r, before := rand.New(rand.NewPCG(1, 2)), strings.Repeat("é𝒳x世è", 60)
	for range 2000 {
		made := randomEdit(r, before)
		e := diff(before, made.Apply(before))
		if !e.Fits(before) || e.Apply(before) != made.Apply(before) || len(e.Text) > len(made.Text) {
			t.Fatalf("found %+v for %+v", e, made)
		}
	}
}

func TestAppendingGivesTheTreeOfBothTexts(t *testing.T) {
	lang, p := ByName("c"), NewParser()
	defer p.Close()
	const first, second = "int a;\n", "void f() { g(1); }\n"
	got, want := p.Parse(lang, first).Append(p.Parse(lang, second)), p.Parse(lang, first+second)
	if !slices.Equal(got.Nodes, want.Nodes) {
		t.Errorf("got %v, want %v", got.Nodes, want.Nodes)
	}
}
