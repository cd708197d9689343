package fuzzcore

import (
	"context"
	"fmt"
	"time"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/triage"
)

const (
	// maxAttempts is how many occurrences of a failure get a try at confirmation.
	maxAttempts = 3
	// overtime lets a crash in the last moments of a run be confirmed.
	overtime = 10 * time.Second
)

// A verdict is what is known of the failures with one signature.
type verdict struct {
	attempts int
	// confirmedAs is the signature that they have in a fresh process.
	confirmedAs string
}

// judge turns a failure into a finding, or counts it towards one.
func (w *worker) judge(ctx context.Context, seen *executor.Result) error {
	journal := w.runner.Journal()
	c, failed, phase := journal.Last(1), seen, triage.Phase("")
	signature, due := w.dueForConfirmation(seen)
	if due {
		ctx, cancel := w.confirmationContext(ctx, seen.Outcome)
		defer cancel()
		// An error here, such as the end of the run, leaves the failure unconfirmed.
		if shortest, again, _ := triage.Confirm(ctx, w.target.Replay, journal, seen.Outcome); again != nil {
			if phase, _ = triage.PhaseOf(ctx, w.target.Replay, shortest, again); phase != "" {
				c, failed, signature = shortest, again, again.Signature
				w.confirmed(seen.Signature, signature)
			}
		}
	}
	if _, known := w.findings.Get(signature); !known && phase == "" && seen.Outcome != executor.Crash {
		return nil // It was slow, or its process had grown over many cases.
	}
	counted := *failed
	counted.Signature = signature
	if _, err := w.findings.Add(c, &counted, phase); err != nil {
		return fmt.Errorf("cannot save a finding: %w", err)
	}
	if w.opts.UntilCrash && phase != "" && failed.Outcome == executor.Crash {
		w.stop(errDone)
	}
	return nil
}

// dueForConfirmation returns the signature under which a failure counts, and
// whether it should be run again.
func (c *campaign) dueForConfirmation(seen *executor.Result) (signature string, due bool) {
	if f, _ := c.findings.Get(seen.Signature); f.Confirmed {
		return seen.Signature, false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	v := c.judged[seen.Signature]
	if v == nil {
		v = &verdict{}
		c.judged[seen.Signature] = v
	}
	if v.confirmedAs != "" {
		return v.confirmedAs, false
	}
	v.attempts++
	// Many different slow cases share a hang's signature, so each gets its try.
	return seen.Signature, v.attempts <= maxAttempts || seen.Outcome != executor.Crash
}

func (c *campaign) confirmed(seen, as string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.judged[seen].confirmedAs = as
}

// confirmationContext goes on a little after ctx for a crash, which is quick to repeat.
func (w *worker) confirmationContext(ctx context.Context, outcome executor.Outcome) (context.Context, context.CancelFunc) {
	if outcome != executor.Crash {
		return context.WithCancel(ctx)
	}
	longer, cancel := context.WithCancel(w.patient)
	release := context.AfterFunc(ctx, func() { time.AfterFunc(overtime, cancel) })
	return longer, func() { release(); cancel() }
}
