package triage

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/reduce"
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
	// A failure that takes less than cheapRun counts as certain once it has come
	// cheapProofs times in a row. A dearer one is taken at its word until the end.
	cheapRun, cheapProofs = time.Second, 3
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

// open prepares the targets, and reports whether the failure can be had again.
func (t *trial) open(ctx context.Context) (recurs bool, err error) {
	t.opts.Coverage, t.opts.RestartEvery, t.opts.Log = "none", 0, nil
	if t.full, err = executor.Open(ctx, t.opts); err != nil {
		return false, err
	}
	if t.rigour != unknown {
		return true, t.openQuick(ctx)
	}
	t.plan = plan{rigour: unprobed, patience: 1, limit: t.shortLimit(), compare: t.seeks(executor.Desync), rejected: reduce.Rejected{}}
	if recurs, err = t.calibrate(ctx); recurs && err == nil {
		err = t.dropBystanders(ctx)
	}
	if !recurs || err != nil {
		t.plan = plan{}
	}
	return recurs, err
}

// calibrate finds the cheapest options under which the best case fails, and
// whether it does so every time.
func (t *trial) calibrate(ctx context.Context) (recurs bool, err error) {
	var hits, misses int
	err = t.openQuick(ctx)
	for err == nil && misses < maxPatience && hits < t.proofs() {
		var result *executor.Result
		started := time.Now()
		switch result, err = t.quick.Replay(ctx, t.best.Case); {
		case err != nil:
		case t.match(result) != nil:
			hits, t.cost = hits+1, time.Since(started)
		case result.Outcome == executor.Hang && t.limit < t.fullLimit():
			t.limit = min(2*t.limit, t.fullLimit()) // The case is slow, not flaky.
			err = t.openQuick(ctx)
		case hits == 0 && !t.compare && slices.ContainsFunc(t.best.Case.Steps, isEdit):
			t.compare = true // The oracle's own questions may be what the server fails on.
			err = t.openQuick(ctx)
		case hits == 0 && misses > 0 && t.limit < t.fullLimit():
			t.limit, misses = t.fullLimit(), 0 // It may come late, from work in the background.
			err = t.openQuick(ctx)
		default:
			misses++
		}
	}
	if misses > 0 {
		t.rigour, t.patience = twice, min(2*misses+1, maxPatience)
	}
	return hits > 0, err
}

func (t *trial) shortLimit() time.Duration {
	limit := minOtherLimit
	if Slow(t.best.Result) {
		limit = minHangLimit
	}
	for _, reply := range t.best.Result.Replies {
		limit = max(limit, limitFactor*reply.Elapsed)
	}
	return min(limit, t.fullLimit())
}

func (t *trial) fullLimit() time.Duration {
	return cmp.Or(t.opts.HangTimeout, executor.DefaultHangTimeout)
}

// tighten goes on to a stricter rigour, after tries that have misled.
func (t *trial) tighten(ctx context.Context) error {
	t.rigour = max(t.rigour+1, fresh)
	t.rejected = reduce.Rejected{} // Those answers are as doubtful.
	_, err := t.calibrate(ctx)
	return err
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
