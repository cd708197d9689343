package executor

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/lspproxy/lspproxy/internal/affinity"
	"github.com/lspproxy/lspproxy/testcase"
)

const (
	// liveServers lets a runner go back and forth between a few editors' profiles
	// without restarting, at some hundred megabytes each.
	liveServers = 3
	// A process that takes suspicionFactor times the slowest case so far, and
	// at least minSuspicion, is taken to hang. Replay has the last word.
	suspicionFactor = 3
	minSuspicion    = 2 * time.Second
	// The first case of a process pays for cold caches and for every breakpoint.
	coldFactor = 4
	// Looking for a desync takes at most one part in this many of a runner's time.
	desyncShare = 32
	// A spare starts this many cases before a process is due to be replaced.
	spareLead = 100
)

// A Runner feeds cases to long-lived processes, sending each only its difference
// from the one before. It is not safe for concurrent use.
type Runner struct {
	target   *Target
	servers  []*server // most recently used last
	spare    *spare
	harness  *harness
	warnOnce sync.Once
	journal  Journal
	slowest  time.Duration
	// busy is the time spent on cases, and comparing its part for the desync oracle.
	busy, comparing time.Duration
	closed          bool
}

// NewRunner returns a runner whose results carry the target's coverage.
func (t *Target) NewRunner() *Runner {
	t.runners.Add(1)
	return &Runner{target: t}
}

// Run runs a valid case. An error means that it could not be run; what the
// server did is in the result. The runner keeps c, which must not change.
func (r *Runner) Run(ctx context.Context, c *testcase.Case) (*Result, error) {
	if r.target.opts.Harness {
		return r.runHarness(ctx, c)
	}
	s, err := r.serverFor(ctx, c)
	if err != nil {
		r.journal = Journal{[]journalEntry{{c: c}}}
		return r.target.failedStart(ctx, err)
	}
	// Without reuse, a cold start is what every case is measured against.
	started, typical := time.Now(), len(s.journal) > 0 || r.target.opts.RestartEvery == 1
	result, err := s.run(ctx, c, r.limit(typical), func(p *play) error { return r.inspect(p, c) })
	r.journal, r.busy = Journal{s.journal}, r.busy+time.Since(started)
	if typical && err == nil && !result.Outcome.Fatal() {
		r.noteTime(min(result.CPU, time.Since(started)))
	}
	left := r.target.opts.RestartEvery - len(s.journal)
	if err == nil && (s.spent || left <= spareLead) {
		r.prepareSpare(s.key, s.journal[max(0, len(s.journal)-2)].c)
	}
	if s.spent || left <= 0 {
		s.close()
	} else {
		r.servers = append(r.servers, s)
	}
	return result, err
}

// noteTime lets the peak decay, so that one slow case does not slow every later hang.
func (r *Runner) noteTime(took time.Duration) { r.slowest = max(took, r.slowest-r.slowest/256) }

func (r *Runner) limit(typical bool) time.Duration {
	hangTimeout := r.target.opts.HangTimeout
	if !typical || r.journal.Len() == 0 {
		return hangTimeout * coldFactor
	}
	return min(hangTimeout, max(minSuspicion, suspicionFactor*r.slowest))
}

func (r *Runner) inspect(p *play, c *testcase.Case) error {
	p.collectPanics(false)
	if r.comparing > r.busy/desyncShare {
		return nil
	}
	defer func(started time.Time) { r.comparing += time.Since(started) }(time.Now())
	p.limit = r.target.opts.HangTimeout // Reopening is slow, like a start.
	return p.suspectDesync(c)
}

// serverFor takes a process that suits c out of the list, or starts one.
func (r *Runner) serverFor(ctx context.Context, c *testcase.Case) (*server, error) {
	key := affinity.Process(c)
	if i := slices.IndexFunc(r.servers, func(s *server) bool { return s.key == key }); i >= 0 {
		s := r.servers[i]
		r.servers = slices.Delete(r.servers, i, i+1)
		return s, nil
	}
	if len(r.servers) == liveServers {
		r.servers[0].close()
		r.servers = r.servers[1:]
	}
	s := r.takeSpare(ctx, key)
	if s == nil {
		var err error
		if s, err = r.target.start(ctx, c, true); err != nil {
			return nil, err
		}
	} else if r.journal.Len() < spareLead {
		// Where a process has just died young, so may the next.
		r.prepareSpare(key, s.journal[0].c)
	}
	s.key = key
	return s, nil
}

// Journal returns what the process that ran the last case has been sent.
func (r *Runner) Journal() Journal { return r.journal }

// Close ends the runner's processes.
func (r *Runner) Close() {
	for _, s := range r.servers {
		s.close()
	}
	if r.harness != nil {
		r.harness.close()
	}
	r.servers, r.harness = nil, nil
	r.dropSpare()
	if !r.closed {
		r.closed = true
		r.target.runners.Add(-1)
	}
}
