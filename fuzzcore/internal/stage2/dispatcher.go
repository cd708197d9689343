// Package stage2 dispatches editor operations at code: the second stage of
// LspFuzz (section IV-B), and more.
//
// Parameters are generated from the protocol's meta-model, with the holes of a
// case wherever it asks for a place, a URI or something from an earlier reply.
// No method has a generator of its own.
package stage2

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/lspproxy/lspproxy/fuzzcore/internal/choose"
	"github.com/lspproxy/lspproxy/internal/habits"
	"github.com/lspproxy/lspproxy/internal/schema"
	"github.com/lspproxy/lspproxy/testcase"
)

// A Style is how much a dispatcher knows about the code that it aims at.
type Style int

const (
	// Blind knows the document's URI and nothing else, as in the paper's ablation.
	Blind Style = iota
	// Paper aims by syntactic signature, at symbols and around diagnostics.
	Paper
	// Living also follows habits, favours the place just changed and what has
	// not been tried, and spends less on slow methods.
	Living
)

// habitRate leaves most choices uniform, so that rare methods still run.
const habitRate = 0.15

// A Dispatcher adds requests to cases, and learns from their replies. It is
// safe for concurrent use.
type Dispatcher struct {
	style   Style
	habits  *habits.Habits
	methods []*method
	byName  map[string]*method

	mu    sync.Mutex // guards tried and the methods' statistics
	tried map[Pair]int
}

// A Pair is a method and a syntactic signature.
type Pair struct {
	method    *method
	signature uint64
}

// NewDispatcher returns a dispatcher for the protocol's methods and for a
// server's own extensions, each with the name of the type that it takes.
func NewDispatcher(style Style, h *habits.Habits, extensions map[string]string) *Dispatcher {
	d := &Dispatcher{style: style, habits: h, byName: map[string]*method{}, tried: map[Pair]int{}}
	d.methods = methodTable(extensions)
	for _, m := range d.methods {
		d.byName[m.Name] = m
	}
	return d
}

// Ask appends about n operations on the scene's document to its case.
func (d *Dispatcher) Ask(r *rand.Rand, s *Scene, n int) {
	weights := d.weights()
	previous := string(testcase.OpEdit)
	end := len(s.Case.Steps) + n
	// A rich request about the whole document sees every change, so few go without it.
	for i, m := range d.methods {
		if d.style == Living && !m.placed && m.interest > 1 && len(s.Case.Steps) < end && choose.Chance(r, min(0.9, weights[i]/2)) {
			d.dispatch(r, s, m, d.aim(r, s, m))
		}
	}
	for tries := 3 * n; len(s.Case.Steps) < end && tries > 0; tries-- {
		m := d.next(r, previous, weights)
		if m.Name == shutdown {
			d.emit(r, s, m, target{})
			d.emit(r, s, &method{Method: schema.Lookup("exit")}, target{})
			return
		}
		d.dispatch(r, s, m, d.aim(r, s, m))
		previous = m.Name
	}
}

// AskAt appends one operation at an offset, if the server advertises it.
func (d *Dispatcher) AskAt(r *rand.Rand, s *Scene, name string, offset int) {
	m := d.byName[name]
	d.mu.Lock()
	advertised := m.stats.Advertised
	d.mu.Unlock()
	if advertised {
		d.emit(r, s, m, target{at: offset, start: offset, end: offset})
	}
}

func (d *Dispatcher) next(r *rand.Rand, previous string, weights []float64) *method {
	if d.style == Living && choose.Chance(r, habitRate) {
		name, _ := d.habits.Next(r, previous)
		// A habit does not override what is known of a method's cost.
		if i := slices.Index(d.methods, d.byName[name]); i >= 0 && choose.Chance(r, weights[i]) {
			return d.methods[i]
		}
	}
	return d.methods[choose.Weighted(r, len(weights), func(i int) float64 { return weights[i] })]
}

// dispatch emits an operation. What needs no place is asked once for each text,
// and what follows a reply is asked of several of its items.
func (d *Dispatcher) dispatch(r *rand.Rand, s *Scene, m *method, t target) {
	if d.style == Living && !m.placed && slices.Contains(s.asked, m) {
		return
	}
	s.asked = append(s.asked, m)
	if !d.emit(r, s, m, t) || d.style != Living {
		return
	}
	for choose.Chance(r, 0.5) {
		again := s.Case.Steps[len(s.Case.Steps)-1]
		again.Params = testcase.MapHoles(again.Params, func(hole any) any {
			if ref, ok := hole.(testcase.Ref); ok {
				ref.Index++
				return ref
			}
			return hole
		})
		s.add(again, Pair{m, t.signature})
	}
}

func (d *Dispatcher) weights() []float64 {
	d.mu.Lock()
	defer d.mu.Unlock()
	weights := make([]float64, len(d.methods))
	for i, m := range d.methods {
		weights[i] = m.weight(d.style)
	}
	return weights
}

// A request that takes cheap is as good as free beside a parse. Slower methods
// get equal shares of time instead of equal numbers of requests.
const cheap = 3 * time.Millisecond

func (m *method) weight(style Style) float64 {
	runs := float64(m.stats.Sent)
	switch {
	case m.lasting:
		return 0.1 * math.Pow(0.25, runs) // Each costs a process.
	case !m.stats.Advertised || m.unsupported:
		return 0.002 + 0.2/(1+runs)
	case m.Notification:
		return 0.02
	case style != Living:
		return 1
	}
	// One that has never answered is not worth its usual share.
	promise := 1.0
	if m.stats.Useful == 0 {
		promise = 0.1 + 0.9*fairTrial/(fairTrial+runs+float64(m.stats.Skipped))
	}
	return promise * m.interest / (1 + math.Exp(m.logCost)/float64(cheap))
}
