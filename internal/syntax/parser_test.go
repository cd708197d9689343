//go:build cgo

package syntax

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/internal/text"
)

const cppUnit = "namespace n {\nstruct S { int m; };\n// é\nint f(S s, int n) { if (n) { return f(s, n - 1) + s.m; } return 0; }\n}\n"

func newTestParser(t *testing.T) *Parser {
	p := NewParser()
	t.Cleanup(p.Close)
	return p
}

func TestParse(t *testing.T) {
	p := newTestParser(t)
	const src = "package p\nvar é = f(1\n"
	for src, want := range map[string]string{
		"x = f(1)\n": "source_file<assignment_statement<expression_list<x> = expression_list<call_expression<f argument_list<( 1 )>>>>>",
		"":           "",
	} {
		if got := outline(p.Parse(ByName("go"), src), src, 0); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	tree := p.Parse(ByName("go"), src)
	if name := tree.At(strings.Index(src, "é")); !tree.HasGrammar() || !tree.HasError() || !tree.IsIdentifier(name) {
		t.Errorf("got %s", outline(tree, src, 0))
	}
	if p.Parse(nil, src).HasGrammar() || p.Parse(ByName("go"), strings.Repeat(" ", maxText+1)).HasGrammar() {
		t.Error("an unknown language or a huge text was parsed")
	}
}

func TestHeaderEnd(t *testing.T) {
	p := newTestParser(t)
	for _, c := range []struct{ lang, header, rest string }{
		{"cpp", "// About.\n#pragma once\n#include <a>\n", "\nint a;\n#include <b>\n"},
		{"c", "#ifndef A\n#define A\n#if B > 1\n#include <b>\n#endif\n", "int a;\n#endif\n"},
		{"c", "", "// None.\nint a;\n"},
		{"go", "\ufeffpackage p\r\n\r\nimport \"a\"\r\n", "// F.\r\nfunc F() {}\r\n"},
		{"go", "package p", ""},
		{"python", "\"\"\"About.\"\"\"\nimport a\nfrom b import c\n", "a.f()\n"},
		{"rust", "use a::b;\n", "fn f() {}\n"},
	} {
		if got := p.Parse(ByName(c.lang), c.header+c.rest).HeaderEnd(); got != len(c.header) {
			t.Errorf("the header is %q, want %q", (c.header + c.rest)[:got], c.header)
		}
	}
}

func TestReparseEqualsFirstParse(t *testing.T) {
	p, cpp := newTestParser(t), ByName("cpp")
	base := strings.Repeat(cppUnit, 5)
	p.Parse(cpp, base)
	r, compared := rand.New(rand.NewPCG(1, 2)), 0
	fresh := newTestParser(t)
	for range 500 {
		src := randomEdit(r, base).Apply(base)
		got, want := p.Parse(cpp, src), fresh.parseWhole(0, cpp, src, fullWork(len(src)))
		if want.HasError() {
			continue // recovery depends on what was reused
		}
		if compared++; !slices.Equal(got.Nodes, want.Nodes) {
			t.Fatalf("got\n%s\nwant\n%s", outline(got, src, 0), outline(want, src, 0))
		}
	}
	if compared < 30 {
		t.Errorf("compared only %d trees", compared)
	}
}

func TestTreesOfCorruptTextAreSound(t *testing.T) {
	p, r := newTestParser(t), rand.New(rand.NewPCG(1, 2))
	for _, lang := range Languages() {
		src := cppUnit
		for range 150 {
			before, e := p.Parse(lang, src), randomEdit(r, src)
			src = e.Apply(src)
			checkTree(t, before.Shift(e, src), src)
			checkTree(t, p.Parse(lang, src), src)
		}
	}
}

func TestCostlyEditKeepsTheRestOfTheTree(t *testing.T) {
	p, cpp := newTestParser(t), ByName("cpp")
	base := strings.Repeat(cppUnit, 100)
	p.Parse(cpp, base)
	// Every declaration changes its meaning, so nothing can be reused.
	src := text.Edit{Text: "int a[] = { f(a < "}.Apply(base)
	tree := p.Parse(cpp, src)
	if !slices.ContainsFunc(p.recent[:], func(e entry) bool { return e.text == src && e.state == guessed }) {
		t.Fatal("the edit was cheap to parse")
	}
	if got := tree.SignatureName(tree.At(strings.LastIndex(src, "s.m")), 1); !tree.HasError() || got != "identifier<field_expression" {
		t.Errorf("far from the edit: %s", got)
	}
}

func TestAbortingScannerIsSurvived(t *testing.T) {
	p, ruby := newTestParser(t), ByName("ruby")
	for size := 250; size < 260; size++ {
		name := strings.Repeat("A", size)
		src := "x = <<" + name + "\ntext\n" + name + "\n"
		checkTree(t, p.Parse(ruby, src), src)
		if p.child == nil {
			if !p.Parse(ruby, "x = 1\n").HasGrammar() {
				t.Error("the parser did not come back")
			}
			return
		}
	}
	t.Error("the scanner never aborted")
}

func TestChildEndsWithItsPipe(t *testing.T) {
	p := newTestParser(t)
	p.Parse(ByName("c"), "int a;")
	p.child.in.Close() // as the parent's death would
	if err := p.child.cmd.Wait(); err != nil {
		t.Error(err)
	}
}
