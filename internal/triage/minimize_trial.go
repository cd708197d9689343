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
	"github.com/lspproxy/lspproxy/testcase"
)

const (
	// A try may take limitFactor times as long as the case's slowest reply, and at
	// least minHangLimit. Every smaller case that still hangs costs that much.
	limitFactor  = 4
	minHangLimit = time.Second
	// Where the failure is no hang, the limit only cuts off stray ones.
	minOtherLimit = 4 * time.Second
	// maxPatience is how many runs a flaky failure gets to show itself.
	maxPatience = 5
)

// A trial decides whether candidates fail as the best case does.
type trial struct {
	opts executor.Options
	best Minimized
	// full has the user's hang timeout, and quick a shorter one.
	full, quick *executor.Target
	runner      *executor.Runner
	// careful wants two failures in fresh processes, each within patience runs.
	careful  bool
	patience int
	// shows tells, once probed, whether a used process shows the failure at all.
	probed, shows bool
	warm          bool
}

// open prepares the targets, and reports whether the failure can be had again.
func (t *trial) open(ctx context.Context) (recurs bool, err error) {
	opts := t.opts
	opts.Coverage, opts.RestartEvery, opts.Log = "none", 0, nil
	if t.full, err = executor.Open(ctx, opts); err != nil {
		return false, err
	}
	limit := minOtherLimit
	if t.best.Result.Outcome == executor.Hang {
		limit = minHangLimit
	}
	for _, reply := range t.best.Result.Replies {
		limit = max(limit, limitFactor*reply.Elapsed)
	}
	opts.HangTimeout = min(limit, cmp.Or(opts.HangTimeout, limit))
	if t.quick, err = executor.Open(ctx, opts); err != nil {
		return false, err
	}
	t.runner = t.quick.NewRunner()

	for runs := 1; runs <= maxPatience; runs++ {
		result, err := t.quick.Replay(ctx, t.best.Case)
		switch {
		case err != nil:
			return false, err
		case t.same(result):
			return true, t.dropBystanders(ctx)
		case result.Outcome == executor.Hang && t.quick != t.full:
			t.runner.Close()
			t.quick.Close()
			t.quick, t.runner = t.full, t.full.NewRunner() // The case is slow, not flaky.
		default:
			t.careful, t.patience = true, min(2*runs+1, maxPatience)
		}
	}
	return false, nil
}

func (t *trial) close() {
	if t.runner != nil {
		t.runner.Close()
	}
	for _, target := range slices.Compact([]*executor.Target{t.quick, t.full}) {
		if target != nil {
			target.Close()
		}
	}
}

func (t *trial) same(result *executor.Result) bool {
	return result.Outcome == t.best.Result.Outcome && result.Signature == t.best.Result.Signature
}

// dropBystanders frees a failure without a stack from the request that happened
// to be waiting. Only this one change may alter the signature: with any other,
// the search could slip to another silent failure.
func (t *trial) dropBystanders(ctx context.Context) error {
	cause, _, named := strings.Cut(t.best.Result.Signature, " during ")
	if !named || t.best.Result.Stack != "" {
		return nil
	}
	bare := t.best.Case.Clone()
	bare.DropRequests(func(int) bool { return true })
	result, err := t.full.Replay(ctx, bare)
	if err == nil && result.Outcome == t.best.Result.Outcome && result.Signature == cause+" while loading" {
		t.best.Case, t.best.Result = bare, result
	}
	return err
}

// try returns a candidate's failure if it is the same one, else nil.
func (t *trial) try(ctx context.Context, c *testcase.Case) (*executor.Result, error) {
	if t.careful {
		if result, err := t.repeat(ctx, t.quick, c); result == nil {
			return nil, err
		}
		return t.repeat(ctx, t.quick, c)
	}
	// A used process pays off, and can be trusted, where only text has changed.
	best := t.best.Case
	if len(c.Steps) != len(best.Steps) || len(c.Files) != len(best.Files) || affinity.Process(c) != affinity.Process(best) {
		return t.repeat(ctx, t.quick, c)
	}
	if !t.probed {
		result, err := t.runWarm(ctx, best, true)
		if err != nil {
			return nil, err
		}
		t.probed, t.shows = true, result.Outcome == t.best.Result.Outcome
	}
	if !t.shows {
		return t.repeat(ctx, t.quick, c)
	}
	// A runner gives a new process longer, which a hang would use up.
	result, err := t.runWarm(ctx, c, !t.warm && t.best.Result.Outcome == executor.Hang)
	switch {
	case err != nil:
		return nil, err
	case t.same(result):
		return result, nil
	case result.Outcome == t.best.Result.Outcome && result.Stack == "":
		return t.repeat(ctx, t.quick, c) // Replay can get the stack of a silent failure.
	}
	return nil, nil
}

// runWarm runs c on the runner, if asked after opening its documents empty.
func (t *trial) runWarm(ctx context.Context, c *testcase.Case, prime bool) (*executor.Result, error) {
	if prime {
		blank := c.Fold(len(c.Steps))
		for i, f := range blank.Files {
			if slices.ContainsFunc(blank.Steps, func(s testcase.Step) bool { return s.Path == f.Path }) {
				blank.Files[i].Text = ""
			}
		}
		if _, err := t.runner.Run(ctx, blank); err != nil && !failedToStart(err) {
			return nil, err
		}
	}
	result, err := t.runner.Run(ctx, c)
	if failedToStart(err) {
		return &executor.Result{}, nil
	}
	t.warm = err == nil && result.Outcome == executor.OK
	return result, err
}

// failedToStart is no error here: a candidate's profile or files can be the cause.
func failedToStart(err error) bool {
	_, failed := errors.AsType[*executor.StartError](err)
	return failed
}

// repeat runs c in fresh processes until it fails in the same way, or patience ends.
func (t *trial) repeat(ctx context.Context, target *executor.Target, c *testcase.Case) (*executor.Result, error) {
	for range t.patience {
		switch result, err := target.Replay(ctx, c); {
		case failedToStart(err):
			return nil, nil
		case err != nil:
			return nil, err
		case t.same(result):
			return result, nil
		}
	}
	return nil, nil
}

// verify is repeat with the full timeout, and runs even after ctx has ended. A
// user who has interrupted does not wait out a hang.
func (t *trial) verify(ctx context.Context, c *testcase.Case) (*executor.Result, error) {
	target := t.full
	if errors.Is(ctx.Err(), context.Canceled) {
		target = t.quick
	}
	return t.repeat(context.WithoutCancel(ctx), target, c)
}
