package mutate

import (
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/lspproxy/lspproxy/fuzzcore/internal/choose"
	"github.com/lspproxy/lspproxy/fuzzcore/internal/corpus"
)

// MutatorStats is what a mutator has done. A case is credited in full to its
// scenario, and in equal parts to its changes.
type MutatorStats struct {
	Name string `json:"name"`
	// Kind is "change" for what is changed in the code, and "scenario" for how
	// the change arrives.
	Kind     string  `json:"kind"`
	Runs     int     `json:"runs"`
	Features float64 `json:"features"`
	Seconds  float64 `json:"seconds"`
}

const (
	// What finds new code changes as a campaign goes on, so credit fades with this
	// time constant, in processor seconds.
	memory = 90.0
	// Each mutator is presumed to have run this many seconds at the average yield.
	presumed = 1.5
	// A mutator gets at most this many times more, or less, than its share.
	maxFavour = 5.0
	// A slow mutator gets this many runs early, because its first ones find the most.
	trialRuns = 3
)

// A ledger credits mutators with new coverage per processor second, and gives
// each a share of the time to match.
type ledger struct {
	adaptive bool
	mu       sync.Mutex
	accounts []account
	total    account
}

type account struct {
	MutatorStats
	share float64
	// slowness is the presumed cost of a run, against an ordinary case.
	slowness float64
	// These three fade.
	gain, seconds, runs float64
}

func (l *ledger) open(name, kind string, share, slowness float64) {
	l.accounts = append(l.accounts, account{MutatorStats: MutatorStats{Name: name, Kind: kind}, share: share, slowness: slowness})
}

// draw picks one of the allowed mutators, or -1.
func (l *ledger) draw(r *rand.Rand, allowed func(i int) bool) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	const typicalCase = 0.02 // seconds, until one has been measured
	meanYield := (l.total.gain + 1) / (l.total.seconds + presumed)
	meanCost := (l.total.seconds + typicalCase) / (l.total.runs + 1)
	return choose.Weighted(r, len(l.accounts), func(i int) float64 {
		a := &l.accounts[i]
		switch {
		case !allowed(i):
			return 0
		case !l.adaptive:
			return a.share
		}
		favour := 1.0
		if l.total.gain > 0 {
			favour = (a.gain/meanYield + presumed) / (a.seconds + presumed)
		}
		cost := (a.seconds + meanCost*a.slowness) / (a.runs + 1)
		if a.Runs < trialRuns {
			cost = meanCost
		}
		return a.share * max(1/maxFavour, min(favour, maxFavour)) / cost
	})
}

// credit shares one case's features and time among the mutators that made it.
func (l *ledger) credit(used []int, features int, cpu time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	fade := math.Exp(-cpu.Seconds() / memory)
	for i := range l.accounts {
		l.accounts[i].fade(fade)
	}
	l.total.fade(fade)
	for _, i := range used {
		l.accounts[i].add(1/float64(len(used)), features, cpu)
		l.total.add(1/float64(len(used)), features, cpu)
	}
}

func (a *account) fade(by float64) { a.gain, a.seconds, a.runs = a.gain*by, a.seconds*by, a.runs*by }

func (a *account) add(part float64, features int, cpu time.Duration) {
	a.Runs++
	a.Features += part * float64(features)
	a.Seconds += part * cpu.Seconds()
	a.gain += part * corpus.Gain(features)
	a.seconds += part * cpu.Seconds()
	a.runs += part
}

func (l *ledger) stats() []MutatorStats {
	l.mu.Lock()
	defer l.mu.Unlock()
	var all []MutatorStats
	for _, a := range l.accounts {
		a.Features, a.Seconds = math.Round(a.Features), math.Round(a.Seconds*100)/100
		all = append(all, a.MutatorStats)
	}
	return all
}

func (l *ledger) resume(saved []MutatorStats) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, stats := range saved {
		for i := range l.accounts {
			if a := &l.accounts[i]; a.Name == stats.Name && a.Kind == stats.Kind {
				a.MutatorStats = stats
			}
		}
	}
}
