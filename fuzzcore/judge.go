package fuzzcore

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/triage"
)

const (
	// freeAttempts is how many occurrences of a crash are tried whatever they cost.
	freeAttempts = 3
	// overtime lets a crash in the last moments of a run be confirmed.
	overtime = 10 * time.Second
	// A server that puts its input into its messages has signatures without end.
	maxVerdicts = 10_000
)

// A verdict is what is known of the failures that a runner gives one signature.
type verdict struct {
	seen, attempts int
	// confirmedAs is the signature that the last had in a fresh process.
	confirmedAs string
}

// judge turns a failure into a finding, or counts it towards one. It returns the
// signature under which it counts, and whether that was met before.
func (w *worker) judge(ctx context.Context, seen *executor.Result) (signature string, repeat bool, err error) {
	v, due := w.dueForConfirmation(seen)
	signature = cmp.Or(v.confirmedAs, seen.Signature)
	var e triage.Evidence
	if due {
		e = w.confirm(ctx, seen)
	}
	switch {
	case e.Result != nil:
		signature = e.Result.Signature
	case due && seen.Outcome != executor.Crash:
		return signature, v.seen > 1, nil // It was slow, or its process had grown over many cases.
	case w.findings.Count(signature, seen), seen.Outcome != executor.Crash:
		return signature, v.seen > 1, nil
	default:
		e = w.lab.Unconfirmed(w.runner.Journal().Last(1), seen, nil)
	}
	_, repeat = w.findings.Get(signature)
	if err := w.findings.Add(e); err != nil {
		return "", false, fmt.Errorf("cannot save a finding: %w", err)
	}
	return signature, repeat, nil
}

// confirm takes an error, such as the end of the run, to leave a failure unconfirmed.
func (w *worker) confirm(ctx context.Context, seen *executor.Result) triage.Evidence {
	defer w.charge(&w.spent.confirming, time.Now())
	if seen.Outcome == executor.Crash { // It is quick to repeat.
		longer, release := w.withOvertime(ctx)
		defer release()
		ctx = longer
	}
	e, err := w.lab.Confirm(ctx, w.runner.Journal(), seen)
	if err != nil || e.Result == nil {
		return triage.Evidence{}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if v := w.judged[seen.Signature]; v != nil {
		v.confirmedAs = e.Result.Signature
	}
	return e
}

// withOvertime goes on a little after ctx, unless the user has ended it.
func (w *worker) withOvertime(ctx context.Context) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(w.patient)
	release := context.AfterFunc(ctx, func() { time.AfterFunc(overtime, cancel) })
	return longer, func() { release(); cancel() }
}

// dueForConfirmation counts a failure, and says whether it should be run again.
func (c *campaign) dueForConfirmation(seen *executor.Result) (_ verdict, due bool) {
	known, _ := c.findings.Get(seen.Signature)
	c.mu.Lock()
	defer c.mu.Unlock()
	v := c.judged[seen.Signature]
	if v == nil {
		if v = (&verdict{}); len(c.judged) < maxVerdicts {
			c.judged[seen.Signature] = v
		}
	}
	v.seen++
	free := 0
	switch {
	// A hang that has a stack is taken for the one that it looks like: each try is slow.
	case (known.Confirmed || v.confirmedAs != "") && (!triage.Provisional(seen) || seen.Stack != ""):
		return *v, false
	case seen.Outcome == executor.Crash:
		free = freeAttempts
	case seen.Outcome != executor.Hang || c.spent.confirming == 0:
		free = 1
	}
	// Tries grow rarer, so that one stubborn signature leaves time for the others.
	due = v.attempts < free || v.attempts*v.attempts < 4*v.seen && c.allowance(confirmShare, c.spent.confirming, lead) > 0
	if due {
		v.attempts++
	}
	return *v, due
}
