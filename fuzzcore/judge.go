package fuzzcore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/casename"
	"github.com/lspproxy/lspproxy/internal/triage"
)

const (
	// freeAttempts is how many occurrences of a crash are tried whatever they cost.
	freeAttempts = 3
	// overtime lets a failure in the last moments of a run be confirmed.
	overtime = 10 * time.Second
	// A server that puts its input into its messages has signatures without end.
	maxVerdicts = 10_000
	// Each waiting failure holds on to its process's journal.
	maxWaiting = 16
)

// A suspect is a failure that a runner has seen, and what led to it.
type suspect struct {
	journal executor.Journal
	seen    *executor.Result
}

// A verdict is what is known of the failures that a runner gives one signature.
type verdict struct {
	seen, attempts int
	busy           bool // a worker is trying one
	// meanwhile holds those that came during the try, and count once it is over.
	meanwhile []*executor.Result
	// confirmedAs is the signature that the last had in a fresh process.
	confirmedAs string
}

// judge turns a failure into a finding, or counts it towards one. It returns the
// signature under which it counts, and whether that was met before.
func (w *worker) judge(ctx context.Context, s suspect) (signature string, repeat bool, err error) {
	v, due := w.dueForConfirmation(s)
	signature = cmp.Or(v.confirmedAs, s.seen.Signature)
	var e triage.Evidence
	if v.busy && !due {
		return signature, true, nil
	} else if due {
		defer func() { w.settle(s, signature) }()
		if e, err = w.confirm(ctx, s); err != nil {
			return "", false, err
		}
	}
	switch crash := s.seen.Outcome == executor.Crash; {
	case e.Result != nil:
		signature = e.Result.Signature
	case due && !crash:
		return signature, v.seen > 1, nil // It was slow, or its process had grown over many cases.
	case w.findings.Count(signature, s.seen), !crash:
		return signature, v.seen > 1, nil
	default:
		e = w.lab.Unconfirmed(s.journal.Last(1), s.seen, nil)
	}
	_, repeat = w.findings.Get(signature)
	if err := w.findings.Add(e); err != nil {
		return "", false, fmt.Errorf("cannot save a finding: %w", err)
	}
	return signature, repeat, nil
}

// confirm leaves a failure for the next run if this one ends first.
func (w *worker) confirm(ctx context.Context, s suspect) (e triage.Evidence, err error) {
	extra, reserved := overtime, time.Duration(0)
	if triage.Slow(s.seen) {
		reserved = cmp.Or(w.opts.Server.HangTimeout, executor.DefaultHangTimeout)
		extra += 2 * reserved
	}
	started := time.Now()
	w.charge(&w.spent.confirming, started.Add(-reserved)) // Other jobs must see it at once.
	late, release := triage.Overtime(w.patient, ctx, extra)
	defer release()
	if e, err = w.lab.Confirm(late, s.journal, s.seen); err != nil {
		if late.Err() == nil {
			w.log.Warn("cannot confirm a failure: " + err.Error())
		}
		e, err = triage.Evidence{}, w.postpone(s)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.spent.confirming += time.Since(started) - reserved
	if v := w.judged[s.seen.Signature]; v != nil && e.Result != nil {
		v.confirmedAs = e.Result.Signature
	}
	return e, err
}

// settle ends the try of a suspect, and counts what other workers met meanwhile.
func (c *campaign) settle(s suspect, signature string) {
	c.mu.Lock()
	v := cmp.Or(c.judged[s.seen.Signature], &verdict{})
	meanwhile := v.meanwhile
	v.busy, v.meanwhile = false, nil
	c.mu.Unlock()
	for _, seen := range meanwhile {
		c.findings.Count(signature, seen)
	}
}

// postpone has the next run start with a suspect's case.
func (c *campaign) postpone(s suspect) error {
	last := s.journal.Last(1)
	// It needs a name of its own, because a seed is logged as run.
	if err := c.store.Queue(fmt.Sprintf("suspect-%s-%d", casename.Namer{}.Name(last), c.started.Unix()), last); err != nil {
		return fmt.Errorf("cannot save the corpus: %w", err)
	}
	c.log.Warn(fmt.Sprintf("a suspected %s is not confirmed yet: the same command tries it again", s.seen.Outcome))
	return nil
}

// dueForConfirmation counts a failure, and says whether it should be run again now.
func (c *campaign) dueForConfirmation(s suspect) (_ verdict, due bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	v := c.judged[s.seen.Signature]
	if v == nil {
		if v = (&verdict{}); len(c.judged) < maxVerdicts {
			c.judged[s.seen.Signature] = v
		}
	}
	v.seen++
	known, _ := c.findings.Get(cmp.Or(v.confirmedAs, s.seen.Signature))
	free, affordable := 1, c.canConfirm()
	switch {
	case v.busy:
		v.meanwhile = append(v.meanwhile, s.seen)
		return *v, false
	// A hang that has a stack is taken for the one that it looks like: each try is slow.
	case known.Confirmed && !known.Fixed && (!triage.Provisional(s.seen) || s.seen.Stack != ""):
		return *v, false
	case s.seen.Outcome == executor.Crash:
		free = freeAttempts
	case s.seen.Outcome == executor.Hang && c.spent.confirming > 0:
		if free = 0; !affordable && v.seen == 1 && len(c.waiting) < maxWaiting {
			c.waiting = append(c.waiting, s)
		}
	}
	// Tries grow rarer, so that one stubborn signature leaves time for the others.
	if due = v.attempts < free || v.attempts*v.attempts < 4*v.seen && affordable; due {
		v.attempts, v.busy = v.attempts+1, true
	}
	return *v, due
}

// canConfirm needs the lock.
func (c *campaign) canConfirm() bool { return c.allowance(confirmShare, c.spent.confirming, lead) > 0 }

// judgeWaiting takes up the oldest waiting failure, once there is time.
func (w *worker) judgeWaiting(ctx context.Context) error {
	w.mu.Lock()
	if len(w.waiting) == 0 || !w.canConfirm() || ctx.Err() != nil {
		w.mu.Unlock()
		return nil
	}
	s := w.waiting[0]
	w.waiting = slices.Delete(w.waiting, 0, 1)
	w.mu.Unlock()
	_, _, err := w.judge(ctx, s)
	return err
}
