package mutate

import (
	"encoding/json"
	"maps"
	"slices"

	"go.lsp.dev/jsonrpc2"

	"github.com/lspproxy/lspproxy/fuzzcore/internal/choose"
	"github.com/lspproxy/lspproxy/fuzzcore/internal/stage1"
	"github.com/lspproxy/lspproxy/fuzzcore/internal/stage1/textual"
	"github.com/lspproxy/lspproxy/internal/frame"
	"github.com/lspproxy/lspproxy/internal/schema"
	"github.com/lspproxy/lspproxy/testcase"
)

// maxOperations bounds the sequence that a baseline's mutants add to.
const maxOperations = 40

// project returns a case with the files that the language needs, and one source.
func (m *Mutator) project(source string) *testcase.Case {
	c := &testcase.Case{Files: []testcase.File{{Path: m.Language.FileName, Text: source}}}
	for _, name := range slices.Sorted(maps.Keys(m.Language.Project)) {
		c.Files = append(c.Files, testcase.File{Path: name, Text: m.Language.Project[name]})
	}
	return c
}

// generatedProgram is the paper's seed: one random program, opened once.
func generatedProgram(m *Mutator) *Mutant {
	c := m.project(stage1.Generate(m.r, m.Language, m.pool, m.FragmentRate))
	c.Append(testcase.Step{Op: testcase.OpOpen, Path: m.Language.FileName, Language: m.Language.ID})
	d := m.newDraft(m.Prepare(c))
	d.finish()
	return &d.Mutant
}

// twoStages is the paper's mutation: change the file's only text, then insert
// operations into the parent's sequence.
func twoStages(d *draft) bool {
	// A recording's messages are about texts that its edits have made.
	if steps := d.parent.original.Steps; len(steps) > 0 && !slices.ContainsFunc(steps[1:], isNoMessage) {
		d.Case = d.parent.original.Clone()
	}
	d.rewrite(d.proposeMany(d.few())...)
	excess := float64(len(d.Case.Steps)) / (2 * maxOperations)
	d.Case.DropRequests(func(i int) bool { return d.Case.Steps[i].Method == "shutdown" || d.chance(excess) })
	d.Case.Steps = slices.DeleteFunc(d.Case.Steps, func(s testcase.Step) bool { return s.Op == testcase.OpNotify })
	return d.finish()
}

func isNoMessage(s testcase.Step) bool {
	return s.Op != testcase.OpRequest && s.Op != testcase.OpNotify && s.Op != testcase.OpCancel
}

// message generates any message from the protocol's grammar. Its terminals for
// URIs and languages are the real ones, or nothing would get past parsing.
func (m *Mutator) message(document any) testcase.Step {
	method := choose.One(m.r, schema.ClientMethods())
	if choose.Chance(m.r, 0.15) || method.Name == "exit" {
		method = schema.Lookup("textDocument/didOpen")
	}
	step := testcase.Step{Op: testcase.OpRequest, Method: method.Name, Params: m.parameters(method, document)}
	if method.Notification {
		step.Op = testcase.OpNotify
	}
	return step
}

func (m *Mutator) parameters(method *schema.Method, document any) any {
	return schema.Generate(m.r, method.Params, func(site schema.Site) (any, bool) {
		if site.Property == "languageId" {
			return m.Language.ID, true
		}
		return document, site.Type == "DocumentUri" || site.Type == "URI"
	})
}

// closing waits for the work that the messages before it have started.
func closing(document any) testcase.Step {
	return testcase.Step{
		Op: testcase.OpRequest, Method: "textDocument/documentSymbol",
		Params: map[string]any{"textDocument": map[string]any{"uri": document}},
	}
}

// generatedMessages is LspGram's seed.
func generatedMessages(m *Mutator) *Mutant {
	c, document := m.project(m.Language.Prelude), testcase.URI(m.Language.FileName)
	for range requestsPerChange {
		c.Append(m.message(document))
	}
	c.Append(closing(document))
	return &Mutant{Case: c}
}

// mutateMessages is LspGram: it regenerates, splices, repeats and drops subtrees
// of a sequence of messages.
func mutateMessages(d *draft) bool {
	steps, document := d.Case.Steps[:len(d.Case.Steps)-1], testcase.URI(d.Language.FileName)
	for range d.few() {
		i := d.r.IntN(len(steps))
		switch d.r.IntN(4) {
		case 0:
			steps = slices.Insert(steps, i, d.message(document))
		case 1:
			steps = slices.Insert(steps, i, choose.One(d.r, d.donor().Steps))
		case 2:
			steps[i] = d.message(document)
		default:
			steps[i].Params = d.graft(steps[i].Params, d.parameters(schema.Lookup(steps[i].Method), document))
		}
	}
	for len(steps) > maxOperations {
		i := d.r.IntN(len(steps))
		steps = slices.Delete(steps, i, i+1)
	}
	d.Case.Steps = append(steps, closing(document))
	return true
}

// graft returns old with one subtree taken from a fresh value of the same type.
func (d *draft) graft(old, fresh any) any {
	oldObject, _ := old.(map[string]any)
	freshObject, _ := fresh.(map[string]any)
	if len(oldObject) == 0 || len(freshObject) == 0 {
		return fresh
	}
	key := choose.One(d.r, slices.Sorted(maps.Keys(freshObject)))
	out := maps.Clone(oldObject)
	out[key] = d.graft(oldObject[key], freshObject[key])
	return out
}

// generatedStream is LspBin's seed: one of LspGram's, as bytes on the wire.
func generatedStream(m *Mutator) *Mutant {
	var stream []byte
	// Bytes cannot follow the workspace, so they name a document outside it.
	document := "file:///lspproxy/" + m.Language.FileName
	for i := range requestsPerChange {
		step := m.message(document)
		params, _ := json.Marshal(step.Params) // It is generated JSON.
		body := jsonrpc2.AppendNotification(nil, step.Method, params)
		if step.Op == testcase.OpRequest {
			body = jsonrpc2.AppendCall(nil, jsonrpc2.NewNumberID(int64(-1-i)), step.Method, params)
		}
		if step.Method != "workspace/executeCommand" { // The executor would refuse the whole stream.
			stream = frame.Append(stream, body)
		}
	}
	c := m.project(m.Language.Prelude)
	c.Append(testcase.Step{Op: testcase.OpRaw, Bytes: stream})
	return &Mutant{Case: c}
}

// mutateStream is LspBin.
func mutateStream(d *draft) bool {
	step := &d.Case.Steps[0]
	step.Bytes = textual.HavocBytes(d.r, step.Bytes, d.donor().Steps[0].Bytes)
	return len(step.Bytes) <= 4*maxText
}
