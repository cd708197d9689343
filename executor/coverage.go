package executor

import (
	"fmt"
	"sync"

	"github.com/lspproxy/lspproxy/executor/internal/coverage"
	"github.com/lspproxy/lspproxy/executor/internal/feature"
)

// Coverage is what a target's runners have reached together. A feature is a
// block of the server's code, and is reported by the first result to reach it.
type Coverage struct{ source coverage.Source }

// Coverage returns the target's coverage.
func (t *Target) Coverage() Coverage { return Coverage{t.coverage} }

// Mode names the source in use.
func (c Coverage) Mode() string { return c.source.Mode() }

// Build identifies the code. Features of one build mean nothing in another.
func (c Coverage) Build() string { return c.source.Build() }

// Total counts the features that were ever reached.
func (c Coverage) Total() int { return c.source.Total() }

// Mark counts features as reached.
func (c Coverage) Mark(features []uint64) { c.source.Mark(features) }

// Forget has features reported again when they are next reached.
func (c Coverage) Forget(features []uint64) { c.source.Forget(features) }

// A Function is a named part of the server, with how many of its blocks were reached.
type Function = feature.Function

// Functions lists those that have a symbol, reached or not.
func (c Coverage) Functions() ([]Function, error) {
	lister, ok := c.source.(feature.Lister)
	if !ok {
		return nil, fmt.Errorf("coverage by %s cannot name functions: choose another mode with --coverage", c.Mode())
	}
	return lister.Functions()
}

// lastCoverage is read from a process as it ends, because counters end with it.
type lastCoverage struct {
	mu       sync.Mutex
	probe    coverage.Probe // nil once nobody would take the result
	features []uint64
}

func (l *lastCoverage) from(probe coverage.Probe) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.probe = probe
}

func (l *lastCoverage) collect() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.probe != nil {
		l.features = l.probe.Collect()
	}
}

func (l *lastCoverage) take() []uint64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	features := l.features
	l.features = nil
	return features
}
