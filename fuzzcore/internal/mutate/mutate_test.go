package mutate

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/casename"
	"github.com/lspproxy/lspproxy/internal/habits"
	"github.com/lspproxy/lspproxy/internal/preset"
	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/seedgen"
	"github.com/lspproxy/lspproxy/testcase"
)

const allCapabilities = `{"hoverProvider": true, "completionProvider": {"resolveProvider": true}, "signatureHelpProvider": {},
	"definitionProvider": true, "referencesProvider": true, "documentHighlightProvider": true, "renameProvider": true,
	"codeActionProvider": true, "callHierarchyProvider": true, "inlayHintProvider": true, "documentSymbolProvider": true,
	"semanticTokensProvider": {"full": {"delta": true}}, "executeCommandProvider": {}}`

func recorded(tb testing.TB, server string) []*testcase.Case {
	tb.Helper()
	inputs, err := seedgen.Seeds(tb.Context(), []string{"../../../testdata/sessions/" + server}, nil)
	if err != nil {
		tb.Fatal(err)
	}
	var cases []*testcase.Case
	for _, in := range inputs {
		cases = append(cases, in.Cases...)
	}
	return cases
}

func opened(path, language, content string) *testcase.Case {
	return &testcase.Case{
		Files: []testcase.File{{Path: path, Text: content}},
		Steps: []testcase.Step{{Op: testcase.OpOpen, Path: path, Language: language}},
	}
}

// newMutator returns a mutator for clangd that has learned from the cases, and
// takes donors from them.
func newMutator(tb testing.TB, strategy string, cases *[]*testcase.Case) *Mutator {
	tb.Helper()
	parser := syntax.NewParser()
	tb.Cleanup(parser.Close)
	s, err := StrategyNamed(strategy)
	if err != nil {
		tb.Fatal(err)
	}
	mix, _ := Mix{}.Check()
	e := NewEngine(Config{
		Strategy: s, Mix: mix, FragmentRate: 0.2, Language: syntax.ByName("cpp"),
		Preset: preset.For([]string{"clangd"}), Habits: habits.Learn(*cases, parser),
	})
	for _, c := range *cases {
		_, document, _ := Focus(c)
		e.AddFragments(syntax.ByPath(document.Path), document.Text, parser)
	}
	e.Declare(&executor.ServerInfo{Capabilities: []byte(allCapabilities)})
	r := rand.New(rand.NewPCG(1, 2))
	return e.NewMutator(r, parser, func() *testcase.Case { return (*cases)[r.IntN(len(*cases))] })
}

// checkPlaces sends each valid place through every encoding and back.
func checkPlaces(t *testing.T, c *testcase.Case) {
	t.Helper()
	state := c.StateAt(0)
	for i := range c.Steps {
		testcase.MapHoles(c.Steps[i].Params, func(hole any) any {
			place, ok := hole.(testcase.Place)
			content, _ := state.Text(place.Path)
			if !ok || place.Offset > 0 && strings.HasPrefix(content[place.Offset-1:], "\r\n") {
				return hole
			}
			for _, enc := range []text.Encoding{text.UTF8, text.UTF16, text.UTF32} {
				m := text.NewMapper(content, enc)
				if got, exact := m.PositionOffset(m.OffsetPosition(place.Offset)); got != place.Offset || !exact {
					t.Fatalf("step %d: byte %d comes back from %s as %d", i, place.Offset, enc, got)
				}
			}
			return hole
		})
		_ = state.Apply(&c.Steps[i])
	}
}

// withOffer gives a case an offer, as a run would.
func withOffer(c *testcase.Case) *testcase.Case {
	c = c.Clone()
	if _, document, ok := Focus(c); ok {
		end := len(document.Text)
		c.Observed = append(c.Observed[:min(len(c.Observed), 2)], testcase.Observation{Kind: testcase.Offer, Spans: []testcase.Span{
			{Path: document.Path, Edit: text.Edit{Text: "é"}}, {Path: document.Path, Edit: text.Edit{Start: end, End: end, Text: "\r\n"}},
		}})
	}
	return c
}

func TestEveryScenarioKeepsCasesValid(t *testing.T) {
	cases := slices.Concat(recorded(t, "clangd"), recorded(t, "gopls"), []*testcase.Case{
		opened("a.cpp", "cpp", "#include <x>\r\nint größe = 1; // 😀\r\nint f(int a) { return a + größe; }\r\n"),
		opened("a.unknown", "unknown", "(define (f x) [+ x \"😀\"])\r"),
		opened("empty.c", "c", ""),
	})
	m := newMutator(t, "full", &cases)
	for _, s := range m.Strategy.scenarios {
		applied := 0
		for range 60 {
			parent := withOffer(m.donor())
			name := casename.Namer{}.Name(parent)
			d := m.newDraft(m.Prepare(parent))
			if !s.play(d) || !d.withinLimits() {
				continue
			}
			applied++
			if err := d.Case.Validate(); err != nil {
				t.Fatalf("%s: %v", s.name, err)
			}
			if (casename.Namer{}).Name(parent) != name {
				t.Fatalf("%s changed the parent", s.name)
			}
			checkPlaces(t, d.Case)
			if applied%6 == 0 {
				cases = append(cases, d.Case)
			}
		}
		if applied < 10 {
			t.Errorf("%s applied only %d times in 60", s.name, applied)
		}
	}
}

func TestDeliveriesEndInTheChangedText(t *testing.T) {
	const before = "int f(int größe);\r\nint x = f(1); // 😀\r\n"
	cases := []*testcase.Case{opened("a.c", "c", before)}
	m := newMutator(t, "full", &cases)
	e := text.Edit{Start: strings.Index(before, "f(1)"), End: strings.Index(before, "; //"), Text: "g(s.é, 😀)"}
	for name, tt := range map[string]struct {
		how   delivery
		edits int
		asks  string
	}{
		"pasted": {pasted, 1, ""}, "whole": {sentWhole, 1, ""}, "in two parts": {inTwoParts, 1, ""},
		"backspaced": {backspaced, 5, ""}, "typed": {typed, 10, "textDocument/signatureHelp"},
	} {
		d := m.newDraft(m.Prepare(cases[0]))
		tt.how(d, e)
		edits, asked := 0, tt.asks == ""
		for _, step := range d.Case.Steps {
			if step.Op == testcase.OpEdit {
				edits++
			}
			asked = asked || step.Method == tt.asks
		}
		if got := d.Case.StateAt(len(d.Case.Steps)).Open["a.c"].Text; got != e.Apply(before) || edits != tt.edits || !asked {
			t.Errorf("%s: got %q in %d edits (asked %q: %v), want %q in %d", name, got, edits, tt.asks, asked, e.Apply(before), tt.edits)
		}
	}
}

func TestAnOfferBecomesALiteralEdit(t *testing.T) {
	cases := []*testcase.Case{withOffer(opened("a.c", "c", "int x;"))}
	m := newMutator(t, "full", &cases)
	d := m.newDraft(m.Prepare(cases[0]))
	if !acceptOffer(d) || d.Case.StateAt(2).Open["a.c"].Text != "éint x;\r\n" {
		t.Errorf("got the steps %+v", d.Case.Steps)
	}
}

func TestStrategiesAreWhatTheyClaim(t *testing.T) {
	// Each lists what its mutants must all have, between them, and nothing else.
	for strategy, want := range map[string][]string{
		"lspfuzz": {"open", "place", "request"},
		"nc":      {"open", "request"},
		"2d":      {"open", "request"},
		"gram":    {"request"},
		"bin":     {"raw"},
		"text":    {"edit", "open", "place", "request"},
	} {
		cases := recorded(t, "clangd")
		m := newMutator(t, strategy, &cases)
		if !m.Strategy.UsesInputs() {
			cases = []*testcase.Case{m.Seed().Case, m.Seed().Case}
		}
		var got []string
		for range 60 {
			c := m.Mutate(m.Prepare(m.donor())).Case
			if err := c.Validate(); err != nil {
				t.Fatalf("%s: %v", strategy, err)
			}
			cases = append(cases, c)
			for _, step := range c.Steps {
				got = append(got, strings.Replace(string(step.Op), "notify", "request", 1))
				testcase.MapHoles(step.Params, func(hole any) any {
					if _, ok := hole.(testcase.Place); ok {
						got = append(got, "place")
					}
					return hole
				})
			}
		}
		slices.Sort(got)
		if got = slices.Compact(got); !slices.Equal(got, want) {
			t.Errorf("%s makes %q, want %q", strategy, got, want)
		}
	}
}

func TestTheSameSeedGivesTheSameMutants(t *testing.T) {
	var runs [2][]*testcase.Case
	for i := range runs {
		cases := recorded(t, "gopls")
		m := newMutator(t, "full", &cases)
		for range 60 {
			runs[i] = append(runs[i], m.Mutate(m.Prepare(m.donor())).Case)
		}
	}
	if !reflect.DeepEqual(runs[0], runs[1]) {
		t.Error("two runs differ")
	}
}

func TestOnlyAnAdaptiveLedgerFollowsYield(t *testing.T) {
	// Mutator 1 finds as much per case as 0 but takes four times as long, and 2 finds nothing.
	for adaptive, want := range map[bool][3]float64{false: {0.5, 0.25, 0.25}, true: {0.94, 0.03, 0.03}} {
		l := &ledger{adaptive: adaptive}
		for _, share := range []float64{2, 1, 1} {
			l.open("m", "change", share, 1)
		}
		for range 500 {
			l.credit([]int{0}, 5, 20*time.Millisecond)
			l.credit([]int{1}, 5, 80*time.Millisecond)
			l.credit([]int{2}, 0, 20*time.Millisecond)
		}
		var got [3]float64
		r := rand.New(rand.NewPCG(3, 4))
		for range 4000 {
			got[l.draw(r, func(int) bool { return true })] += 1.0 / 4000
		}
		for i := range got {
			if math.Abs(got[i]-want[i]) > 0.03 {
				t.Errorf("adaptive %v: drew %.2f, want %.2f", adaptive, got, want)
			}
		}
		if s := l.stats()[1]; s.Runs != 500 || s.Features != 2500 || s.Seconds != 40 {
			t.Errorf("the slow one's statistics are %+v", s)
		}
	}
}

func TestAMixMustBeProbabilities(t *testing.T) {
	for mix, valid := range map[Mix]bool{
		{}: true, {0.33, 0.33, 0.33}: true, {0, 1, 0}: true, {0.5, 0, 0}: false, {2, -1, 0}: false, {math.NaN(), 0, 1}: false,
	} {
		if _, err := mix.Check(); (err == nil) != valid {
			t.Errorf("%v gives the error %v", mix, err)
		}
	}
}

func TestThePapersMutatorsTakeRecordingsToo(t *testing.T) {
	grown := opened("a.cpp", "cpp", "")
	grown.Append(testcase.Step{Op: testcase.OpEdit, Path: "a.cpp", Edits: []testcase.Edit{{Text: "int f(int a) { return a + 1; }\n"}}})
	cases := append(recorded(t, "clangd"), grown)
	m := newMutator(t, "lspfuzz-seeded", &cases)
	for _, c := range slices.Repeat(cases, 10) {
		mutant := m.Mutate(m.Prepare(c))
		_, document, _ := Focus(mutant.Case)
		if err := mutant.Case.Validate(); err != nil || mutant.Text != "" && document.Text != mutant.Text {
			t.Fatalf("got the text %q (%v), want %q", document.Text, err, mutant.Text)
		}
	}
}
