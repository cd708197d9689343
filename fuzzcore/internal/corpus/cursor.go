package corpus

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/lspproxy/lspproxy/fuzzcore/internal/choose"
)

// homeShare of the time goes to the seeds themselves. The bugs that people meet lie
// a small edit from the code that they write, and coverage soon leads away from it.
const homeShare = 0.33

// A Cursor is one worker's place in a schedule.
type Cursor struct {
	schedule *Schedule
	// roaming is set where every case gets a fresh process, so staying saves nothing.
	roaming bool
	context *context
	arrived bool
	left    time.Duration
	// home is set during a stay among the seeds, and owed is the time that they are due.
	homing, home bool
	owed         time.Duration
}

// NewCursor returns a cursor that is in no context yet. A homing one keeps coming
// back to the seeds.
func (s *Schedule) NewCursor(freshProcesses, homing bool) *Cursor {
	return &Cursor{schedule: s, roaming: freshProcesses, homing: homing}
}

// AtHome reports whether the last entry is a seed, to be changed only a little.
func (c *Cursor) AtHome() bool { return c.home }

// Next returns the entry to mutate, or nil if there is none.
func (c *Cursor) Next(r *rand.Rand) *Entry {
	s := c.schedule
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.entries) == 0 {
		return nil
	}
	if c.left > 0 && !c.roaming {
		near := c.context.entries
		if c.home {
			near = c.context.seeds
		}
		if len(near) > 0 {
			return tournament(r, func() []*Entry { return near }, (*Entry).energy)
		}
	}
	c.home = c.homing && c.owed > 0 && len(s.seeds) > 0
	l := s.neediest()
	// One case that reached much, such as the first with another configuration, would
	// be lost among the entries. So every other stay is where the gains are.
	var richest *context
	if c.homing && !c.home && r.IntN(2) == 0 {
		richest = s.richest(l)
	}
	e := tournament(r, func() []*Entry {
		if richest != nil {
			return richest.entries
		}
		if len(l.marked) > 0 && r.IntN(markedFavour) == 0 {
			return l.marked
		}
		if c.home {
			return s.seeds
		}
		// A context that has grown large must not keep the others from their turn.
		return choose.One(r, [][]*Entry{l.entries, choose.One(r, l.contexts).entries})
	}, func(e *Entry) float64 {
		// A long stay is a large stake, so it is made less often.
		return e.energy() / math.Sqrt(e.context.stay().Seconds())
	})
	c.arrived = e.context != c.context && !c.roaming
	c.context, c.left = e.context, e.context.stay()
	return e
}

// tournament picks by weight among a sample, half of which is from the newest entries.
func tournament(r *rand.Rand, entries func() []*Entry, weight func(*Entry) float64) *Entry {
	var sample [candidates]*Entry
	for i := range sample {
		from := entries()
		if i%2 == 0 {
			from = from[len(from)*3/4:]
		}
		sample[i] = choose.One(r, from)
	}
	return sample[choose.Weighted(r, len(sample), func(i int) float64 { return weight(sample[i]) })]
}

// Report tells what a mutant of e reached and cost, and returns what mutants
// like it are expected to cost.
func (c *Cursor) Report(e *Entry, features int, cost time.Duration) time.Duration {
	c.schedule.mu.Lock()
	defer c.schedule.mu.Unlock()
	e.runs++
	e.worth += novelty(features) / 2
	fade := math.Exp(-float64(cost) / float64(memory))
	for _, l := range c.schedule.languages {
		l.gain, l.seconds = l.gain*fade, l.seconds*fade
	}
	e.context.language.gain += novelty(features)
	e.context.language.seconds += (cost + overhead).Seconds()
	e.context.seconds += (cost + overhead).Seconds()
	c.schedule.unfaded += cost + overhead
	if c.owed += time.Duration(homeShare * float64(cost+overhead)); c.home {
		c.owed -= cost + overhead
	}
	if c.arrived {
		c.arrived, c.context.setup = false, cost
		c.left = c.context.stay()
		return e.cost
	}
	c.left -= cost + overhead
	// A restart or a reread header is not the entry's doing, so a jump is damped.
	const jump = 4
	e.cost += (min(cost, jump*e.cost+overhead) - e.cost) / time.Duration(min(e.runs, 8))
	return e.cost
}
