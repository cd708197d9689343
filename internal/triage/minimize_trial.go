package triage

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/affinity"
	"github.com/lspproxy/lspproxy/testcase"
)

// After this many rejections in a row, the best case is run as a control. If it
// does not fail either, every further try would be wasted.
const controlEvery = 16

var errMisled = errors.New("the best case so far does not fail in a fresh process")

// A trial decides whether candidates fail as the best case does.
type trial struct {
	opts executor.Options
	best Minimized
	plan
	// full has the user's options, and quick those of the plan.
	full, quick *executor.Target
	runner      *executor.Runner
	warm        bool // the runner has a process that has run a case
	rejections  int  // since the last candidate that failed
}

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
		t.quick = nil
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
		if t.seeks(failure.Outcome) && mayBe(failure, t.best.Result.Signature) {
			return t.best.Result
		}
	}
	return nil
}

// tryWithControl is try, but ends a search that has gone astray with errMisled.
func (t *trial) tryWithControl(ctx context.Context, c *testcase.Case) (*executor.Result, error) {
	result, err := t.try(ctx, c)
	if t.rejections++; result != nil {
		t.rejections = 0
	}
	if err != nil || t.rejections != controlEvery || t.rigour == twice {
		return result, err
	}
	if result, err = t.repeat(ctx, t.quick, t.best.Case); result == nil && err == nil {
		err = errMisled
	}
	return nil, err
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
	result, err = t.repeat(ctx, t.quick, c)
	if result != nil && t.rigour == twice {
		result, err = t.repeat(ctx, t.quick, c)
	}
	return result, err
}

// suitsShortcut says that a used process pays off, and can be trusted, where the
// same files are there.
func (t *trial) suitsShortcut(c *testcase.Case) bool {
	best := t.best.Case
	return t.seeks(executor.Desync) ||
		len(c.Files) == len(best.Files) && affinity.Process(c) == affinity.Process(best)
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
func (t *trial) repeat(ctx context.Context, target *executor.Target, c *testcase.Case) (*executor.Result, error) {
	for range t.patience {
		result, err := target.Replay(ctx, c)
		if err != nil {
			return nil, unlessStart(err)
		}
		if failure := t.match(result); failure != nil {
			return failure, nil
		}
	}
	return nil, nil
}

// verify wants a failure that was certain to stay so: that is worth more than a
// few bytes. A final case is worth the proofs on a slow server too, but not for a hang.
func (t *trial) verify(ctx context.Context, target *executor.Target, c *testcase.Case, final bool) (failure *executor.Result, err error) {
	proofs := t.proofs()
	if final && !Slow(t.best.Result) {
		proofs = cheapProofs
	}
	for range proofs {
		if failure, err = t.repeat(ctx, target, c); failure == nil || t.patience > 1 {
			break
		}
	}
	return failure, err
}

func (t *trial) proofs() int {
	if t.cost < cheapRun {
		return cheapProofs
	}
	return 1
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
	d := minOtherLimit + cheapProofs*t.cost
	if t.seeks(executor.Hang) {
		d += t.fullLimit()
	}
	return d
}
