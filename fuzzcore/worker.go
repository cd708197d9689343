package fuzzcore

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/fuzzcore/internal/corpus"
	"github.com/lspproxy/lspproxy/fuzzcore/internal/mutate"
	"github.com/lspproxy/lspproxy/internal/casename"
	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/testcase"
)

const (
	// batchSize mutants share the parse of their parent.
	batchSize = 8
	// restartCost is charged to a case that brings the server down, so that the
	// schedule steers away from known failures.
	restartCost = time.Second
	// A seed's own cost is mostly its many steps and a cold start, so its mutants
	// are presumed to cost this much until some have run.
	presumedCost = 20 * time.Millisecond
	// A mutated profile or project file may keep a server from starting, but not
	// this many in a row.
	maxFailedStarts = 10
)

// A worker runs one case at a time. It owns only its processes.
type worker struct {
	*campaign
	// patient outlasts the campaign's limits, and ends only when the user says so.
	patient context.Context
	r       *rand.Rand
	parser  *syntax.Parser
	mutator *mutate.Mutator
	cursor  *corpus.Cursor
	runner  *executor.Runner
	names   casename.Namer

	declared     *executor.ServerInfo
	failedStarts int
}

func (c *campaign) newWorker(patient context.Context, r *rand.Rand) *worker {
	w := &worker{campaign: c, patient: patient, r: r, parser: syntax.NewParser(), runner: c.target.NewRunner(), names: casename.Namer{}}
	w.mutator = c.engine.NewMutator(r, w.parser, func() *testcase.Case { return c.schedule.Any(r) })
	w.cursor = c.schedule.NewCursor(c.opts.Server.RestartEvery == 1)
	return w
}

// work returns when the campaign should end, with the reason.
func (w *worker) work(ctx context.Context) error {
	defer w.parser.Close()
	defer w.runner.Close()
	for ctx.Err() == nil {
		s, isSeed, err := w.nextSeed()
		switch {
		case err != nil:
		case isSeed:
			err = w.runSeed(ctx, s)
		case w.schedule.Len() > 0:
			err = w.runBatch(ctx)
		default:
			time.Sleep(progressInterval) // Another worker has the only seed.
		}
		if err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (w *worker) runSeed(ctx context.Context, s seed) error {
	started, features := time.Now(), 0
	defer func() { w.seedDone(features, time.Since(started)) }()
	m := &mutate.Mutant{Case: s.c}
	if s.c == nil {
		m = w.mutator.Seed()
		s.hash = w.names.Name(m.Case)
	}
	result, err := w.execute(ctx, m)
	if result == nil {
		return err
	}
	features = len(result.Features)
	w.engine.Learn(m, result, result.CPU)
	_, _, mutable := mutate.Focus(m.Case)
	record := corpus.Record{Hash: s.hash, Seed: true, Cost: min(result.CPU, presumedCost), Kept: mutable || s.c == nil}
	return w.settle(ctx, m.Case, result, record)
}

func (w *worker) runBatch(ctx context.Context) error {
	entry := w.cursor.Next(w.r)
	parent := w.mutator.Prepare(entry.Case)
	for range batchSize {
		m := w.mutator.Mutate(parent)
		result, err := w.execute(ctx, m)
		if result == nil {
			return err
		}
		cost := result.CPU
		if result.Outcome != executor.OK {
			cost += restartCost
		}
		w.engine.Learn(m, result, cost)
		expected := w.cursor.Report(entry, len(result.Features), cost)
		record := corpus.Record{Cost: min(cost, 2*expected), Kept: len(result.Features) > 0}
		if err := w.settle(ctx, m.Case, result, record); err != nil || result.Outcome != executor.OK {
			return err // After a failure, its siblings are likely to fail too.
		}
	}
	return nil
}

// execute runs a case. Without a result and without an error, it is to be skipped.
func (w *worker) execute(ctx context.Context, m *mutate.Mutant) (*executor.Result, error) {
	if err := w.claim(); err != nil {
		return nil, err
	}
	m.Case.Origin = w.origin
	result, err := w.runner.Run(ctx, m.Case)
	if _, failed := errors.AsType[*executor.StartError](err); failed && w.declared != nil && w.failedStarts < maxFailedStarts {
		w.failedStarts++
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	w.countCase()
	if w.failedStarts = 0; result.Server != w.declared {
		w.declared = result.Server
		w.engine.Declare(result.Server)
	}
	return result, nil
}

// settle saves what a run reached, and judges it if it failed.
func (w *worker) settle(ctx context.Context, c *testcase.Case, result *executor.Result, record corpus.Record) error {
	record.Features, record.Kept = result.Features, record.Kept && result.Outcome == executor.OK
	kept := c
	if record.Kept {
		kept = c.Clone()
		kept.Observed, record.Header = result.Observations(), w.mutator.HeaderLen(c)
		if record.Hash == "" {
			record.Hash = w.names.Name(c)
		}
	}
	if result.Outcome != executor.OK {
		// The log has the seed only after the finding is safe, or a kill could lose it.
		if err := w.judge(ctx, result); err != nil {
			return err
		}
	}
	if record.Seed || len(record.Features) > 0 {
		if err := w.store.Add(kept, record); err != nil {
			return fmt.Errorf("cannot save the corpus: %w", err)
		}
	}
	if record.Kept {
		w.enlist(kept, record)
	}
	return nil
}
