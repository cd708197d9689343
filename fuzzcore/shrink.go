package fuzzcore

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/outdir"
	"github.com/lspproxy/lspproxy/internal/triage"
	"github.com/lspproxy/lspproxy/testcase"
)

const (
	// Minimising goes in slices, so that one slow finding does not hold up the rest.
	// Each ends with some runs to verify it, which a shorter one would not be worth.
	minSlice, maxSlice = 2 * time.Second, 30 * time.Second
	// lastSlice is for the crash that ends a run.
	lastSlice = time.Minute
	// A finding is left for the next run after this many slices in a row without gain.
	maxStalls = 4
)

// A shrinking is one finding's minimisation, between its slices.
type shrinking struct {
	state      triage.Minimized
	spent      time.Duration
	stalls     int
	busy, over bool
}

// shrink gives findings the slices of time that they are due.
func (w *worker) shrink(ctx context.Context) error {
	for ctx.Err() == nil {
		f, job, slice := w.nextToShrink()
		if job == nil {
			break
		}
		started := time.Now()
		err := w.shrinkOne(ctx, f, job, slice)
		w.mu.Lock()
		took := time.Since(started)
		job.spent, job.busy, w.spent.minimizing = job.spent+took, false, w.spent.minimizing+took-slice
		w.mu.Unlock()
		if err != nil {
			return err
		}
		if w.endsRun(f) {
			w.stop(errDone)
		}
	}
	return nil
}

func (c *campaign) isNews(f triage.Finding) bool {
	return f.Confirmed && !f.Fixed && !slices.ContainsFunc(c.opts.Known, f.Has)
}

func (c *campaign) endsRun(f triage.Finding) bool {
	return c.opts.UntilCrash && f.Outcome == executor.Crash && !c.inherited[f.Path]
}

// nextToShrink reserves a slice for the finding that has had least, a crash's time
// counting for less.
func (c *campaign) nextToShrink() (next triage.Finding, job *shrinking, slice time.Duration) {
	findings := c.withoutOthers(c.findings.List())
	c.mu.Lock()
	defer c.mu.Unlock()
	var least time.Duration
	for _, f := range findings {
		if c.shrinking[f.Path] == nil {
			c.shrinking[f.Path] = &shrinking{over: f.Minimized}
		}
		s := c.shrinking[f.Path]
		if s.busy || s.over || !c.isNews(f) {
			continue
		}
		if c.endsRun(f) {
			next, job = f, s
			break
		}
		had := s.spent
		if f.Outcome == executor.Crash {
			had /= 4
		}
		if job == nil || had < least {
			next, job, least = f, s, had
		}
	}
	left := c.allowance(*c.opts.MinimizeShare, c.spent.minimizing, lead)
	if job != nil && job.spent > 2*maxSlice {
		left -= maxSlice // A slow finding leaves a slice for the next one to come.
	}
	switch slice = min(maxSlice, left); {
	case job == nil:
		return next, nil, 0
	case c.endsRun(next) && *c.opts.MinimizeShare > 0:
		slice = lastSlice
	case c.endsRun(next):
		c.stop(errDone)
		return next, nil, 0
	case slice < min(maxSlice/2, max(minSlice, job.spent)):
		return next, nil, 0 // It waits until there is enough.
	}
	job.busy, c.spent.minimizing = true, c.spent.minimizing+slice
	return next, job, slice
}

// shrinkOne gives up on a finding whose case cannot be read or run.
func (w *worker) shrinkOne(ctx context.Context, f triage.Finding, job *shrinking, slice time.Duration) error {
	limited, cancel := context.WithTimeout(ctx, slice)
	defer cancel()
	state, err := job.state, error(nil)
	if state.Case == nil {
		state, err = w.reload(ctx, f)
	}
	if err == nil && state.Case != nil {
		state, err = w.lab.Minimize(limited, state)
	}
	failed := err != nil || state.Case == nil
	stalled := !failed && !state.Finished && state.Case.Bytes() == f.Bytes && len(state.Case.Steps) == f.Steps
	w.mu.Lock()
	if job.stalls++; !stalled {
		job.stalls = 0
	}
	job.state, job.over = state, failed || state.Finished || job.stalls == maxStalls
	w.mu.Unlock()
	if err != nil && ctx.Err() == nil {
		w.log.Warn(fmt.Sprintf("cannot minimise %s: %v", f.Path, err))
	}
	if failed || stalled {
		return nil
	}
	late, release := triage.Overtime(w.patient, ctx, overtime)
	defer release()
	e, err := w.lab.Conclude(late, state)
	if err != nil || e.Result == nil {
		return nil // The finding keeps the case that it has.
	}
	if err := w.findings.Replace(f.Signature, e); err != nil {
		return fmt.Errorf("cannot save a finding: %w", err)
	}
	return nil
}

// reload starts a minimisation from a finding's folder. It has no case if that
// does not fail any more.
func (w *worker) reload(ctx context.Context, f triage.Finding) (triage.Minimized, error) {
	c, err := testcase.Load(filepath.Join(f.Path, outdir.CaseFile))
	if err != nil {
		return triage.Minimized{}, err
	}
	e, err := w.lab.Repeat(ctx, c, triage.Want{Outcome: f.Outcome, Signature: f.Signature}, 2*max(1, f.Runs))
	return triage.Minimized{Case: e.Case, Result: e.Result}, err
}
