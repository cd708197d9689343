package executor

import (
	"context"
	"errors"
	"maps"
	"runtime"
	"slices"
	"time"

	"go.lsp.dev/protocol"

	"github.com/lspproxy/lspproxy/executor/internal/conn"
	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/internal/transcript"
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
	// lastChange is the index in the case of the last step that changed a text.
	lastChange int
	// garbled is set after raw bytes, and exiting after shutdown or exit. Either
	// way the server owes no more answers.
	garbled, exiting bool
	// broken is set if raw bytes were not whole messages.
	broken bool
	// invalid is set if the parameters being filled are wrong on purpose, or stale.
	invalid bool
	// sawLoneCR is set if an edit was made to a text that has one.
	sawLoneCR bool
}

func (s *server) newPlay(ctx context.Context, c *testcase.Case, limit time.Duration) *play {
	p := &play{server: s, ctx: ctx, limit: limit, labelled: map[int]*call{}, changed: map[int]string{}, decoded: map[*call]any{}}
	p.steps, p.first = s.transition(c)
	s.offered, s.mappers = nil, map[string]*text.Mapper{}
	s.conn.ForgetStderr()
	return p
}

func (p *play) entry(c *testcase.Case) journalEntry {
	return journalEntry{c: c, played: p.steps, barriers: p.first + len(c.Steps)}
}

// run plays a case, then has inspect look the server over, and reports. After a
// fatal outcome the server is spent.
func (s *server) run(ctx context.Context, c *testcase.Case, limit time.Duration, inspect func(*play) error) (*Result, error) {
	p, started := s.newPlay(ctx, c, limit), time.Now()
	result := &Result{Outcome: OK}
	err := p.playAll()
	played := err == nil
	if played {
		result.observe = p.observer(c)
		err = inspect(p)
	}
	entry := p.entry(c)
	entry.failedLate = played && err != nil
	s.journal = append(s.journal, entry)
	switch {
	case err == nil:
	case errors.Is(err, conn.ErrClosed):
		result.Outcome, result.Failure = p.died()
	case errors.Is(err, conn.ErrGarbled), p.ignored(err):
		s.spent = true
	case errors.Is(err, conn.ErrTimeout):
		result.Outcome, result.Failure = Hang, p.hung()
	default:
		s.spent = true
		return nil, err
	}
	p.conclude(result)
	if s.probe != nil {
		result.Features = append(s.probe.Collect(), s.last.take()...)
	}
	cpu := s.process.CPU()
	result.CPU, s.cpu = cpu-s.cpu, cpu
	if runtime.GOOS != "linux" { // Only there is the time of a running server known.
		result.CPU = time.Since(started)
	}
	return result, nil
}

// conclude adds the replies, and what the oracles found in a server that lives.
func (p *play) conclude(result *Result) {
	result.Server = p.info
	for _, request := range p.requests {
		result.Replies = append(result.Replies, request.Reply)
	}
	faults := p.takeFaults()
	switch {
	case result.Outcome == Memory && !p.watches(Memory):
		result.Outcome, result.Failure = OK, Failure{}
	case result.Outcome == OK && len(faults) > 0:
		// A panic often explains a bad reply, so the outcomes have an order.
		slices.SortStableFunc(faults, func(a, b fault) int { return slices.Index(oracles, a.outcome) - slices.Index(oracles, b.outcome) })
		result.Outcome, result.Failure, result.faults = faults[0].outcome, faults[0].Failure, faults
	}
	if t := transcript.From(p.ctx); t != nil {
		for _, f := range result.faults {
			t.Evidence[f.Signature] = f.evidence
		}
	}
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

// await gives up early on a server that is idle after a panic: the thread that
// owed the reply has died, and every try of the case would wait out the limit.
func (p *play) await(done func() bool) error {
	const glance = 400 * time.Millisecond
	if p.limit < 2*glance {
		return p.conn.Await(p.ctx, p.limit, done)
	}
	err := p.conn.Await(p.ctx, glance, done)
	if !errors.Is(err, conn.ErrTimeout) {
		return err
	}
	if _, panicked := p.panicLine(p.conn.PeekStderr(), nil); panicked && errors.Is(err, conn.ErrIdle) {
		return err
	}
	return p.conn.Await(p.ctx, p.limit-glance, done)
}

func (p *play) flush() error { return p.await(func() bool { return true }) }

// play takes one step, whose index in the case is negative in a transition.
func (p *play) play(step *testcase.Step, index int) error {
	switch step.Op {
	case testcase.OpRequest, testcase.OpNotify:
		return p.message(step, index)
	case testcase.OpCancel:
		if c := p.labelled[step.Target]; c != nil && !c.Skipped {
			c.cancelled = true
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
		p.lastChange, p.changes = index, p.changes+1
		p.edited = p.edited || step.Op != testcase.OpOpen
	}
	if step.ID != 0 {
		p.changed[step.ID] = step.Path
	}
	if err := p.synchronize(step, before); err != nil {
		return err
	}
	return p.pace(step.Path)
}
