// Package triage turns failures into findings: it confirms and minimises each in
// fresh processes, and keeps one folder for each place of failure.
package triage

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/transcript"
	"github.com/lspproxy/lspproxy/internal/writeup"
	"github.com/lspproxy/lspproxy/testcase"
)

// Evidence is a case, and what is known of its failure.
type Evidence = writeup.Evidence

// A Lab repeats failures in fresh processes. It is safe for concurrent use.
type Lab struct {
	opts    executor.Options
	mu      sync.Mutex
	targets map[executor.Outcome]*executor.Target
}

// NewLab returns a lab that starts no process yet.
func NewLab(opts executor.Options) *Lab {
	opts.Coverage, opts.CoverModules = "none", nil
	opts.HangTimeout, opts.MemoryLimit = cmp.Or(opts.HangTimeout, executor.DefaultHangTimeout), cmp.Or(opts.MemoryLimit, executor.DefaultMemoryLimit)
	return &Lab{opts: opts, targets: map[executor.Outcome]*executor.Target{}}
}

// Close removes the lab's scratch folders.
func (l *Lab) Close() {
	for _, t := range l.targets {
		t.Close()
	}
}

// watching returns the options with only the oracle that an outcome needs. The
// others cost time, and one of them a second server. An empty outcome needs all.
func (l *Lab) watching(outcome executor.Outcome) executor.Options {
	opts := l.opts
	// With its own oracle off, a finding would seem fixed.
	opts.NoOracles = slices.DeleteFunc(slices.Clone(opts.NoOracles), func(off executor.Outcome) bool { return off == outcome })
	for _, oracle := range []executor.Outcome{executor.Panic, executor.Protocol, executor.Desync} {
		if oracle != outcome && outcome != "" {
			opts.NoOracles = append(opts.NoOracles, oracle)
		}
	}
	return opts
}

func (l *Lab) target(ctx context.Context, outcome executor.Outcome) (t *executor.Target, err error) {
	if outcome == executor.Hang {
		outcome = executor.Crash
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if t = l.targets[outcome]; t == nil {
		if t, err = executor.Open(ctx, l.watching(outcome)); err == nil {
			l.targets[outcome], l.opts.Log = t, nil // Its warnings are the same for all.
		}
	}
	return t, err
}

// Run runs a case once, looking for one outcome or, if that is empty, for all.
func (l *Lab) Run(ctx context.Context, c *testcase.Case, outcome executor.Outcome) (Evidence, error) {
	t, err := l.target(ctx, outcome)
	if err != nil {
		return Evidence{}, err
	}
	ctx, notes := transcript.Start(ctx)
	result, err := t.Replay(ctx, c)
	return l.Unconfirmed(c, result, notes), err
}

// Unconfirmed returns the evidence of one run.
func (l *Lab) Unconfirmed(c *testcase.Case, result *executor.Result, notes *transcript.Transcript) Evidence {
	l.mu.Lock()
	defer l.mu.Unlock()
	return Evidence{Case: c, Result: result, Transcript: notes, Server: l.opts}
}

// Repeat runs a case up to so many times, until it fails as wanted. The evidence
// counts the runs, and has no result if none did.
func (l *Lab) Repeat(ctx context.Context, c *testcase.Case, want Want, runs int) (Evidence, error) {
	for run := 1; run <= runs; run++ {
		e, err := l.Run(ctx, c, want.Outcome)
		if err != nil {
			return Evidence{}, err
		}
		if e.Result = want.in(e.Result); e.Result != nil {
			e.Failed, e.Runs = 1, run
			return e, nil
		}
	}
	return Evidence{Runs: runs}, nil
}

// Measure finds a failure's phase, and repeats it until it has had so many runs.
func (l *Lab) Measure(ctx context.Context, e Evidence, runs int) (Evidence, error) {
	e, err := l.withPhase(ctx, e)
	if err != nil {
		return e, err
	}
	want := Want{e.Result.Outcome, e.Result.Signature}
	for e.Runs < runs && err == nil {
		var again Evidence
		again, err = l.Repeat(ctx, e.Case, want, 1)
		e.Failed, e.Runs = e.Failed+again.Failed, e.Runs+again.Runs
		if again.Result != nil && again.Result.Stack != "" && e.Result.Stack == "" {
			e.Result, e.Transcript = again.Result, again.Transcript
		}
	}
	if ctx.Err() != nil {
		err = nil // The rate is only less exact.
	}
	return e, err
}

// withPhase tells by experiment whether a failure needs the case's requests, and
// leaves them out if it does not.
func (l *Lab) withPhase(ctx context.Context, e Evidence) (Evidence, error) {
	bare := e.Case.Clone()
	bare.DropRequests(func(int) bool { return true })
	if e.Phase = writeup.Load; len(bare.Steps) == len(e.Case.Steps) {
		return e, nil
	}
	want := Want{e.Result.Outcome, e.Result.Signature}
	if want.Outcome.Fatal() && e.Result.Stack == "" {
		want.Signature = "" // It names the request that happened to be waiting.
	}
	again, err := l.Repeat(ctx, bare, want, e.Runs)
	switch {
	case again.Result == nil || again.Result.Outcome != want.Outcome:
		e.Phase = writeup.Operation
	case again.Result.Signature == e.Result.Signature && again.Runs == 1:
		e.Case, e.Result, e.Transcript = bare, again.Result, again.Transcript
	}
	return e, err
}

// A Want says which failure is looked for. Without a signature it is any with the
// outcome, all fatal outcomes being alike. The zero value is any at all.
type Want struct {
	Outcome   executor.Outcome
	Signature string
}

// in returns the wanted one of a result's failures, or nil.
func (w Want) in(result *executor.Result) *executor.Result {
	for _, f := range result.Failures() {
		alike := w.Outcome == "" || f.Outcome == w.Outcome || f.Outcome.Fatal() && w.Outcome.Fatal()
		if w.Signature == "" && alike || f.Outcome == w.Outcome && (f.Signature == w.Signature || mayBe(f, w.Signature)) {
			return f
		}
	}
	return nil
}

// mayBe reports whether a failure could have the signature, had its stack and that
// one's both been caught. That of a server that is still at work cannot always be had.
func mayBe(f *executor.Result, signature string) bool {
	return (f.Outcome == executor.Memory || f.Outcome == executor.Hang) && (f.Stack == "" || !strings.Contains(signature, " in "))
}
