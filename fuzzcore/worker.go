package fuzzcore

import (
	"cmp"
	"context"
	"errors"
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
	// restartCost is charged to a case that brings the server down, so that the
	// schedule steers away from known failures.
	restartCost = time.Second
	// A seed's own cost is mostly its many steps and a cold start, so its mutants
	// are presumed to cost this much until some have run.
	presumedCost = 20 * time.Millisecond
	// maxRedraws is how often a mutant is made again to get round a known failure.
	maxRedraws = 8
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
	// restarting is set after a known failure: the next case pays for it too.
	restarting bool
	// parent is the case being mutated.
	parent *testcase.Case
}

func (c *campaign) newWorker(patient context.Context, r *rand.Rand) *worker {
	w := &worker{campaign: c, patient: patient, r: r, parser: syntax.NewParser(), runner: c.target.NewRunner(), names: casename.Namer{}}
	w.mutator = c.engine.NewMutator(r, w.parser, func() *testcase.Case { return cmp.Or(w.load(c.schedule.Any(r)), w.parent) })
	w.cursor = c.schedule.NewCursor(c.engine.Strategy.FreshProcess, c.engine.Strategy.Adapts())
	return w
}

// work returns when the campaign should end, with the reason.
func (w *worker) work(ctx context.Context) error {
	defer w.parser.Close()
	defer w.runner.Close()
	for ctx.Err() == nil {
		err := w.runTrials(ctx)
		if err == nil {
			err = w.runNext(ctx)
		}
		if err == nil || errors.Is(err, errDone) {
			err = cmp.Or(w.judgeWaiting(ctx), w.takeOffer(ctx), w.shrink(ctx), err)
		}
		if err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

// runNext runs a seed if one is due, or else a batch of mutants.
func (w *worker) runNext(ctx context.Context) error {
	switch s, isSeed, err := w.nextSeed(); {
	case err != nil:
		return err
	case isSeed:
		return w.runSeed(ctx, s)
	case w.schedule.Len() > 0:
		return w.runBatch(ctx)
	}
	time.Sleep(progressInterval) // Another worker has the only seed, or none has come yet.
	return nil
}

// load returns an entry's case. One that cannot be read leaves the schedule.
func (w *worker) load(e *corpus.Entry) *testcase.Case {
	if e == nil {
		return nil
	}
	c := w.read(e.Hash)
	if c == nil {
		w.schedule.Remove(e)
	}
	return c
}

func (w *worker) read(hash string) *testcase.Case {
	c, err := w.store.Case(hash)
	if err != nil {
		w.log.Warn("skipping a corpus entry: " + err.Error())
		return nil
	}
	return c.Clone()
}

func (w *worker) runSeed(ctx context.Context, s seed) error {
	started, features := time.Now(), 0
	defer func() { w.seedDone(features, time.Since(started)) }()
	m, generated, marked := &mutate.Mutant{Case: s.c}, s.hash == "", s.marked()
	if !w.intake.begin(s.hash) {
		return nil
	}
	editor, server := s.source()
	if generated {
		m = w.mutator.Seed()
		s.hash = w.names.Name(m.Case)
	} else if s.c == nil {
		if m.Case = w.read(s.hash); m.Case == nil {
			return nil
		}
	}
	result, err := w.execute(ctx, m)
	if result == nil {
		return err
	}
	features = len(result.Features)
	w.engine.Learn(m, result, result.CPU)
	// The log has the seed only after its findings are safe, or a kill could lose them.
	if err := w.judgeAll(ctx, m, "", result, started); err != nil {
		return err
	}
	_, _, mutable := mutate.Focus(m.Case)
	record := corpus.Record{
		Hash: s.hash, Seed: true, Marked: marked, Editor: editor, Server: server, Cost: min(result.CPU, presumedCost),
		Kept: (mutable || generated) && (!s.onTrial || marked || features > 0), Features: result.Features,
	}
	w.credit(record)
	return w.keep(m.Case, result, record)
}

func (w *worker) runBatch(ctx context.Context) error {
	entry := w.cursor.Next(w.r)
	if w.parent = w.load(entry); w.parent == nil {
		return nil
	}
	parent := w.mutator.Prepare(w.parent)
	parent.StayNear = w.cursor.AtHome()
	for range w.engine.Strategy.Batch() {
		if survived, err := w.runMutant(ctx, entry, parent); !survived || err != nil {
			return err // After a failure, its siblings are likely to fail too.
		}
	}
	return nil
}

func (w *worker) runMutant(ctx context.Context, entry *corpus.Entry, parent *mutate.Parent) (survived bool, err error) {
	m, started := w.mutate(parent), time.Now()
	result, err := w.execute(ctx, m)
	if result == nil {
		return false, err
	}
	if err := w.judgeAll(ctx, m, parent.Text(), result, started); err != nil {
		return false, err
	}
	cost, worth := result.CPU, len(result.Features)
	record := corpus.Record{}
	if survived = !costsProcess(result); !survived {
		cost += restartCost
	} else if worth > 0 && w.checkDue(m, worth) {
		var again *executor.Result
		if again, record.Unstable, err = w.recheck(ctx, m.Case, result.Features); again != nil {
			result.Features, survived = append(result.Features, again.Features...), !again.Outcome.Fatal()
			worth, record.Unstable = worth-record.Unstable, record.Unstable+len(again.Features)
		}
		if again != nil && err == nil {
			err = w.judgeAll(ctx, &mutate.Mutant{Case: m.Case}, "", again, started)
		}
	}
	stable := *result
	if stable.Features = result.Features[:worth]; w.engine.Strategy.Unguided {
		stable.Features = nil
	}
	w.engine.Learn(m, &stable, cost)
	record.Cost, record.Kept = min(cost, 2*w.cursor.Report(entry, len(stable.Features), cost)), worth > 0
	return survived, cmp.Or(w.keep(m.Case, result, record), err)
}

// mutate steers around known failures once they have had their share of time.
func (w *worker) mutate(parent *mutate.Parent) *mutate.Mutant {
	m := w.mutator.Mutate(parent)
	if !w.mustSteer() {
		return m
	}
	for i := 0; i < maxRedraws && w.hazards.Suspect(parent.Text(), m.Text); i++ {
		m = w.mutator.Mutate(parent)
	}
	w.hazards.Disarm(m.Case, m.Text)
	return m
}
