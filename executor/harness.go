package executor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"go.lsp.dev/protocol"

	"github.com/lspproxy/lspproxy/executor/internal/afl"
	"github.com/lspproxy/lspproxy/executor/internal/conn"
	"github.com/lspproxy/lspproxy/internal/preset"
	"github.com/lspproxy/lspproxy/internal/profile"
	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/testcase"
)

// A harness is a build that takes all of a case's messages as one buffer. It
// cannot be asked live, so references use their fallbacks, changes go as whole
// texts, the disk is as the case leaves it, and no oracle runs.
type harness struct {
	*afl.Harness
	target  *Target
	scratch *scratch
	disk    map[string]string
	info    *ServerInfo
}

// isHarness says whether the server is to be run as a harness.
func (t *Target) isHarness() bool {
	if source, ok := t.coverage.(*afl.Source); ok && source.Kind().Harness() {
		return true // It has seen through any wrapper.
	}
	return t.opts.Harness || afl.Inspect(t.opts.Command[0]).Harness()
}

// Harness reports whether the server takes each case as one buffer.
func (t *Target) Harness() bool { return t.opts.Harness }

func (t *Target) startHarness(covered bool) (*harness, error) {
	scratch, err := t.scratch.newScratch()
	if err != nil {
		return nil, err
	}
	h := &harness{target: t, scratch: scratch, info: &ServerInfo{}}
	spec, err := t.spec(scratch)
	source, instrumented := t.coverage.(*afl.Source)
	switch {
	case err != nil:
	case covered && instrumented:
		h.Harness, err = source.StartHarness(spec)
	case covered && t.coverage.Mode() != "none":
		err = fmt.Errorf("%s is run as a harness, which has no coverage by %s: use --coverage afl", preset.ProgramName(t.opts.Command), t.coverage.Mode())
	default:
		h.Harness, err = afl.StartHarness(spec)
	}
	if err != nil {
		scratch.remove()
		return nil, err
	}
	return h, nil
}

func (h *harness) close() {
	h.Close()
	h.scratch.remove()
}

func (h *harness) run(ctx context.Context, c *testcase.Case, limit time.Duration) (*Result, error) {
	p, err := h.render(ctx, c)
	if err != nil {
		return nil, err
	}
	run, err := h.Run(ctx, p.conn.Unsent(), limit)
	if err != nil {
		return nil, err
	}
	result := &Result{Outcome: OK, Features: h.Collect(), CPU: run.CPU}
	first := p.calls[1]
	conn.Feed(bytes.NewReader(run.Stdout), conn.Handler{Message: p.receive, Garbage: p.garbage})
	if p.declare(first.Result); first.Result != nil && !bytes.Equal(p.info.Capabilities, h.info.Capabilities) {
		h.info = p.info
	}
	p.info = h.info
	result.Outcome, result.Failure = p.ended(run)
	result.observe = p.observer(c)
	p.conclude(result)
	for i := range result.Replies {
		result.Replies[i].Elapsed = 0 // All came at once.
	}
	return result, nil
}

// render plays a case to nobody.
func (h *harness) render(ctx context.Context, c *testcase.Case) (*play, error) {
	s := h.target.newServer(ctx, c, h.scratch)
	s.conn, s.misled, s.encoding = conn.Offline(), true, text.UTF16
	steps, _ := diskSteps(h.disk, h.target.preset.Disk(c.Files), nil)
	if s.notes != nil {
		s.notes.Buffer = true
	}
	p := s.newPlay(ctx, c, 0)
	var errs []error
	for _, step := range steps {
		errs = append(errs, p.writeFile(step.Path, step.Text, step.Delete))
	}
	params := s.initializeParams(c.Profile)
	// The server's choice of an encoding would come too late.
	params = profile.Merge(params, profile.Object(`{"capabilities":{"offsetEncoding":["utf-16"],"general":{"positionEncodings":["utf-16"]}}}`))
	s.request(protocol.MethodInitialize, s.marshal(params), -1)
	s.declare(nil)
	s.initialized(params)
	errs = append(errs, p.playAll())
	h.disk = s.state.Disk
	s.request(protocol.MethodShutdown, nil, -1)
	return p, errors.Join(errs...)
}

// ended explains how a harness's run ended. Its exit status means nothing.
func (p *play) ended(run afl.Run) (Outcome, Failure) {
	if run.Hung {
		report, _ := p.target.stacks.ParseHang(run.Stderr, run.Maps)
		return Hang, p.failure(report, "hung", run.Stderr)
	}
	report, _ := p.target.stacks.Parse(run.Stderr, run.Maps)
	switch {
	case run.Exit.OutOfMemory:
		return Memory, p.failure(report, describeExit(run.Exit), run.Stderr)
	case run.Exit.Signal != "" || run.Exit.Code != 0 && len(report.Frames) > 0:
		return Crash, p.failure(report, describeExit(run.Exit), run.Stderr)
	}
	return OK, Failure{}
}

func (r *Runner) runHarness(ctx context.Context, c *testcase.Case) (_ *Result, err error) {
	if r.harness == nil {
		if r.harness, err = r.target.startHarness(true); err != nil {
			return nil, err
		}
	}
	warm := r.journal.Len() > 0
	r.journal = Journal{[]journalEntry{{c: c}}}
	result, err := r.harness.run(ctx, c, r.limit(warm))
	if errors.Is(err, afl.ErrTooLarge) {
		r.warnOnce.Do(func() { r.target.opts.Log.Warn("skipping some cases: " + err.Error()) })
		return &Result{Outcome: OK, Server: r.harness.info}, nil
	}
	if err == nil && !result.Outcome.Fatal() {
		r.noteTime(result.CPU)
	}
	return result, err
}

func (t *Target) replayHarness(ctx context.Context, c *testcase.Case) (*Result, error) {
	h, err := t.startHarness(false)
	if err != nil {
		return nil, err
	}
	defer h.close()
	return h.run(ctx, c, t.opts.HangTimeout)
}
