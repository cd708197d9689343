package habits

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/testcase"
)

func learn(t *testing.T, cases ...*testcase.Case) *Habits {
	parser := syntax.NewParser()
	defer parser.Close()
	for _, c := range cases {
		if err := c.Validate(); err != nil {
			t.Fatal(err)
		}
	}
	return Learn(cases, parser)
}

func editing(content string, steps ...testcase.Step) *testcase.Case {
	open := testcase.Step{Op: testcase.OpOpen, Path: "a.c", Language: "c"}
	return &testcase.Case{Files: []testcase.File{{Path: "a.c", Text: content}}, Steps: append([]testcase.Step{open}, steps...)}
}

func edit(start, end int, s string) testcase.Step {
	return testcase.Step{Op: testcase.OpEdit, Path: "a.c", Edits: []testcase.Edit{{Start: start, End: end, Text: s}}}
}

func ask(method string, offset int) testcase.Step {
	params := map[string]any{"position": testcase.Place{Path: "a.c", Offset: offset}}
	return testcase.Step{Op: testcase.OpRequest, Method: method, Params: params}
}

func TestNothingLearned(t *testing.T) {
	h, r := learn(t), rand.New(rand.NewPCG(1, 1))
	_, next := h.Next(r, "edit")
	_, distance := h.Distance(r, "hover")
	_, kind := h.EditKind(r)
	var described strings.Builder
	h.Describe(&described)
	if next || distance || kind || h.Affinity("hover", "x") != 0 || described.Len() > 0 {
		t.Error("empty habits know something")
	}
	want := `{"affinity":{},"distance":{},"edits":{},"next":{},"operations":{}}`
	if data, err := json.Marshal(h); string(data) != want {
		t.Errorf("got %s, %v", data, err)
	}
}

func TestNextFollowsTheCounts(t *testing.T) {
	h := learn(t, editing("", ask("a", 0), ask("b", 0), ask("a", 0), ask("b", 0), ask("a", 0), ask("b", 0), ask("a", 0), edit(0, 0, "x")))
	draws := func() string {
		r := rand.New(rand.NewPCG(1, 2))
		var all strings.Builder
		for range 1000 {
			next, _ := h.Next(r, "a")
			all.WriteString(next[:1])
		}
		return all.String()
	}
	got := draws()
	if b, e := strings.Count(got, "b"), strings.Count(got, "e"); b+e != 1000 || b < 700 || b > 800 || got != draws() {
		t.Errorf("drew b %d times and edit %d times, want three to one and the same again", b, e)
	}
}

func TestPlacesOfRequests(t *testing.T) {
	h := learn(t, editing("int x = (1);", ask("early", 4), edit(8, 8, "fun"), ask("hover", 9), ask("hover", 9)))
	r := rand.New(rand.NewPCG(1, 1))
	if d, ok := h.Distance(r, "hover"); d != -2 || !ok {
		t.Errorf("distance %d, %v, want -2", d, ok)
	}
	if _, ok := h.Distance(r, "early"); ok {
		t.Error("a request before any edit has a distance")
	}
	if n := h.Affinity("hover", "identifier<call_expression"); n != 2 && syntax.ByID("c").HasGrammar() {
		t.Errorf("affinities %v", h.affinity)
	}
}

func TestEditKinds(t *testing.T) {
	full, batch := edit(0, 0, "x"), edit(0, 0, "x")
	full.Full, batch.Edits = true, append(batch.Edits, testcase.Edit{Start: 9, End: 9, Text: "y"})
	for want, steps := range map[string][]testcase.Step{
		"typed:1":              {edit(0, 0, "😀"), ask("a", 0), edit(4, 4, "()"), edit(5, 5, "\n        ")},
		"typed:2":              {edit(0, 0, "a"), edit(10, 10, "b")},
		"backspaced:1 typed:1": {edit(0, 0, "a"), edit(0, 1, "ab"), edit(1, 2, ""), edit(0, 1, "")},
		"pasted:1 undone:1":    {edit(0, 0, "pasted"), edit(0, 6, "")},
		"deleted:1 replaced:1": {edit(0, 3, ""), edit(0, 2, "other")},
		"fullText:1":           {full, full},
		"batched:1":            {batch},
		"":                     {edit(0, 1, "0"), {Op: testcase.OpEdit, Path: "a.c"}},
	} {
		if got := fmt.Sprint(learn(t, editing("0123456789", steps...)).edits.counts()); got != "map["+want+"]" {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestManyCasesAreSampledEvenly(t *testing.T) {
	first, second := editing("", ask("a", 0)), editing("", ask("b", 0))
	var cases []*testcase.Case
	for i := range 10 * maxCases {
		cases = append(cases, map[bool]*testcase.Case{true: first, false: second}[i < 5*maxCases])
	}
	if h := learn(t, cases...); h.times["a"] != maxCases/2 || h.times["b"] != maxCases/2 {
		t.Errorf("read %v", h.times)
	}
}

func TestAddingIsLikeLearningAtOnce(t *testing.T) {
	a, b := editing("int x;", edit(4, 4, "y"), ask("hover", 4)), editing("int f();", ask("hover", 4), edit(0, 3, ""), ask("definition", 1))
	h := &Habits{}
	h.Add(learn(t, a))
	h.Add(learn(t, b))
	got, _ := json.Marshal(h)
	if want, _ := json.Marshal(learn(t, a, b)); string(got) != string(want) {
		t.Errorf("got %s, want %s", got, want)
	}
}
