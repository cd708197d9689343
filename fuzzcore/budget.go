package fuzzcore

import "time"

const (
	// Steering starts when known failures have had this share of the time, and
	// keeps them under a tenth.
	repeatShare = 0.05
	// confirmShare is for failures that may be new, beyond their first tries.
	confirmShare = 0.08
	// lead is how much of the time to come may be counted on for minimising, so
	// that an early finding does not wait.
	lead = 2 * time.Minute
)

// overheads are the times of this run that went to something other than new cases.
type overheads struct{ repeats, confirming, minimizing time.Duration }

// allowance returns what is left of a share of the jobs' time, up to some time from
// now. It needs the lock.
func (c *campaign) allowance(share float64, spent, ahead time.Duration) time.Duration {
	horizon := time.Since(c.started) + ahead
	if c.opts.Time > 0 {
		horizon = min(horizon, c.opts.Time)
	}
	return time.Duration(share*float64(c.opts.Jobs)*float64(horizon)) - spent
}

// charge adds the time since a moment to one of the overheads.
func (c *campaign) charge(to *time.Duration, since time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	*to += time.Since(since)
}

// mustSteer reports whether known failures have had their share.
func (c *campaign) mustSteer() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.engine.Strategy.Adapts() && c.allowance(repeatShare, c.spent.repeats, 0) < 0
}
