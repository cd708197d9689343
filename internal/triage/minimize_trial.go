package triage

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/affinity"
	"github.com/lspproxy/lspproxy/internal/reduce"
	"github.com/lspproxy/lspproxy/testcase"
)

const (
	// A try may take limitFactor times as long as the case's slowest reply, and at
	// least minHangLimit. Every smaller case that still hangs costs that much.
	limitFactor  = 4
	minHangLimit = time.Second
	// Where the failure is no hang, the limit only cuts off stray ones.
	minOtherLimit = 4 * time.Second
	// maxPatience is how many runs a flaky failure gets to show itself, and
	// verifications how many a result gets although none is known to be flaky.
	maxPatience   = 5
	verifications = 3
	// usualHangTimeout is the executor's default.
	usualHangTimeout = 10 * time.Second
)

// A rigour is what it takes for a candidate to count as failing.
type rigour int

const (
	unknown  rigour = iota
	unprobed        // like shortcut, if the shortcut shows the failure at all
	shortcut        // a used process, or for a desync a reopened document
	fresh           // a fresh process
	twice           // two fresh processes, each within patience runs
)

// A plan is what has been learnt about trying one failure. It lasts from one
// slice of time to the next.
type plan struct {
	rigour   rigour
	patience int
	// limit is the hang timeout of a try, and cost the time of one that fails.
	limit, cost time.Duration
	// compare keeps the desync oracle on, which starts a second server.
	compare  bool
	rejected reduce.Rejected
}

// A trial decides whether candidates fail as the best case does.
type trial struct {
	opts executor.Options
	best Minimized
	plan
	// full has the user's options, and quick those of the plan.
	full, quick *executor.Target
	runner      *executor.Runner
	warm        bool // the runner has a process that has run a case
}

// open prepares the targets, and reports whether the failure can be had again.
func (t *trial) open(ctx context.Context) (recurs bool, err error) {
	t.opts.Coverage, t.opts.RestartEvery, t.opts.Log = "none", 0, nil
	if t.full, err = executor.Open(ctx, t.opts); err != nil {
		return false, err
	}
	if t.rigour != unknown {
		return true, t.openQuick(ctx)
	}
	t.plan = plan{patience: 1, limit: t.shortLimit(), compare: t.seeks(executor.Desync), rejected: reduce.Rejected{}}
	for misses := 0; misses < maxPatience; {
		if err := t.openQuick(ctx); err != nil {
			return false, err
		}
		started := time.Now()
		result, err := t.quick.Replay(ctx, t.best.Case)
		switch {
		case err != nil:
			return false, err
		case t.match(result) != nil:
			t.rigour, t.cost = unprobed, time.Since(started)
			if misses > 0 {
				t.rigour, t.patience = twice, min(2*misses+1, maxPatience)
			}
			return true, t.dropBystanders(ctx)
		case result.Outcome == executor.Hang && t.limit < t.fullLimit():
			t.limit = min(2*t.limit, t.fullLimit()) // The case is slow, not flaky.
		case !t.compare && slices.ContainsFunc(t.best.Case.Steps, isEdit):
			t.compare = true // The oracle's own questions may be what the server fails on.
		default:
			misses++
		}
	}
	return false, nil
}

func (t *trial) shortLimit() time.Duration {
	limit := minOtherLimit
	if t.seeks(executor.Hang) {
		limit = minHangLimit
	}
	for _, reply := range t.best.Result.Replies {
		limit = max(limit, limitFactor*reply.Elapsed)
	}
	return min(limit, t.fullLimit())
}

func (t *trial) fullLimit() time.Duration { return cmp.Or(t.opts.HangTimeout, usualHangTimeout) }

func (t *trial) openQuick(ctx context.Context) (err error) {
	t.closeQuick()
	opts := t.opts
	if opts.HangTimeout = t.limit; !t.compare {
		opts.NoOracles = append(slices.Clone(opts.NoOracles), executor.Desync)
	}
	if t.quick, err = executor.Open(ctx, opts); err == nil {
		t.runner = t.quick.NewRunner()
	}
	return err
}

func (t *trial) closeQuick() {
	if t.quick != nil {
		t.runner.Close()
		t.quick.Close()
	}
}

func (t *trial) close() {
	t.closeQuick()
	if t.full != nil {
		t.full.Close()
	}
}

func (t *trial) seeks(outcome executor.Outcome) bool { return t.best.Result.Outcome == outcome }

func isEdit(step testcase.Step) bool { return step.Op == testcase.OpEdit }

// match returns the one of a result's failures that is being minimised, or nil.
func (t *trial) match(result *executor.Result) *executor.Result {
	for _, failure := range result.Failures() {
		if t.seeks(failure.Outcome) && failure.Signature == t.best.Result.Signature {
			return failure
		}
	}
	return nil
}

// tighten goes on to a stricter rigour, and reports whether there is one.
func (t *trial) tighten(flaky bool) bool {
	switch {
	case t.rigour == twice:
		return false
	case t.rigour == shortcut && !flaky:
		t.rigour = fresh
	default:
		t.rigour, t.patience = twice, verifications
	}
	t.rejected = reduce.Rejected{} // Those answers are as doubtful.
	return true
}

// dropBystanders frees a failure without a stack from the request that happened
// to be waiting. Only this one change may alter the signature: with any other,
// the search could slip to another silent failure.
func (t *trial) dropBystanders(ctx context.Context) error {
	failed := t.best.Result
	cause, _, named := strings.Cut(failed.Signature, " during ")
	if !named || failed.Stack != "" || !failed.Outcome.Fatal() {
		return nil
	}
	bare := t.best.Case.Clone()
	bare.DropRequests(func(int) bool { return true })
	result, err := t.full.Replay(ctx, bare)
	if err == nil && result.Outcome == failed.Outcome && result.Signature == cause+" while loading" {
		t.best.Case, t.best.Result = bare, result
	}
	return err
}

// try returns a candidate's failure if it is the same one, else nil.
func (t *trial) try(ctx context.Context, c *testcase.Case) (result *executor.Result, err error) {
	if t.seeks(executor.Desync) && !slices.ContainsFunc(c.Steps, isEdit) {
		return nil, nil
	}
	if t.rigour == unprobed && t.suitsShortcut(c) {
		if result, err = t.tryShortcut(ctx, t.best.Case); err != nil {
			return nil, err
		}
		if t.rigour = fresh; result != nil {
			t.rigour = shortcut
		}
	}
	if t.rigour == shortcut && t.suitsShortcut(c) {
		return t.tryShortcut(ctx, c)
	}
	result, _, err = t.repeat(ctx, t.quick, c, t.patience)
	if result != nil && t.rigour == twice {
		result, _, err = t.repeat(ctx, t.quick, c, t.patience)
	}
	return result, err
}

// suitsShortcut says that a used process pays off, and can be trusted, where only
// text has changed.
func (t *trial) suitsShortcut(c *testcase.Case) bool {
	best := t.best.Case
	return t.seeks(executor.Desync) ||
		len(c.Steps) == len(best.Steps) && len(c.Files) == len(best.Files) && affinity.Process(c) == affinity.Process(best)
}

func (t *trial) tryShortcut(ctx context.Context, c *testcase.Case) (*executor.Result, error) {
	if t.seeks(executor.Desync) {
		return t.tryReopening(ctx, c)
	}
	// The probe needs a used process. So does a hang, which would use up the longer
	// time that a runner gives a new one.
	if !t.warm && (t.rigour == unprobed || t.seeks(executor.Hang)) {
		if _, err := t.runner.Run(ctx, blank(c)); unlessStart(err) != nil {
			return nil, err
		}
	}
	result, err := t.runner.Run(ctx, c)
	if t.warm = err == nil && !result.Outcome.Fatal(); err != nil {
		return nil, unlessStart(err)
	}
	return t.match(result), nil
}

// blank returns a case that opens the documents of c empty.
func blank(c *testcase.Case) *testcase.Case {
	d := c.Fold(len(c.Steps))
	for i, f := range d.Files {
		if slices.ContainsFunc(d.Steps, func(s testcase.Step) bool { return s.Path == f.Path }) {
			d.Files[i].Text = ""
		}
	}
	return d
}

// tryReopening uses the check that a new runner makes of its first case. Unlike a
// replay, it starts no second server and does not wait for the first to catch up.
func (t *trial) tryReopening(ctx context.Context, c *testcase.Case) (*executor.Result, error) {
	runner := t.quick.NewRunner()
	defer runner.Close()
	result, err := runner.Run(ctx, c)
	if err == nil && slices.ContainsFunc(result.Failures(), func(f *executor.Result) bool { return t.seeks(f.Outcome) }) {
		return t.best.Result, nil // Only a replay can sign it.
	}
	return nil, unlessStart(err)
}

// unlessStart hides a failure to start: a candidate's profile or files can cause one.
func unlessStart(err error) error {
	if _, failed := errors.AsType[*executor.StartError](err); failed {
		return nil
	}
	return err
}

// repeat runs c in fresh processes until it fails in the same way, or patience ends.
func (t *trial) repeat(ctx context.Context, target *executor.Target, c *testcase.Case, patience int) (failure *executor.Result, runs int, err error) {
	for failure == nil && runs < patience {
		result, err := target.Replay(ctx, c)
		if runs++; err != nil {
			return nil, runs, unlessStart(err)
		}
		failure = t.match(result)
	}
	return failure, runs, nil
}

// verifier has the user's options, but one who has interrupted does not wait out
// a hang.
func (t *trial) verifier(ctx context.Context) *executor.Target {
	if errors.Is(ctx.Err(), context.Canceled) && t.seeks(executor.Hang) {
		return t.quick
	}
	return t.full
}

// verificationTime is how long verifying may go on once time is up.
func (t *trial) verificationTime() time.Duration {
	d := minOtherLimit + 2*t.cost
	if t.seeks(executor.Hang) {
		d += t.fullLimit()
	}
	return d
}
