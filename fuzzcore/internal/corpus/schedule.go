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
	seeds    []*Entry
	// setup is what the first case cost when a worker last came here.
	setup time.Duration
	// gain is from its entries, whatever case they were made from. These two fade.
	gain, seconds float64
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
	seeds     []*Entry
	contexts  map[string]*context
	languages []*language
	// unfaded is the time spent since the contexts' records last faded.
	unfaded time.Duration
}

// Gain damps a count of new features, so that one lucky case that opens a large
// function does not rule for minutes.
func Gain(features int) float64 { return math.Pow(float64(features), 0.7) }

// Add adds a kept case. The record's cost is what its mutants are expected to cost.
func (s *Schedule) Add(r Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	in := s.context(r.Language, r.Context)
	e := &Entry{Hash: r.Hash, context: in, worth: novelty(max(0, len(r.Features)-r.Unstable) + 1), cost: max(0, r.Cost)}
	s.entries, in.entries, in.language.entries = append(s.entries, e), append(in.entries, e), append(in.language.entries, e)
	// Unlike an entry's worth, this must tell a new part of the server from a new branch.
	in.gain += Gain(max(0, len(r.Features)-r.Unstable))
	if r.Seed {
		s.seeds, in.seeds = append(s.seeds, e), append(in.seeds, e)
	}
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
	for _, list := range []*[]*Entry{&s.entries, &in.entries, &l.entries, &l.marked, &s.seeds, &in.seeds} {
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

// richest returns the context of a language that has lately gained most for its time.
func (s *Schedule) richest(l *language) *context {
	fade := math.Exp(-float64(s.unfaded) / float64(memory))
	for _, c := range s.contexts {
		c.gain, c.seconds = c.gain*fade, c.seconds*fade
	}
	s.unfaded = 0
	yield := func(c *context) float64 { return c.gain / (c.seconds + c.stay().Seconds()) }
	return slices.MaxFunc(l.contexts, func(a, b *context) int { return cmp.Compare(yield(a), yield(b)) })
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
