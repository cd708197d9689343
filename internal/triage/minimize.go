package triage

import (
	"context"
	"errors"
	"sort"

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

	rejected reduce.Rejected
	progress func(*testcase.Case)
}

// Minimize shrinks a case while it fails as it did. When ctx ends it returns the
// best so far, without an error, after one more run to verify it. A case that
// does not fail again comes back as it is, finished.
func Minimize(ctx context.Context, opts executor.Options, c *testcase.Case, failed *executor.Result) (Minimized, error) {
	return Minimized{Case: c, Result: failed}.Resume(ctx, opts)
}

// Resume goes on with an unfinished minimisation. Unlike another call of Minimize
// it repeats no try, so that many short slices of time add up.
func (m Minimized) Resume(ctx context.Context, opts executor.Options) (Minimized, error) {
	if m.rejected == nil {
		m.rejected = reduce.Rejected{}
	}
	t := &trial{opts: opts, best: m, patience: 1}
	defer t.close()
	again, err := t.open(ctx)
	for m.Finished = err == nil && !again; again && err == nil; {
		m, again, err = t.search(ctx, t.best)
	}
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		err = nil
	}
	return m, err
}

// search reduces a case with quick tries and then verifies the result. If that
// was luck, or an effect of earlier tries, it goes back and asks for a careful search.
func (t *trial) search(ctx context.Context, from Minimized) (m Minimized, again bool, err error) {
	history := []Minimized{from}
	hints := reduce.Options{Reached: reached(from.Result), Rejected: from.rejected}
	_, finished, err := reduce.Case(ctx, from.Case, func(ctx context.Context, c *testcase.Case) (bool, error) {
		result, err := t.try(ctx, c)
		if result != nil {
			t.best.Case, t.best.Result = c, result
			if history = append(history, t.best); from.progress != nil {
				from.progress(c)
			}
		}
		return result != nil, err
	}, hints)
	if err != nil {
		return from, false, err
	}

	holds := func(i int) bool {
		if i == 0 || err != nil {
			return i == 0
		}
		var result *executor.Result
		if result, err = t.verify(ctx, history[i].Case); result != nil {
			history[i].Result = result
		}
		return result != nil
	}
	last := len(history) - 1
	if holds(last) {
		history[last].Finished = finished
		return history[last], false, nil
	}
	t.best = history[sort.Search(last, func(i int) bool { return !holds(i) })-1]
	again = finished && !t.careful
	t.best.Finished = finished && !again
	t.careful, t.patience = true, max(t.patience, 2)
	return t.best, again, err
}

// reached counts the steps up to the last request that was sent, if that or an
// earlier one was left unanswered.
func reached(failed *executor.Result) int {
	if failed.Step < 0 || len(failed.Replies) == 0 {
		return 0
	}
	return failed.Replies[len(failed.Replies)-1].Step + 1
}
