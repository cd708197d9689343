package executor

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"time"

	"go.lsp.dev/protocol"

	"github.com/lspproxy/lspproxy/executor/internal/conn"
	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/testcase"
)

// A play is one case being run on one server.
type play struct {
	*server
	ctx   context.Context
	limit time.Duration
	// steps is what is really played: the way from the previous case, this
	// case's steps from index first on, and the barriers.
	steps []testcase.Step
	first int

	requests []*call
	labelled map[int]*call
	changed  map[int]string // the path of each labelled open or edit
	decoded  map[*call]any
	mappers  map[string]*text.Mapper
	// lastChange is the index in the case of the last step that changed a text.
	lastChange int
	// garbled is set after raw bytes, and exiting after shutdown or exit. Either
	// way the server owes no more answers.
	garbled, exiting bool
	// broken is set if raw bytes were not whole messages.
	broken bool
}

// run plays a case and reports on it. After a failure the server is spent.
func (s *server) run(ctx context.Context, c *testcase.Case, limit time.Duration) (*Result, error) {
	p := &play{
		server: s, ctx: ctx, limit: limit,
		labelled: map[int]*call{}, changed: map[int]string{}, decoded: map[*call]any{}, mappers: map[string]*text.Mapper{},
	}
	p.steps, p.first = s.transition(c)
	s.offered = nil
	s.conn.ForgetStderr()
	err := p.playAll()
	s.journal = append(s.journal, journalEntry{c: c, played: p.steps, barriers: p.first + len(c.Steps)})

	result := &Result{Outcome: OK}
	switch {
	case errors.Is(err, conn.ErrClosed):
		result.Outcome, result.Failure = p.died()
	case errors.Is(err, conn.ErrTimeout):
		result.Outcome, result.Failure = p.hung()
	case err != nil:
		s.spent = true
		return nil, err
	default:
		result.observe = p.observer(c)
	}
	for _, request := range p.requests {
		result.Replies = append(result.Replies, request.Reply)
	}
	if s.probe != nil {
		result.Features = s.probe.Collect()
	}
	cpu := s.process.CPU()
	result.CPU, s.cpu, result.Server = cpu-s.cpu, cpu, s.info
	return result, nil
}

func (p *play) playAll() error {
	for i := range p.steps {
		if err := p.play(&p.steps[i], i-p.first); err != nil {
			return err
		}
	}
	if p.garbled || p.exiting {
		return p.hangUp()
	}
	if err := p.await(func() bool { return len(p.calls) == 0 }); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(p.documents)) {
		if p.documents[name].unsettled {
			p.steps = append(p.steps, p.barrierStep(name))
			if err := p.settle(name); err != nil {
				return err
			}
		}
	}
	if n := len(p.steps); n == 0 || p.steps[n-1].Op != testcase.OpRequest {
		// Notifications came last: a reply shows that the server survived them.
		return p.await(p.request(p.barrier, p.barrierParams(p.anyDocument()), -1).answered)
	}
	return nil
}

func (p *play) await(done func() bool) error { return p.conn.Await(p.ctx, p.limit, done) }

func (p *play) flush() error { return p.await(func() bool { return true }) }

// play takes one step, whose index in the case is negative in a transition.
func (p *play) play(step *testcase.Step, index int) error {
	switch step.Op {
	case testcase.OpRequest, testcase.OpNotify:
		return p.message(step, index)
	case testcase.OpCancel:
		if c := p.labelled[step.Target]; c != nil && !c.Skipped {
			p.notify(protocol.MethodCancelRequest, p.marshal(map[string]any{"id": c.id}))
		}
		return nil
	case testcase.OpRaw:
		p.raw(step.Bytes)
		return nil
	}
	before := p.state.Open[step.Path].Text
	if err := p.state.Apply(step); err != nil {
		return err
	}
	if step.Op != testcase.OpSave {
		p.lastChange = index
	}
	if step.ID != 0 {
		p.changed[step.ID] = step.Path
	}
	return p.synchronize(step, before)
}

// synchronize tells the disk and the server of a step that the state has taken.
func (p *play) synchronize(step *testcase.Step, before string) error {
	id := map[string]any{"uri": p.scratch.uri(step.Path)}
	params := map[string]any{"textDocument": id}
	now := p.state.Open[step.Path]
	switch step.Op {
	case testcase.OpOpen:
		// Versions never repeat, so late diagnostics are not taken for new ones.
		p.lastID++
		p.documents[step.Path] = &document{version: int(p.lastID), unsettled: true}
		id["languageId"], id["version"], id["text"] = now.Language, p.lastID, now.Text
		p.notify(protocol.MethodTextDocumentDidOpen, marshalText(params))
	case testcase.OpEdit:
		if len(step.Edits) == 0 {
			return nil
		}
		p.lastID++
		doc := p.documents[step.Path]
		doc.version, doc.unsettled = int(p.lastID), true
		id["version"], params["contentChanges"] = doc.version, p.contentChanges(step, before, now.Text)
		p.notify(protocol.MethodTextDocumentDidChange, marshalText(params))
	case testcase.OpSave:
		if err := p.writeFile(step.Path, now.Text, false); err != nil {
			return err
		}
		if p.saveText {
			params["text"] = now.Text
		}
		p.notify(protocol.MethodTextDocumentDidSave, marshalText(params))
	case testcase.OpClose:
		// Closing would cancel the work that the last change asked for.
		if err := p.settle(step.Path); err != nil {
			return err
		}
		delete(p.documents, step.Path)
		p.notify(protocol.MethodTextDocumentDidClose, marshalText(params))
	case testcase.OpDisk:
		return p.writeFile(step.Path, step.Text, step.Delete)
	}
	return nil
}

func (p *play) contentChanges(step *testcase.Step, before, after string) []any {
	if step.Full || !p.incremental {
		return []any{map[string]any{"text": after}}
	}
	changes := make([]any, len(step.Edits))
	for i, e := range step.Edits {
		e = e.Widen(before)
		changes[i] = map[string]any{"range": text.NewMapper(before, p.encoding).OffsetsRange(e.Start, e.End), "text": e.Text}
		before = e.Apply(before)
	}
	return changes
}

func (p *play) writeFile(name, content string, remove bool) error {
	if err := p.flush(); err != nil {
		return err
	}
	if remove {
		return p.scratch.files.RemoveAll(path.Join("workspace", name))
	}
	return p.scratch.write("workspace", name, content)
}
