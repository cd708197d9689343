package corpus

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/lspproxy/lspproxy/fuzzcore/internal/choose"
)

const (
	// candidates is how many entries compete for each pick, which keeps a pick's
	// cost the same in a corpus of any size.
	candidates = 24
	// overhead is our own cost for a case, so that none counts as free.
	overhead = 2 * time.Millisecond
	// A worker stays in a context until it has spent this many times what it took
	// to get there, within these bounds.
	amortization     = 8
	minStay, maxStay = 500 * time.Millisecond, 20 * time.Second
	// An entry is presumed to have had this many mutants already.
	presumedRuns = 12
	// A marked seed is worth this many times its novelty, and marked seeds are one
	// in so many candidates however large the corpus. Their energy still fades.
	markedFavour = 4
	// A language's record fades with this time constant, and the least fruitful
	// language still gets this part of the best one's time.
	memory     = 2 * time.Minute
	leastShare = 0.15
)

// An Entry is a case in the corpus.
type Entry struct {
	Hash    string
	context *context
	// worth grows with the features that it and its mutants reached.
	worth float64
	runs  int
	cost  time.Duration // of one mutant
}

// A context is a set of entries between which a server moves cheaply.
type context struct {
	language *language
	entries  []*Entry
	// setup is what the first case cost when a worker last came here.
	setup time.Duration
}

func (c *context) stay() time.Duration { return max(minStay, min(amortization*c.setup, maxStay)) }

// A language holds the entries whose document is in it. Time is shared among
// languages first, or the one that is quickest to parse would take all of it.
type language struct {
	name     string
	entries  []*Entry
	marked   []*Entry
	contexts []*context
	// These two fade.
	gain, seconds float64
}

func (l *language) yield() float64 { return (l.gain + 1) / (l.seconds + 1) }

// A Schedule gives each entry energy by its novelty per processor second. It
// needs no case's full coverage, which most sources cannot tell. It is safe for
// concurrent use.
type Schedule struct {
	mu        sync.Mutex
	entries   []*Entry
	contexts  map[string]*context
	languages []*language
}

// Add adds a kept case. The record's cost is what its mutants are expected to cost.
func (s *Schedule) Add(r Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	in := s.context(r.Language, r.Context)
	e := &Entry{Hash: r.Hash, context: in, worth: novelty(max(0, len(r.Features)-r.Unstable) + 1), cost: max(0, r.Cost)}
	s.entries, in.entries, in.language.entries = append(s.entries, e), append(in.entries, e), append(in.language.entries, e)
	if r.Marked {
		e.worth *= markedFavour
		in.language.marked = append(in.language.marked, e)
	}
}

// Remove takes out an entry whose case cannot be read.
func (s *Schedule) Remove(e *Entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	in, l := e.context, e.context.language
	for _, list := range []*[]*Entry{&s.entries, &in.entries, &l.entries, &l.marked} {
		*list = slices.DeleteFunc(*list, func(other *Entry) bool { return other == e })
	}
	maps.DeleteFunc(s.contexts, func(_ string, c *context) bool { return len(c.entries) == 0 })
	l.contexts = slices.DeleteFunc(l.contexts, func(c *context) bool { return len(c.entries) == 0 })
	s.languages = slices.DeleteFunc(s.languages, func(l *language) bool { return len(l.entries) == 0 })
}

func (s *Schedule) context(languageName, key string) *context {
	if c := s.contexts[key]; c != nil {
		return c
	}
	i := slices.IndexFunc(s.languages, func(l *language) bool { return l.name == languageName })
	if i < 0 {
		i, s.languages = len(s.languages), append(s.languages, &language{name: languageName})
	}
	if s.contexts == nil {
		s.contexts = map[string]*context{}
	}
	c := &context{language: s.languages[i]}
	s.contexts[key], c.language.contexts = c, append(c.language.contexts, c)
	return c
}

// neediest returns the language that has had the least time for its yield.
func (s *Schedule) neediest() *language {
	best := 0.0
	for _, l := range s.languages {
		best = max(best, l.yield())
	}
	need := func(l *language) float64 { return max(l.yield(), leastShare*best) / (l.seconds + 1) }
	return slices.MaxFunc(s.languages, func(a, b *language) int { return cmp.Compare(need(a), need(b)) })
}

// novelty grows slowly, because the count of features mostly tells how early
// in the campaign a case ran.
func novelty(features int) float64 { return math.Log2(1 + float64(features)) }

// Len returns the number of entries.
func (s *Schedule) Len() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.entries)
}

// Any returns a uniformly chosen entry, or nil if there is none.
func (s *Schedule) Any(r *rand.Rand) *Entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.entries) == 0 {
		return nil
	}
	return choose.One(r, s.entries)
}

func (e *Entry) energy() float64 {
	return e.worth / float64(presumedRuns+e.runs) / float64(e.cost+overhead)
}

// A Cursor is one worker's place in a schedule.
type Cursor struct {
	schedule *Schedule
	// roaming is set where every case gets a fresh process, so staying saves nothing.
	roaming bool
	context *context
	arrived bool
	left    time.Duration
}

// NewCursor returns a cursor that is in no context yet.
func (s *Schedule) NewCursor(freshProcesses bool) *Cursor {
	return &Cursor{schedule: s, roaming: freshProcesses}
}

// Next returns the entry to mutate, or nil if there is none.
func (c *Cursor) Next(r *rand.Rand) *Entry {
	s := c.schedule
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.entries) == 0 {
		return nil
	}
	if c.left > 0 && !c.roaming && len(c.context.entries) > 0 {
		return tournament(r, func() []*Entry { return c.context.entries }, (*Entry).energy)
	}
	l := s.neediest()
	e := tournament(r, func() []*Entry {
		if len(l.marked) > 0 && r.IntN(markedFavour) == 0 {
			return l.marked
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
