package mutate

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/internal/idioms"
	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/testcase"
)

func needGrammars(t *testing.T) {
	t.Helper()
	if !syntax.ByName("go").HasGrammar() {
		t.Skip("this build has no grammars")
	}
}

func TestIdiomsKeepThePackageAndBringImportsOnlyAlone(t *testing.T) {
	needGrammars(t)
	const header = "package ledger\n\nimport \"unicode\"\n"
	cases := []*testcase.Case{opened("a.go", "go", header+"\nvar up = unicode.IsUpper\n")}
	m := newMutator(t, "full", &cases)
	parent, imported := m.Prepare(cases[0]), 0
	for turn := range 100 {
		d := m.newDraft(parent)
		if !changedIdioms(1, 3)(d) || !strings.HasPrefix(d.text, header) || strings.Contains(d.edits[0].Text, "import") {
			t.Fatalf("idioms in the body give:\n%s", d.text)
		}
		d = m.newDraft(parent)
		if d.turn = turn; !idiomAlone(d) || !strings.HasPrefix(d.text, "package ledger\n") || !slices.Contains(idioms.Of("go"), d.edits[0].Text[1:]) {
			t.Fatalf("an idiom alone gives:\n%s", d.text)
		}
		if strings.Contains(d.text, "import") {
			imported++
		}
	}
	if imported == 0 {
		t.Error("no idiom brought its imports")
	}
}

func TestAReworkedPassageIsALineOrThree(t *testing.T) {
	needGrammars(t)
	cases := []*testcase.Case{opened("a.c", "c", strings.Repeat("int x = f(a, b + 1);\n", 60))}
	m := newMutator(t, "full", &cases)
	parent, inside, all := m.Prepare(cases[0]), 0, 0
	for range 200 {
		d := m.newDraft(parent)
		passage := d.source.Passage(d.r)
		if lines := strings.Count(d.text[passage.From:passage.End()], "\n"); lines < 1 || lines > 3 {
			t.Fatalf("a passage has %d lines", lines)
		}
		edits := d.proposeIn(passage, 4)
		all += len(edits)
		inside += len(slices.DeleteFunc(edits, func(e text.Edit) bool { return e.Start < passage.From || e.Start > passage.End() }))
	}
	if all < 300 || inside < all*90/100 {
		t.Errorf("%d of %d changes start in their passage", inside, all)
	}
}

func TestEachLanguageGetsEachVariantEarly(t *testing.T) {
	cases := []*testcase.Case{opened("a.c", "c", "int x;\n"), opened("a.cpp", "cpp", "int x;\n")}
	m := newMutator(t, "full", &cases)
	for _, c := range cases {
		parent, seen := m.Prepare(c), map[testcase.File]bool{}
		for range 150 {
			for _, f := range m.Mutate(parent).Case.Files {
				seen[f] = true
			}
		}
		for _, variant := range m.Preset.Variants {
			for name, content := range variant.Files {
				if !seen[testcase.File{Path: name, Text: content}] {
					t.Errorf("%s never had this %s:\n%s", c.Files[0].Path, name, content)
				}
			}
		}
	}
}

func TestALoneIdiomHasItsPackageToItself(t *testing.T) {
	needGrammars(t)
	cases := []*testcase.Case{opened("a.go", "go", "package a\n\nvar x = y\n")}
	cases[0].Files = append(cases[0].Files, testcase.File{Path: "b.go"}, testcase.File{Path: "go.mod"}, testcase.File{Path: "other/c.go"})
	m := newMutator(t, "full", &cases)
	d := m.newDraft(m.Prepare(cases[0]))
	idiomAlone(d)
	if got := slices.Sorted(maps.Keys(d.Case.StateAt(0).Disk)); !slices.Equal(got, []string{"a.go", "go.mod", "other/c.go"}) {
		t.Errorf("got the files %q", got)
	}
}
