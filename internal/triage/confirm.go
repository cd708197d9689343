// Package triage turns failures into findings: it confirms each in fresh
// processes, and keeps one folder for each place of failure.
package triage

import (
	"context"
	"time"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/testcase"
)

// A Phase says what it takes to make a server fail.
type Phase string

// The phases.
const (
	Load      Phase = "load"      // opening and editing are enough
	Operation Phase = "operation" // a request is needed
)

// journalBudget bounds the search through a journal. Few failures need one, and
// those that never recur would otherwise take over the campaign.
const journalBudget = 20 * time.Second

// A Replay runs a case in a fresh process.
type Replay func(context.Context, *testcase.Case) (*executor.Result, error)

// A Journal gives a process's last n cases as one.
type Journal interface {
	Len() int
	Last(n int) *testcase.Case
}

// Confirm looks for the shortest end of the journal that fails in a fresh
// process. The result is nil if there is none.
func Confirm(ctx context.Context, replay Replay, journal Journal, seen executor.Outcome) (*testcase.Case, *executor.Result, error) {
	longest := journal.Len()
	if seen == executor.Hang {
		longest = min(longest, 2) // Most suspected hangs are only slow cases.
	}
	deadline := time.Now().Add(journalBudget)
	var c *testcase.Case
	var failed *executor.Result
	// Double the length until it fails, then halve the gap to the last that passed.
	passes, fails := 0, longest+1
	for passes+1 < fails && (passes == 0 && failed == nil || time.Now().Before(deadline)) {
		n := min(max(1, 2*passes), longest)
		if failed != nil {
			n = (passes + fails) / 2
		}
		candidate := journal.Last(n)
		if candidate.Validate() != nil {
			break // Past the limits of a case.
		}
		result, err := replay(ctx, candidate)
		switch {
		case err != nil:
			return c, failed, err
		case result.Outcome == executor.OK:
			passes = n
		default:
			fails, c, failed = n, candidate, result
		}
	}
	return c, failed, nil
}

// PhaseOf tells by experiment whether a failure needs the case's requests.
func PhaseOf(ctx context.Context, replay Replay, c *testcase.Case, failed *executor.Result) (Phase, error) {
	bare := c.Clone()
	bare.DropRequests(func(int) bool { return true })
	if len(bare.Steps) == len(c.Steps) {
		return Load, nil
	}
	result, err := replay(ctx, bare)
	if err != nil {
		return "", err
	}
	// Without a stack, the signature names the request that happened to be waiting.
	if result.Outcome == failed.Outcome && (result.Signature == failed.Signature || failed.Stack == "") {
		return Load, nil
	}
	return Operation, nil
}
