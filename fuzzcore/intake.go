package fuzzcore

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/lspproxy/lspproxy/fuzzcore/internal/team"
	"github.com/lspproxy/lspproxy/internal/casename"
	"github.com/lspproxy/lspproxy/internal/habits"
	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/seedgen"
	"github.com/lspproxy/lspproxy/testcase"
)

// trialShare is the most of the time that goes to what arrives, so that a busy team
// never keeps a campaign from mutating. It may be had trialLead ahead.
const trialShare, trialLead = 1.0 / 3, 30 * time.Second

// An intake holds the inputs that arrive while a campaign runs.
type intake struct {
	mu     sync.Mutex
	trials []*trial
	spent  time.Duration
	// known names every input. It is true of those that have run, or are running.
	known map[string]bool
	// idled is set once the campaign has had nothing to do, and has done something about it.
	idled bool

	learning sync.Mutex
	miner    *miner
}

type trial struct {
	seed
	done chan struct{}
}

// newIntake starts from the names that have run or are queued.
func newIntake(known map[string]bool, queued []seed) *intake {
	for _, s := range queued {
		known[s.hash] = false
	}
	return &intake{known: known}
}

// begin reports whether an input is yet to run. Another worker may have run it.
func (in *intake) begin(name string) bool {
	if in == nil || name == "" {
		return true
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	ran := in.known[name]
	in.known[name] = true
	return !ran
}

func (in *intake) look(name string) (ran, known bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	ran, known = in.known[name]
	return ran, known
}

func (in *intake) knows(name string) bool {
	_, known := in.look(name)
	return known
}

// try waits for trials to run, so that their sources never get far ahead.
func (in *intake) try(ctx context.Context, cases []team.Trial, ran func()) error {
	names, batch := casename.Namer{}, make([]*trial, len(cases))
	for i, t := range cases {
		batch[i] = &trial{seed{c: t.Case, hash: t.Name, onTrial: true, entry: t.Name != ""}, make(chan struct{})}
		if t.Name == "" {
			batch[i].hash = names.Name(t.Case)
		}
	}
	in.mu.Lock()
	in.trials = append(in.trials, batch...)
	in.mu.Unlock()
	for _, t := range batch {
		select {
		case <-t.done:
			ran()
		case <-ctx.Done():
			in.mu.Lock()
			defer in.mu.Unlock()
			in.trials = slices.DeleteFunc(in.trials, func(t *trial) bool { return slices.Contains(batch, t) })
			return ctx.Err()
		}
	}
	return nil
}

// runTrials runs those that there is time for. It also looks after a campaign that has
// nothing to do.
func (w *worker) runTrials(ctx context.Context) error {
	for in := w.intake; in != nil && ctx.Err() == nil; {
		t, err := w.nextTrial()
		if t == nil {
			return err
		}
		started := time.Now()
		if err := w.runSeed(ctx, t.seed); err != nil {
			return err
		}
		in.mu.Lock()
		in.spent += time.Since(started)
		in.mu.Unlock()
		if close(t.done); w.hasNews() {
			break
		}
	}
	return nil
}

// hasNews reports whether the run is to end, once a finding has been minimised.
func (c *campaign) hasNews() bool {
	return c.opts.UntilCrash && slices.ContainsFunc(c.findings.List(), c.endsRun)
}

func (c *campaign) nextTrial() (t *trial, err error) {
	settled, in := c.team == nil || c.team.Settled(), c.intake
	c.mu.Lock()
	defer c.mu.Unlock()
	in.mu.Lock()
	defer in.mu.Unlock()
	empty := c.schedule.Len() == 0 && len(c.seeds) == 0
	switch {
	case len(in.trials) > 0 && (empty || c.allowance(trialShare, in.spent, trialLead) > 0):
		t, in.trials[0], in.trials = in.trials[0], nil, in.trials[1:]
		c.running++
	case !empty || c.running > 0:
	case c.opts.Cases > 0 && c.claimed >= c.opts.Cases:
		return nil, errDone
	case !settled:
	case !in.idled && c.engine.Language != nil:
		in.idled, c.seeds = true, make([]seed, generatedSeeds)
	case c.opts.Cases > 0 && c.claimed > 0:
		c.log.Warn("no seed is left to mutate, as each fails or adds nothing: add other inputs")
		return nil, errDone // It might never reach its limit.
	case !in.idled:
		in.idled = true
		c.log.Info("there is nothing to mutate yet: waiting for sessions")
	}
	return t, nil
}

// learn adds the habits and the code of new episodes to what the mutators draw from.
func (c *campaign) learn(episodes []*testcase.Case) {
	in, parser := c.intake, syntax.NewParser()
	defer parser.Close()
	in.learning.Lock()
	defer in.learning.Unlock()
	c.engine.Habits.Add(habits.Learn(episodes, parser))
	if in.miner == nil || in.miner.bytes >= maxMinedBytes {
		in.miner = newMiner(c.engine, parser)
	}
	in.miner.parser = parser
	in.miner.addDocuments(episodes)
	in.miner.addFiles(episodes)
}

// watch takes in what is added to the campaign's paths, until ctx ends.
func (c *campaign) watch(ctx context.Context) error {
	names := casename.Namer{}
	return seedgen.Watch(ctx, c.status.Inputs, c.log, func(in seedgen.Input) {
		episodes := slices.DeleteFunc(in.Cases, func(e *testcase.Case) bool { return !c.suits(e) || c.intake.knows(names.Name(e)) })
		if len(episodes) == 0 {
			return
		}
		c.learn(episodes)
		var trials []team.Trial
		for _, e := range episodes {
			trials = append(trials, team.Trial{Case: e})
		}
		_ = c.intake.try(ctx, trials, func() {}) // The next run reads the rest again.
	})
}

// startIntake returns a function that waits until it has ended, as it does with ctx.
func (c *campaign) startIntake(ctx context.Context) (wait func()) {
	var watching sync.WaitGroup
	if c.opts.Watch {
		watching.Go(func() {
			if err := c.watch(ctx); err != nil {
				c.stop(err)
			}
		})
	}
	if c.team == nil {
		return watching.Wait
	}
	c.team.Start(c.teamConfig())
	return c.team.Leave
}
