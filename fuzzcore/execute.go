package fuzzcore

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/fuzzcore/internal/corpus"
	"github.com/lspproxy/lspproxy/fuzzcore/internal/mutate"
	"github.com/lspproxy/lspproxy/internal/triage"
	"github.com/lspproxy/lspproxy/internal/writeup"
	"github.com/lspproxy/lspproxy/testcase"
)

// A mutated profile or project file may keep a server from starting, but not this
// many in a row.
const maxFailedStarts = 10

// execute runs a case. Without a result and without an error, it is to be skipped.
func (w *worker) execute(ctx context.Context, m *mutate.Mutant) (*executor.Result, error) {
	if err := w.claim(); err != nil {
		return nil, err
	}
	m.Case.Origin = w.origin
	result, err := w.run(ctx, m.Case)
	if result != nil {
		w.countCase()
	}
	return result, err
}

func (w *worker) run(ctx context.Context, c *testcase.Case) (*executor.Result, error) {
	started := time.Now()
	result, err := w.runner.Run(ctx, c)
	if _, failed := errors.AsType[*executor.StartError](err); failed && w.declared != nil && w.failedStarts < maxFailedStarts {
		w.failedStarts++
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if w.restarting && !costsProcess(result) {
		w.charge(&w.spent.repeats, started)
	}
	w.restarting, w.failedStarts = false, 0
	if result.Server != nil && result.Server != w.declared {
		w.declared = result.Server
		w.engine.Declare(result.Server)
	}
	return result, nil
}

// costsProcess reports whether a failure ended the server, or made the runner end it.
func costsProcess(result *executor.Result) bool { return result.Outcome.Fatal() || triage.Slow(result) }

// judgeAll judges each failure of a mutant, which was made from a text and began
// at some time, and learns to steer around one that costs a process.
func (w *worker) judgeAll(ctx context.Context, m *mutate.Mutant, from string, result *executor.Result, started time.Time) error {
	took, costly := time.Since(started), costsProcess(result)
	if !costly {
		w.hazards.Acquit(from, m.Text)
	}
	for _, failure := range result.Failures() {
		signature, repeat, err := w.judge(ctx, suspect{w.runner.Journal(), failure})
		if err != nil {
			return err
		}
		if !costly || m.Text == "" {
			continue
		}
		if w.restarting = repeat; repeat {
			w.charge(&w.spent.repeats, time.Now().Add(-took))
		}
		if f, _ := w.findings.Get(signature); f.Phase != writeup.Load && failure.Step >= 0 {
			w.hazards.Request(signature, m.Case.Steps[failure.Step].Method, m.Text)
		}
		w.hazards.Blame(from, m.Text)
	}
	return nil
}

// keep records what a run reached, and adds its case to the corpus if the record
// says so and the server survived it.
func (w *worker) keep(c *testcase.Case, result *executor.Result, record corpus.Record) error {
	record.Features, record.Kept = result.Features, record.Kept && !result.Outcome.Fatal()
	if !record.Seed && len(record.Features) == 0 {
		return nil
	}
	if record.Kept {
		c = c.Clone()
		c.Observed = result.Observations()
		if record.Hash == "" {
			record.Hash = w.names.Name(c)
		}
		if focused, document, ok := mutate.Focus(c); ok {
			open := focused.Steps[0]
			record.Language, record.Context = open.Language, w.names.Context(focused, open.Path, w.mutator.Header(open, document.Text))
		}
	}
	record.Seconds = math.Round(100*(w.earlier.Seconds+time.Since(w.started).Seconds())) / 100
	if err := w.store.Add(c, record); err != nil {
		return fmt.Errorf("cannot save the corpus: %w", err)
	}
	w.enter(record)
	return nil
}

// enter puts a record's case into the schedule, if it is to be mutated.
func (c *campaign) enter(r corpus.Record) {
	if c.engine.Strategy.Unguided {
		r.Kept, r.Features = r.Kept && r.Seed, nil
	}
	if r.Kept {
		c.schedule.Add(r)
	}
}
