package triage

import (
	"context"
	"errors"
	"sort"
	"time"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/reduce"
	"github.com/lspproxy/lspproxy/testcase"
)

// Minimized is a failing case, as small as it has been made so far.
type Minimized struct {
	Case *testcase.Case
	// Result is the case's failure in a fresh process. Its signature is the
	// original's, except that a failure without a stack is signed "while loading"
	// once it is seen to need no request.
	Result *executor.Result
	// Finished is false if time ran out first.
	Finished bool

	// elusive is set if the case did not fail again, so that nothing was tried.
	elusive  bool
	plan     plan
	progress func(*testcase.Case)
}

// Minimize shrinks a case while it fails as it did; failed is one of
// [executor.Result.Failures]. A case that does not fail again comes back as it
// is, finished.
//
// When ctx ends it returns the best so far, without an error. Verifying that one
// takes the time of a run or two more, which for a hang is the hang timeout.
func Minimize(ctx context.Context, opts executor.Options, c *testcase.Case, failed *executor.Result) (Minimized, error) {
	return Minimized{Case: c, Result: failed}.Resume(ctx, opts)
}

// Resume goes on with an unfinished minimisation. Unlike another call of Minimize
// it repeats no try, so that many short slices of time add up.
func (m Minimized) Resume(ctx context.Context, opts executor.Options) (Minimized, error) {
	t := &trial{opts: opts, best: m, plan: m.plan}
	defer t.close()
	recurs, err := t.open(ctx)
	t.best.elusive = err == nil && !recurs
	t.best.Finished = t.best.elusive
	for err == nil && !t.best.Finished && ctx.Err() == nil {
		err = t.search(ctx)
	}
	if ctx.Err() != nil && (errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)) {
		err = nil
	}
	t.best.plan = t.plan
	return t.best, err
}

// search reduces the best case with quick tries, and keeps the smallest that it
// can verify. If the tries prove to have misled, the next search is stricter.
func (t *trial) search(ctx context.Context) error {
	history := []Minimized{t.best}
	t.rejections = 0
	hints := reduce.Options{Reached: reached(t.best.Result), Rejected: t.rejected}
	_, finished, err := reduce.Case(ctx, t.best.Case, func(ctx context.Context, c *testcase.Case) (bool, error) {
		result, err := t.tryWithControl(ctx, c)
		if result != nil {
			t.best.Case, t.best.Result = c, result
			if history = append(history, t.best); t.best.progress != nil {
				t.best.progress(c)
			}
		}
		return result != nil, err
	}, hints)
	misled := errors.Is(err, errMisled)
	if misled {
		err = nil
	}

	late, cancel := Overtime(context.WithoutCancel(ctx), ctx, t.verificationTime())
	defer cancel()
	holds := func(i int) bool {
		if i == 0 || err != nil {
			return i == 0
		}
		history[i].Result, err = t.verify(late, t.verifier(ctx), history[i].Case, finished)
		return history[i].Result != nil
	}
	good := len(history) - 1
	if !holds(good) {
		good, misled = sort.Search(good, func(i int) bool { return !holds(i) })-1, true
	}
	t.best = history[good]
	switch {
	case err != nil:
	case misled && t.rigour != twice:
		err = t.tighten(ctx)
	default:
		t.best.Finished = finished
	}
	return err
}

// Overtime returns a context that ends a while after ctx, or at once with parent.
func Overtime(parent, ctx context.Context, while time.Duration) (context.Context, context.CancelFunc) {
	late, cancel := context.WithCancel(parent)
	release := context.AfterFunc(ctx, func() { time.AfterFunc(while, cancel) })
	return late, func() { release(); cancel() }
}

// reached counts the steps up to the request at fault, or after a fatal outcome
// the last that was sent. It is 0 if no request is to blame.
func reached(failed *executor.Result) int {
	if failed.Step < 0 || len(failed.Replies) == 0 || !failed.Outcome.Fatal() {
		return failed.Step + 1
	}
	return failed.Replies[len(failed.Replies)-1].Step + 1
}
