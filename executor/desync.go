package executor

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.lsp.dev/protocol"

	"github.com/lspproxy/lspproxy/executor/internal/conn"
	"github.com/lspproxy/lspproxy/executor/internal/oracle"
	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/internal/transcript"
	"github.com/lspproxy/lspproxy/testcase"
)

const (
	maxQuestions = 24
	// A server may catch up in the background. A difference counts only if it
	// outlasts these waits, which double.
	firstCatchUp, catchUps = 250 * time.Millisecond, 4

	published = protocol.MethodTextDocumentPublishDiagnostics
)

var (
	// The answers to textual methods depend on one file's text. The others may
	// rightly lag behind changes to other files.
	textual  = []string{protocol.MethodTextDocumentFormatting, protocol.MethodTextDocumentFoldingRange}
	semantic = []string{
		protocol.MethodTextDocumentDocumentSymbol, protocol.MethodTextDocumentSemanticTokensFull,
		protocol.MethodTextDocumentDiagnostic, published,
	}
	// repeatable methods are asked again where the case asked them. Those that
	// rank, or read an index, are not.
	repeatable = []string{
		protocol.MethodTextDocumentHover, protocol.MethodTextDocumentDocumentHighlight,
		protocol.MethodTextDocumentSelectionRange, protocol.MethodTextDocumentInlayHint,
	}
)

// A question's answer should depend only on the texts as they now are.
type question struct {
	method, path string
	params       any
}

// An answer is empty for a request that had no result, and unknown for
// diagnostics that have not come, or do not say which version they are about.
type answer struct {
	value   string
	unknown bool
	id      int64
}

// questions returns none unless the case has edited a document that is still open.
func (p *play) questions(c *testcase.Case) (questions []question) {
	edited, touched := map[string]bool{}, map[string]bool{}
	for _, step := range c.Steps {
		if step.Op == testcase.OpEdit && p.documents[step.Path] != nil {
			edited[step.Path] = true
		}
		if step.Op == testcase.OpEdit || step.Op == testcase.OpDisk {
			touched[step.Path] = true
		}
	}
	if len(edited) == 0 || p.misled || p.reconfigured || !p.watches(Desync) || p.sawLoneCR {
		return nil
	}
	methods := textual
	if len(touched) == 1 {
		methods = slices.Concat(textual, semantic)
		for _, request := range p.requests {
			if request.Step > p.lastChange && !request.excused && slices.Contains(repeatable, request.method) {
				params := c.Steps[request.Step].Params
				questions = append(questions, question{request.method, subject(params), params})
			}
		}
	}
	var fixed []question
	for _, path := range slices.Sorted(maps.Keys(edited)) {
		for _, method := range methods {
			params := map[string]any{"textDocument": map[string]any{"uri": testcase.URI(path)}}
			if method == protocol.MethodTextDocumentFormatting {
				params["options"] = map[string]any{"tabSize": 4, "insertSpaces": true}
			}
			if method == published || p.advertises(method) {
				fixed = append(fixed, question{method, path, params})
			}
		}
	}
	questions = append(fixed, questions...)
	return questions[:min(len(questions), maxQuestions)]
}

func (p *play) ask(questions []question) ([]answer, error) {
	answers := make([]answer, len(questions))
	for i, q := range questions {
		if q.method == published {
			doc := p.documents[q.path]
			answers[i] = answer{value: oracle.Canonical(doc.diagnostics, p.scratch.root), unknown: !doc.diagnosticsAreCurrent()}
			continue
		}
		params, _, err := p.fill(q.params)
		if err != nil {
			return nil, err
		}
		p.steps = append(p.steps, testcase.Step{Op: testcase.OpRequest, Method: q.method, Params: q.params})
		c := p.request(q.method, p.marshal(params), -1)
		c.invalid = true // The case did not ask, so it could not show a fault in the reply.
		if err := p.await(c.answered); err != nil {
			return nil, err
		}
		answers[i] = answer{value: oracle.Canonical(c.Result, p.scratch.root), id: c.id}
	}
	return answers, nil
}

// firstDifference returns an index, or -1.
func firstDifference(a, b []answer) int {
	for i := range a {
		if a[i].value != b[i].value && !a[i].unknown && !b[i].unknown {
			return i
		}
	}
	return -1
}

// suspectDesync is the cheap test for a long-lived process: it closes and reopens
// what was edited. Only a replay can confirm what it finds.
func (p *play) suspectDesync(c *testcase.Case) error {
	questions := p.questions(c)
	before, err := p.ask(questions)
	if err != nil || len(questions) == 0 {
		return err
	}
	reopened := map[string]bool{}
	for _, q := range questions {
		if doc, open := p.state.Open[q.path]; open && !reopened[q.path] {
			reopened[q.path] = true
			err = errors.Join(err, p.playMore(q.path, testcase.Step{Op: testcase.OpSave}, testcase.Step{Op: testcase.OpClose},
				testcase.Step{Op: testcase.OpOpen, Language: doc.Language}))
		}
	}
	if err != nil {
		return err
	}
	after, err := p.ask(questions)
	if err == nil && firstDifference(before, after) >= 0 {
		const signature = "answers differ after reopening"
		p.addFault(fault{outcome: Desync, Failure: Failure{Signature: signature, Title: signature, Step: -1}})
	}
	return err
}

// playMore takes steps on one document after the case's own, and lets it settle.
func (p *play) playMore(path string, steps ...testcase.Step) error {
	for _, step := range steps {
		step.Path = path
		p.steps = append(p.steps, step)
		if err := p.play(&step, -1); err != nil {
			return err
		}
	}
	return p.settle(path)
}

// findDesync compares the server with a fresh one that opens the final texts.
func (p *play) findDesync(c *testcase.Case) error {
	questions := p.questions(c)
	if len(questions) == 0 {
		return nil
	}
	final := c.Fold(len(c.Steps))
	edited, fresh, err := p.lastingAnswers(final, questions)
	i := firstDifference(edited, fresh)
	if err != nil || i < 0 {
		return err
	}
	// A server that does not even agree with itself shows nothing.
	one := questions[i : i+1]
	again, control, err := p.lastingAnswers(final, one)
	if err != nil || firstDifference(again, control) < 0 || again[0].value != edited[i].value || control[0].value != fresh[i].value {
		return err
	}
	return p.explainDesync(one, edited[i], fresh[i])
}

// lastingAnswers asks this server and a fresh one until they agree, or have had
// their time to. If the fresh one fails, there are no answers.
func (p *play) lastingAnswers(final *testcase.Case, questions []question) (edited, fresh []answer, err error) {
	s, err := p.target.start(p.ctx, final, false)
	if err != nil {
		return nil, nil, p.ctx.Err()
	}
	defer s.close()
	other := s.newPlay(p.ctx, final, p.limit)
	failure := other.playAll()
	for round := 0; failure == nil; round++ {
		if edited, err = p.ask(questions); err != nil {
			return nil, nil, err
		}
		if fresh, failure = other.ask(questions); failure == nil && (round == catchUps || firstDifference(edited, fresh) < 0) {
			return edited, fresh, nil
		}
		if err := p.linger(firstCatchUp << round / 2); err != nil {
			return nil, nil, err
		}
		failure = errors.Join(failure, other.linger(firstCatchUp<<round/2))
	}
	return nil, nil, p.ctx.Err()
}

// linger takes what the server says for a while.
func (p *play) linger(d time.Duration) error {
	if err := p.conn.Await(p.ctx, d, func() bool { return false }); !errors.Is(err, conn.ErrTimeout) {
		return err
	}
	return nil
}

// explainDesync signs by cause: a server that is cured by the whole text had
// another text.
func (p *play) explainDesync(one []question, edited, fresh answer) error {
	q, signature := one[0], "answers go stale after edits"
	if doc, open := p.state.Open[q.path]; open {
		whole := testcase.Step{Op: testcase.OpEdit, Full: true, Edits: []testcase.Edit{{End: len(doc.Text), Text: doc.Text}}}
		if err := p.playMore(q.path, whole); err != nil {
			return err
		}
	}
	cured, err := p.ask(one)
	if err != nil {
		return err
	}
	if cured[0].value == fresh.value {
		signature = "the text is wrong after edits"
	}
	from := max(0, text.Diff(edited.value, fresh.value).Start-maxQuote/3)
	p.addFault(fault{
		outcome: Desync, evidence: transcript.Evidence{Differs: true, ID: edited.id, FreshID: fresh.id},
		Failure: Failure{Signature: signature, Title: signature, Step: -1, Detail: fmt.Sprintf(
			"After the edits, %s for %s differs from that of a fresh server that opens the same text.\n\nedited: %s\nfresh:  %s",
			q.method, q.path, excerpt(edited.value, from), excerpt(fresh.value, from))},
	})
	return nil
}

func excerpt(value string, from int) string {
	if from = text.Floor(value, from); from > 0 {
		value = "…" + value[from:]
	}
	return fmt.Sprintf("%.*s", maxQuote, cmp.Or(value, "nothing"))
}
