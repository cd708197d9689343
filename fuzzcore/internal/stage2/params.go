package stage2

import (
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lspproxy/lspproxy/fuzzcore/internal/choose"
	"github.com/lspproxy/lspproxy/internal/reply"
	"github.com/lspproxy/lspproxy/internal/schema"
	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/testcase"
)

// A filler supplies the parts of one operation's parameters that must fit the code.
type filler struct {
	d *Dispatcher
	r *rand.Rand
	s *Scene
	m *method
	t target
	// diagnostic is set when the operation is about one that the server published.
	diagnostic *testcase.Ref
	dependent  bool
}

// emit appends an operation, after any that it depends on, and reports whether
// there was one.
func (d *Dispatcher) emit(r *rand.Rand, s *Scene, m *method, t target) (dependent bool) {
	f := &filler{d: d, r: r, s: s, m: m, t: t}
	if d.style != Blind && m.Name == "textDocument/codeAction" && choose.Chance(r, 0.25) {
		f.diagnostic = &testcase.Ref{Step: s.lastChange(), Index: r.IntN(maxIndex)}
	}
	step := testcase.Step{Op: testcase.OpRequest, Method: m.Name, Params: schema.Generate(r, m.Params, f.fill)}
	if m.Notification {
		step.Op = testcase.OpNotify
	}
	s.add(step, Pair{m, t.signature})
	return f.dependent && m.placed
}

// maxIndex has many divisors, so it is even modulo the usual numbers of items.
const maxIndex = 120

func (f *filler) fill(site schema.Site) (any, bool) {
	if value, ok := f.plain(site); ok {
		return value, true
	}
	if f.d.style == Blind {
		return f.blind(site)
	}
	if p, ok := producers[site.Type]; ok {
		return f.produce(p), true
	}
	if p, ok := producers[site.Owner+"."+site.Property]; ok {
		if site.Optional && choose.Chance(f.r, 0.8) {
			return schema.Omit, true
		}
		return f.produce(p), true
	}
	switch site.Type {
	case "Position":
		return f.place(f.t.at, f.t.fault), true
	case "Range":
		return f.selection(), true
	case "[]Diagnostic":
		if f.diagnostic == nil {
			return []any{}, true
		}
		return []any{*f.diagnostic}, true
	case "string":
		return f.word(site)
	}
	return nil, false
}

// plain answers for what does not depend on the code.
func (f *filler) plain(site schema.Site) (any, bool) {
	switch {
	case site.Type == "DocumentUri" || site.Type == "URI" || site.Property == "uri" || site.Property == "oldUri":
		if site.Owner == "WorkspaceFolder" {
			return testcase.URI(path.Dir(f.s.Path)), true
		}
		return testcase.URI(f.s.Path), true
	case site.Property == "newUri":
		return testcase.URI(path.Join(path.Dir(f.s.Path), "renamed"+path.Ext(f.s.Path))), true
	case site.Optional && slices.Contains([]string{"workDoneToken", "partialResultToken", "only", "identifier"}, site.Property):
		// These narrow or divert the reply.
		return schema.Omit, choose.Chance(f.r, 0.9)
	case site.Property == "tabSize":
		return 1 << f.r.IntN(4), true
	}
	return nil, false
}

// blind guesses positions within a screenful, where most of a small file is.
func (f *filler) blind(site schema.Site) (any, bool) {
	if site.Type != "Position" {
		return nil, false
	}
	return map[string]any{"line": f.r.IntN(1 << f.r.IntN(8)), "character": f.r.IntN(1 << f.r.IntN(8))}, true
}

// produce emits the request that a parameter comes from, and refers to its reply.
func (f *filler) produce(p producer) testcase.Ref {
	name := p.methods[0]
	if choose.Chance(f.r, 0.1) {
		name = choose.One(f.r, p.methods)
	}
	f.dependent = true
	ref := testcase.Ref{Pick: p.pick, Index: f.r.IntN(maxIndex)}
	ref.Fallback = reply.Saved(f.s.Case.Observed, name, ref)
	if p.pick == "resultId" {
		// The difference from an earlier text is the one worth computing.
		earlier := slices.IndexFunc(f.s.Case.Steps, func(s testcase.Step) bool { return s.Method == name && s.ID != 0 })
		if earlier >= 0 {
			ref.Step = f.s.Case.Steps[earlier].ID
			return ref
		}
	}
	f.d.emit(f.r, f.s, f.d.byName[name], f.t)
	ref.Step = f.s.Case.Steps[len(f.s.Case.Steps)-1].ID
	return ref
}

func (f *filler) place(offset int, fault testcase.Fault) testcase.Place {
	if fault == testcase.Inverted {
		fault = ""
	}
	return testcase.Place{Path: f.s.Path, Offset: offset, Fault: fault}
}

func (f *filler) selection() any {
	if f.diagnostic != nil {
		ref := *f.diagnostic
		ref.Member = "range"
		return ref
	}
	t := f.t
	if f.m.whole && choose.Chance(f.r, 0.8) {
		t.start, t.end = 0, len(f.s.Text)
	}
	start, end := f.place(t.start, ""), f.place(t.end, t.fault)
	if t.fault == testcase.Inverted {
		start, end = end, start
		end.Fault = testcase.Inverted
	}
	return map[string]any{"start": start, "end": end}
}

// word answers for the strings that people take from the code.
func (f *filler) word(site schema.Site) (any, bool) {
	if choose.Chance(f.r, 0.05) {
		return nil, false
	}
	switch site.Property {
	case "ch", "triggerCharacter":
		if c, size := utf8.DecodeLastRuneInString(f.s.Text[:f.t.at]); size > 0 && choose.Chance(f.r, 0.7) {
			return string(c), true
		}
		return choose.One(f.r, []string{"\n", ".", "(", ",", ":", ">", ";", "}"}), true
	case "newName":
		return choose.One(f.r, []string{f.name(), f.name() + "2", "renamed", "Renamed", "_", "é"}), true
	case "query":
		name := f.name()
		return name[:text.Floor(name, f.r.IntN(len(name)+1))], true
	}
	return nil, false
}

// name returns some name from the document.
func (f *filler) name() string {
	const longest = 40
	if f.s.Tree == nil {
		return "x"
	}
	name := f.s.nodeText(f.s.identifierFrom(f.r.IntN(len(f.s.Tree.Nodes))))
	return strings.TrimSpace(name[:text.Floor(name, longest)])
}
