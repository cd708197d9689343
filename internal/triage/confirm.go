package triage

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/testcase"
)

const (
	// journalBudget bounds the search through a journal. Few failures need one, and
	// those that never recur would otherwise take over the campaign.
	journalBudget = 20 * time.Second
	// flakyRuns show a failure that comes every other time in 7 tries of 8.
	flakyRuns = 3
	// A finished finding's rate is over this many runs. A slow failure gets fewer.
	finalRuns, finalSlowRuns = 5, 3
)

// A Journal gives a process's last n cases as one.
type Journal interface {
	Len() int
	Last(n int) *testcase.Case
}

// Provisional reports whether different faults may share a runner's signature.
// Only a fresh process tells them apart.
func Provisional(seen *executor.Result) bool {
	return seen.Outcome == executor.Desync || seen.Outcome == executor.Hang || seen.Outcome.Fatal() && seen.Stack == ""
}

// Slow reports whether a failure shows only once a timeout has passed: a hang, or a
// request that a living server never answers.
func Slow(r *executor.Result) bool {
	return r.Outcome == executor.Hang || r.Outcome != executor.OK && !r.Outcome.Fatal() && slices.ContainsFunc(r.Replies, func(reply executor.Reply) bool {
		return reply.Step >= 0 && reply.Result == nil && reply.Error == "" && !reply.Skipped
	})
}

// Confirm repeats what a runner has seen in fresh processes, from the shortest end
// of its journal that does it. The evidence has no result if none does.
func (l *Lab) Confirm(ctx context.Context, journal Journal, seen *executor.Result) (Evidence, error) {
	want, longest := Want{Outcome: seen.Outcome}, journal.Len()
	if seen.Outcome == executor.Protocol {
		want.Signature = seen.Signature
	}
	certain := seen.Outcome == executor.Crash || seen.Outcome == executor.Panic
	if !certain {
		// Most such suspicions are only slow cases, or a server that has not caught up.
		longest = min(longest, 2)
	}
	var alone Evidence // the last case by itself, which is the best reproducer even if flaky
	e, err := shortestEnd(longest, func(n int) (Evidence, error) {
		c := journal.Last(n)
		switch {
		case c.Validate() != nil:
			return Evidence{}, errTooLong
		case n > 1:
			return l.Repeat(ctx, c, want, 1)
		}
		runs := 1
		if certain || seen.Outcome == executor.Protocol && !Slow(seen) {
			runs = flakyRuns
		}
		var err error
		alone, err = l.Repeat(ctx, c, want, runs)
		return alone, err
	})
	if err != nil || e.Result == nil {
		return alone, err
	}
	if Slow(e.Result) {
		return l.Measure(ctx, e, 1)
	}
	return l.Measure(ctx, e, flakyRuns)
}

var errTooLong = errors.New("past the limits of a case")

// shortestEnd doubles n until try fails, then halves the gap to the last that passed.
func shortestEnd(longest int, try func(n int) (Evidence, error)) (best Evidence, err error) {
	deadline := time.Now().Add(journalBudget)
	passes, fails := 0, longest+1
	for passes+1 < fails && (passes == 0 && best.Result == nil || time.Now().Before(deadline)) {
		n := min(max(1, 2*passes), longest)
		if best.Result != nil {
			n = (passes + fails) / 2
		}
		switch e, err := try(n); {
		case errors.Is(err, errTooLong):
			return best, nil
		case err != nil:
			return best, err
		case e.Result == nil:
			passes = n
		default:
			fails, best = n, e
		}
	}
	return best, nil
}

// Minimize goes on with a minimisation until it is finished or ctx ends.
func (l *Lab) Minimize(ctx context.Context, m Minimized) (Minimized, error) {
	l.mu.Lock()
	opts := l.watching(m.Result.Outcome)
	l.mu.Unlock()
	return m.Resume(ctx, opts)
}

// Conclude gathers the evidence for a minimised case. It has no result if the
// case does not fail again.
func (l *Lab) Conclude(ctx context.Context, m Minimized) (Evidence, error) {
	runs := finalRuns
	if Slow(m.Result) {
		runs = finalSlowRuns
	}
	e, err := l.Repeat(ctx, m.Case, Want{m.Result.Outcome, m.Result.Signature}, runs)
	if err != nil || e.Result == nil {
		return e, err
	}
	if e.Minimized = m.Finished && !m.elusive; !e.Minimized {
		runs = 1
	}
	return l.Measure(ctx, e, runs)
}
