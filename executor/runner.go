package executor

import (
	"context"
	"slices"
	"time"

	"github.com/lspproxy/lspproxy/internal/affinity"
	"github.com/lspproxy/lspproxy/testcase"
)

const (
	// liveServers lets a runner go back and forth between a few editors' profiles
	// without restarting, at some hundred megabytes each.
	liveServers = 3
	// A warm process that takes suspicionFactor times the slowest case so far, and
	// at least minSuspicion, is taken to hang. Replay has the last word.
	suspicionFactor = 3
	minSuspicion    = 2 * time.Second
	// The first case of a process pays for cold caches and for every breakpoint.
	coldFactor = 4
)

// A Runner feeds cases to long-lived processes, sending each only its difference
// from the one before. It is not safe for concurrent use.
type Runner struct {
	target  *Target
	servers []*server // most recently used last
	journal Journal
	slowest time.Duration
}

// NewRunner returns a runner whose results carry the target's coverage.
func (t *Target) NewRunner() *Runner { return &Runner{target: t} }

// Run runs a valid case. An error means that it could not be run; what the
// server did is in the result. The runner keeps c, which must not change.
func (r *Runner) Run(ctx context.Context, c *testcase.Case) (*Result, error) {
	s, err := r.serverFor(ctx, c)
	if err != nil {
		return nil, err
	}
	hangTimeout := r.target.opts.HangTimeout
	limit, warm := hangTimeout*coldFactor, len(s.journal) > 0
	if warm {
		limit = min(hangTimeout, max(minSuspicion, suspicionFactor*r.slowest))
	} else if r.target.opts.RestartEvery == 1 && r.journal.Len() > 0 {
		limit = hangTimeout
	}
	result, err := s.run(ctx, c, limit)
	r.journal = Journal{s.journal}
	if warm && err == nil && result.Outcome == OK {
		// The peak decays, so that one slow case does not slow every later hang.
		r.slowest = max(result.CPU, r.slowest-r.slowest/256)
	}
	if s.spent || len(s.journal) >= r.target.opts.RestartEvery {
		s.close()
	} else {
		r.servers = append(r.servers, s)
	}
	return result, err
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
	s, err := r.target.start(ctx, c, true)
	if err == nil {
		s.key = key
	}
	return s, err
}

// Journal returns what the process that ran the last case has been sent.
func (r *Runner) Journal() Journal { return r.journal }

// Close ends the runner's processes.
func (r *Runner) Close() {
	for _, s := range r.servers {
		s.close()
	}
	r.servers = nil
}
