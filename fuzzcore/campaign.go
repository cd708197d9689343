package fuzzcore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/fuzzcore/internal/corpus"
	"github.com/lspproxy/lspproxy/fuzzcore/internal/mutate"
	"github.com/lspproxy/lspproxy/fuzzcore/internal/steer"
	"github.com/lspproxy/lspproxy/fuzzcore/internal/team"
	"github.com/lspproxy/lspproxy/internal/outdir"
	"github.com/lspproxy/lspproxy/internal/triage"
	"github.com/lspproxy/lspproxy/testcase"
)

const (
	// generatedSeeds start a campaign that has no inputs.
	generatedSeeds = 24
	// Seeds run first, but past this part of a limited run they take turns with
	// mutants, so that a short run from many recordings still mutates.
	seedShare = 1.0 / 3

	progressInterval = 250 * time.Millisecond
	saveInterval     = 2 * time.Second
)

// errDone ends a run that has reached one of its limits.
var errDone = errors.New("the campaign reached its limit")

// A campaign owns everything that its workers share.
type campaign struct {
	opts   Options
	log    *slog.Logger
	origin testcase.Origin

	folder   *outdir.Folder
	store    *corpus.Store
	findings *triage.Store
	target   *executor.Target
	lab      *triage.Lab
	engine   *mutate.Engine
	schedule corpus.Schedule
	hazards  steer.Hazards

	// intake is nil unless inputs can arrive, and team without a hub.
	intake *intake
	team   *team.Member
	// languages are those that the server is known to serve, and profiles those of the inputs.
	languages []string
	profiles  []testcase.Profile

	started   time.Time
	earlier   Status          // as the previous run left it
	inherited map[string]bool // the folders of its confirmed findings
	stop      context.CancelCauseFunc

	mu       sync.Mutex
	status   Status
	claimed  int // cases begun in this run
	seeds    []seed
	running  int // seeds
	seedTime time.Duration
	seedRuns int
	// judged is by the signature that a runner gives, and shrinking by a finding's folder.
	judged    map[string]*verdict
	shrinking map[string]*shrinking
	spent     overheads
	// waiting holds failures that came while there was no time to confirm them.
	waiting []suspect
	// noise is the recent share of checked cases whose new coverage did not recur.
	noise float64
}

// A seed without a case is in the store or, without a hash, yet to be generated.
type seed struct {
	c    *testcase.Case
	hash string
	// onTrial is set if it stays only for new coverage, and entry if it is no recording.
	onTrial, entry bool
}

// marked seeds run first, and never wait their turn.
func (s seed) marked() bool { return s.c != nil && s.c.Origin.Marked }

func (c *campaign) run(parent context.Context) (Status, error) {
	ctx, stop := context.WithCancelCause(parent)
	defer stop(nil)
	c.started, c.stop = time.Now(), stop
	if c.opts.Time > 0 {
		defer time.AfterFunc(c.opts.Time, func() { stop(errDone) }).Stop()
	}
	// A resumed run must not repeat the choices of the one before.
	r := rand.New(rand.NewPCG(cmp.Or(c.opts.Seed, rand.Uint64()), uint64(c.earlier.Cases)))
	// Shuffled, the first seeds already come from every recording.
	r.Shuffle(len(c.seeds), func(i, j int) { c.seeds[i], c.seeds[j] = c.seeds[j], c.seeds[i] })
	c.seeds = slices.Concat(slices.DeleteFunc(slices.Clone(c.seeds), func(s seed) bool { return !s.marked() }), slices.DeleteFunc(c.seeds, seed.marked))

	awaitIntake := c.startIntake(ctx)
	var workers sync.WaitGroup
	for range c.opts.Jobs {
		w := c.newWorker(parent, rand.New(rand.NewPCG(r.Uint64(), r.Uint64())))
		workers.Go(func() {
			if err := w.work(ctx); !errors.Is(err, errDone) {
				stop(err)
			}
		})
	}
	done := make(chan struct{})
	go func() { workers.Wait(); close(done) }()
	status := c.report(done)
	stop(errDone)
	awaitIntake()
	for _, s := range c.waiting {
		if err := c.postpone(s); err != nil {
			return status, err
		}
	}

	if err := context.Cause(ctx); err != nil && !errors.Is(err, errDone) && parent.Err() == nil {
		return status, err
	}
	return status, c.save(status)
}

// report shows and saves the status until done is closed, and returns the last.
func (c *campaign) report(done <-chan struct{}) Status {
	ticker := time.NewTicker(progressInterval)
	defer ticker.Stop()
	for saved := time.Now(); ; {
		select {
		case <-done:
			return c.snapshot()
		case <-ticker.C:
		}
		status := c.snapshot()
		if c.opts.Progress != nil {
			c.opts.Progress(status)
		}
		if time.Since(saved) >= saveInterval {
			if err := c.save(status); err != nil {
				c.stop(err)
			}
			saved = time.Now()
		}
	}
}

func (c *campaign) save(status Status) error {
	if err := errors.Join(c.findings.Flush(), c.folder.Write(status)); err != nil {
		return fmt.Errorf("cannot save the campaign: %w", err)
	}
	return nil
}

// claim reserves the next case, or returns errDone.
func (c *campaign) claim() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.opts.Cases > 0 && c.claimed >= c.opts.Cases {
		return errDone
	}
	c.claimed++
	return nil
}

// nextSeed takes a seed if one is due. With none, and an empty corpus, a worker
// generates one, unless another worker's may yet fill the corpus.
func (c *campaign) nextSeed() (s seed, ok bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	empty := c.schedule.Len() == 0
	switch {
	case len(c.seeds) > 0 && (empty || c.seeds[0].marked() || !c.seedsAhead()):
		s, c.seeds = c.seeds[0], c.seeds[1:]
	case !empty || c.running > 0 || c.intake != nil:
		return s, false, nil
	case c.engine.Language == nil || c.seedRuns > 10*generatedSeeds:
		if len(c.findings.List()) == 0 {
			return s, false, errors.New("no seed is left to mutate, as each opens no document or is too slow: add other inputs")
		}
		c.log.Warn("no seed is left to mutate, as each fails: add other inputs")
		return s, false, errDone
	}
	c.running++
	c.seedRuns++
	return s, true, nil
}

// seedsAhead reports whether seeds have had their share for now.
func (c *campaign) seedsAhead() bool {
	// The second term lets late seeds have a tenth of what is left.
	timeShare := seedShare*c.opts.Time.Seconds() + max(0, time.Since(c.started).Seconds()-seedShare*c.opts.Time.Seconds())/10
	return c.opts.Time > 0 && c.seedTime.Seconds() > timeShare*float64(c.opts.Jobs) ||
		c.opts.Cases > 0 && float64(c.seedRuns) > max(seedShare*float64(c.opts.Cases), generatedSeeds)
}

func (c *campaign) seedDone(features int, took time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.running--
	c.seedTime += took
	c.status.Coverage.Seeds += features
}

func (c *campaign) countCase() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.status.Cases++
}
