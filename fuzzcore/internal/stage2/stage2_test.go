package stage2

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/habits"
	"github.com/lspproxy/lspproxy/internal/schema"
	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/testcase"
)

func newDispatcher(style Style, capabilities string) (*Dispatcher, *rand.Rand) {
	d := NewDispatcher(style, habits.Learn(nil, nil), nil)
	d.Declare(&executor.ServerInfo{Capabilities: []byte(capabilities)})
	return d, rand.New(rand.NewPCG(5, 6))
}

func newScene(content string) *Scene {
	c := &testcase.Case{Files: []testcase.File{{Path: "a", Text: content}}, Steps: []testcase.Step{{Op: testcase.OpOpen, Path: "a"}}}
	return &Scene{Case: c, Path: "a", Text: content, Tree: syntax.Tokenize(content), Pairs: map[int]Pair{}}
}

func holes[T any](params any) (found []T) {
	testcase.MapHoles(params, func(hole any) any {
		if h, ok := hole.(T); ok {
			found = append(found, h)
		}
		return hole
	})
	return found
}

// hoverShare returns the part of many hovers that land in the bytes [start, end].
func hoverShare(d *Dispatcher, r *rand.Rand, s *Scene, start, end int) float64 {
	const n = 1000
	inside := 0
	for range n {
		if at := d.aim(r, s, d.byName["textDocument/hover"]).at; at >= start && at <= end {
			inside++
		}
	}
	return float64(inside) / n
}

func TestEveryMethodIsSentAndAdvertisedOnesMost(t *testing.T) {
	d, r := newDispatcher(Living, `{"hoverProvider": true, "definitionProvider": {}, "renameProvider": false}`)
	sent, total := map[string]int{}, 0
	for range 1500 {
		s := newScene("f(x, 😀)\r\n")
		d.Ask(r, s, 10)
		if err := s.Case.Validate(); err != nil {
			t.Fatal(err)
		}
		result := &executor.Result{Outcome: executor.OK}
		for i, step := range s.Case.Steps[1:] {
			sent[step.Method]++
			if total++; step.Op == testcase.OpRequest {
				result.Replies = append(result.Replies, executor.Reply{Step: i + 1, Result: json.RawMessage(`[1]`)})
			}
		}
		d.Learn(s.Case, s.Pairs, result)
	}
	for _, m := range schema.ClientMethods() {
		if sent[m.Name] == 0 && !slices.Contains(elsewhere, m.Name) {
			t.Errorf("%s was never sent", m.Name)
		}
	}
	if advertised := sent["textDocument/hover"] + sent["textDocument/definition"]; advertised < total*3/4 {
		t.Errorf("only %d of %d went to the advertised methods", advertised, total)
	}
}

func TestDependentRequestsReferToTheirProducers(t *testing.T) {
	d, r := newDispatcher(Living, `{}`)
	for method, producer := range map[string]string{
		"callHierarchy/incomingCalls":            "textDocument/prepareCallHierarchy",
		"callHierarchy/outgoingCalls":            "textDocument/prepareCallHierarchy",
		"typeHierarchy/supertypes":               "textDocument/prepareTypeHierarchy",
		"typeHierarchy/subtypes":                 "textDocument/prepareTypeHierarchy",
		"completionItem/resolve":                 "textDocument/completion",
		"codeAction/resolve":                     "textDocument/codeAction",
		"codeLens/resolve":                       "textDocument/codeLens",
		"documentLink/resolve":                   "textDocument/documentLink",
		"inlayHint/resolve":                      "textDocument/inlayHint",
		"workspaceSymbol/resolve":                "workspace/symbol",
		"workspace/executeCommand":               "textDocument/codeAction",
		"textDocument/semanticTokens/full/delta": "textDocument/semanticTokens/full",
		"textDocument/diagnostic":                "textDocument/diagnostic",
		"textDocument/codeAction":                "", // the open step, and so its diagnostics
	} {
		linked := false
		for range 40 {
			s := newScene("f(x)")
			d.emit(r, s, d.byName[method], target{})
			for _, ref := range holes[testcase.Ref](s.Case.Steps[len(s.Case.Steps)-1].Params) {
				linked = linked || slices.ContainsFunc(s.Case.Steps, func(s testcase.Step) bool { return s.ID == ref.Step && s.Method == producer })
			}
		}
		if !linked {
			t.Errorf("%s never refers to %q", method, producer)
		}
	}
}

func TestAiming(t *testing.T) {
	content := strings.Repeat("word ", 400) + "(7)" + strings.Repeat(" word", 400)
	rare, word := strings.Index(content, "7"), 1000
	observed := func(kind testcase.ObservationKind) func(*Scene) {
		return func(s *Scene) {
			s.Case.Observed = []testcase.Observation{{Kind: kind, Spans: []testcase.Span{{Path: "a", Edit: testcase.Edit{Start: word, End: word + 4}}}}}
		}
	}
	// Uniform choice would put about 0.001 on any one token.
	for name, tt := range map[string]struct {
		style   Style
		prepare func(*Scene)
		at      int
		atLeast float64
	}{
		"a rare signature": {Paper, func(*Scene) {}, rare, 0.1},
		"a symbol":         {Paper, observed(testcase.Symbol), word, 0.2},
		"a diagnostic":     {Paper, observed(testcase.Diagnostic), word, 0.2},
		"the change":       {Living, func(s *Scene) { s.Changed = [][2]int{{rare, rare + 1}} }, rare, 0.2},
	} {
		d, r := newDispatcher(tt.style, `{}`)
		s := newScene(content)
		tt.prepare(s)
		if got := hoverShare(d, r, s, tt.at, tt.at+4); got < tt.atLeast {
			t.Errorf("%s gets %.3f of the requests, want at least %.1f", name, got, tt.atLeast)
		}
	}
}

func TestUntriedPairsWinAndFatalOnesLose(t *testing.T) {
	d, _ := newDispatcher(Living, `{}`)
	s, hover := newScene("word 7"), d.byName["textDocument/hover"]
	word, number := s.Tree.At(0), s.Tree.At(5)
	if first, second := d.leastTried(s, hover, []int{word, number}), d.leastTried(s, hover, []int{word, number}); first != word || second != number {
		t.Fatalf("tried nodes %d and %d, want each once", first, second)
	}
	s.add(testcase.Step{Op: testcase.OpRequest, Method: hover.Name}, Pair{hover, s.Tree.Signature(word, signatureLevel)})
	d.Learn(s.Case, s.Pairs, &executor.Result{Outcome: executor.Crash, Failure: executor.Failure{Step: 1}})
	for range 10 {
		if d.leastTried(s, hover, []int{word, number}) == word {
			t.Fatal("went back to the pair that crashed")
		}
	}
}

func TestInvalidPlacesAreRare(t *testing.T) {
	d, r := newDispatcher(Living, `{}`)
	s, faults := newScene("f(x, 😀) + y\n"), map[testcase.Fault]int{}
	for range 10_000 {
		faults[d.aim(r, s, d.byName["textDocument/codeAction"]).fault]++
	}
	if len(faults) != 5 || faults[""] < 9800 {
		t.Errorf("got %v, want all four faults in under 2%%", faults)
	}
}

func TestAScriptIsReaimedBySignature(t *testing.T) {
	d, r := newDispatcher(Living, `{}`)
	donor := newScene("a b [7] c")
	donor.add(testcase.Step{Op: testcase.OpRequest, Method: "textDocument/hover", Params: testcase.Place{Path: "a", Offset: 5}}, Pair{})
	script := ScriptOf(donor.Case, 10, func(_, content string) *syntax.Tree { return syntax.Tokenize(content) })
	s := newScene("1 x y z w [42] 3")
	d.Perform(r, s, script)
	step := s.Case.Steps[1]
	if at := holes[testcase.Place](step.Params)[0].Offset; step.Method != "textDocument/hover" || at < 11 || at > 13 {
		t.Errorf("got %s at byte %d, want a hover on the number in brackets", step.Method, at)
	}
}

func TestEmptyReplies(t *testing.T) {
	for result, want := range map[string]bool{
		`null`: true, `[]`: true, `{}`: true, `{"isIncomplete":false,"items":[]}`: true, `{"resultId":"1","data":[]}`: true,
		`[0]`: false, `{"contents":"x"}`: false, `"file:///a"`: false,
	} {
		if got := isEmpty([]byte(result)); got != want {
			t.Errorf("isEmpty(%s) = %v", result, got)
		}
	}
}
