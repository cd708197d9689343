package fuzzcore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/fuzzcore/internal/corpus"
	"github.com/lspproxy/lspproxy/fuzzcore/internal/mutate"
	"github.com/lspproxy/lspproxy/internal/casename"
	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/internal/writeup"
	"github.com/lspproxy/lspproxy/testcase"
)

const (
	// restartCost is charged to a case that brings the server down, so that the
	// schedule steers away from known failures.
	restartCost = time.Second
	// A seed's own cost is mostly its many steps and a cold start, so its mutants
	// are presumed to cost this much until some have run.
	presumedCost = 20 * time.Millisecond
	// A mutated profile or project file may keep a server from starting, but not
	// this many in a row.
	maxFailedStarts = 10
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
	w.cursor = c.schedule.NewCursor(c.opts.Server.RestartEvery == 1, c.engine.Strategy.Adapts())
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
	if survived = !result.Outcome.Fatal(); !survived {
		cost += restartCost
	} else if worth > 0 && w.checkDue(m, worth) {
		var again *executor.Result
		if again, record.Unstable, err = w.recheck(ctx, m.Case, result.Features); again != nil {
			result.Features, survived = append(result.Features, again.Features...), !again.Outcome.Fatal()
			worth, record.Unstable = worth-record.Unstable, record.Unstable+len(again.Features)
		}
		if !survived {
			_, _, err = w.judge(ctx, suspect{w.runner.Journal(), again})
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
	if w.restarting && !result.Outcome.Fatal() {
		w.charge(&w.spent.repeats, started)
	}
	w.restarting, w.failedStarts = false, 0
	if result.Server != nil && result.Server != w.declared {
		w.declared = result.Server
		w.engine.Declare(result.Server)
	}
	return result, nil
}

// judgeAll judges each failure of a mutant, which was made from a text and began
// at some time, and learns to steer around one that is fatal.
func (w *worker) judgeAll(ctx context.Context, m *mutate.Mutant, from string, result *executor.Result, started time.Time) error {
	took := time.Since(started)
	if !result.Outcome.Fatal() {
		w.hazards.Acquit(from, m.Text)
	}
	for _, failure := range result.Failures() {
		signature, repeat, err := w.judge(ctx, suspect{w.runner.Journal(), failure})
		if err != nil {
			return err
		}
		if !failure.Outcome.Fatal() || m.Text == "" {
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
	if w.mutates(record) {
		w.schedule.Add(record)
	}
	return nil
}

// mutates reports whether a record's case goes into the schedule.
func (c *campaign) mutates(r corpus.Record) bool {
	return r.Kept && (r.Seed || !c.engine.Strategy.Unguided)
}
