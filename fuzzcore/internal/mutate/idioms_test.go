package mutate

import (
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
	for range 100 {
		d := m.newDraft(parent)
		if !changedIdioms(1, 3)(d) || !strings.HasPrefix(d.text, header) || strings.Contains(d.edits[0].Text, "import") {
			t.Fatalf("idioms in the body give:\n%s", d.text)
		}
		d = m.newDraft(parent)
		if !idiomAlone(d) || !strings.HasPrefix(d.text, "package ledger\n") || !slices.Contains(idioms.Of("go"), d.edits[0].Text[1:]) {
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

func TestEachVariantGetsAnEarlyTurn(t *testing.T) {
	cases := []*testcase.Case{opened("a.c", "c", "int x;\n")}
	m := newMutator(t, "full", &cases)
	for _, variant := range m.Preset.Variants {
		d := m.newDraft(m.Prepare(cases[0]))
		if !reconfigure(d) || len(d.Case.Files) != 2 || variant.Files[d.Case.Files[1].Path] != d.Case.Files[1].Text {
			t.Errorf("got the files %q, want %q", d.Case.Files, variant.Files)
		}
	}
}
