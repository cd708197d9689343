// Package afl runs programs that were built with AFL++'s compilers: ordinary
// stdio servers, and harnesses that take a whole case as one buffer.
//
// Each process counts its edges in a shared-memory map of its own, which is
// cleared as it is read. A feature is an edge and the bucket of its count.
//
// A stdio server is started with [Source.Start], like any other. A harness is
// known by [Build.Harness], of [Source.Kind] or of [Inspect], and is run so:
//
//	h, err := source.StartHarness(spec) // or StartHarness(spec), without coverage
//	defer h.Close()
//	run, err := h.Run(ctx, stream, limit) // stream is the client's framed messages
//	features := h.Collect()
//
// The first Run of a new Harness has a fresh process. Later ones share it if the
// harness is persistent, until it dies or ends its loop.
package afl

import (
	"context"
	"fmt"
	"sync"

	"github.com/lspproxy/lspproxy/executor/internal/feature"
	"github.com/lspproxy/lspproxy/executor/internal/image"
	"github.com/lspproxy/lspproxy/executor/internal/launch"
)

// Source is one campaign's edges.
type Source struct {
	program image.Identity
	kind    Build
	build   string
	edges   int

	mu     sync.Mutex
	ledger *feature.Ledger
}

// Open prepares to cover the program at path, which the command leads to, and
// whose instrumented libraries are among those given. It runs the command only
// if that is an AFL++ build.
func Open(ctx context.Context, command []string, path string, libraries []string) (*Source, error) {
	s := &Source{kind: Inspect(path)}
	if !s.kind.Instrumented {
		return nil, fmt.Errorf("%s is not an AFL++ build: rebuild it with afl-clang-fast, or use --coverage auto", path)
	}
	var err error
	if s.program, s.build, err = identify(path, libraries); err != nil {
		return nil, err
	}
	if s.edges, err = countEdges(ctx, command); err != nil {
		return nil, err
	}
	// This is also the size that the runtime gives when nothing is instrumented.
	if s.edges == classicEdges {
		if err := s.checkCounts(ctx, command); err != nil {
			return nil, err
		}
	}
	s.ledger = feature.NewLedger(s.edges * buckets)
	return s, nil
}

// Mode returns "afl".
func (s *Source) Mode() string { return "afl" }

// Build identifies the program and its instrumented libraries.
func (s *Source) Build() string { return s.build }

// Kind tells whether the program is a harness, also behind a wrapper.
func (s *Source) Kind() Build { return s.kind }

// Start starts a stdio server, without a fork server.
func (s *Source) Start(spec launch.Spec) (*launch.Process, feature.Probe, error) {
	if err := s.unchanged(); err != nil {
		return nil, nil, err
	}
	p, err := newProbe(s)
	if err != nil {
		return nil, nil, err
	}
	spec.Env = p.environment(spec.Env)
	process, err := launch.Start(spec)
	if err != nil {
		p.close()
		return nil, nil, err
	}
	go func() {
		<-process.Done()
		p.close()
	}()
	return process, p, nil
}

func (s *Source) unchanged() error {
	if !s.program.Is(s.program.Path) {
		return fmt.Errorf("%s changed during the campaign: run the command again to cover the new build", s.program.Path)
	}
	return nil
}

// Total counts the features reached or marked.
func (s *Source) Total() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ledger.Total()
}

// Mark counts features as seen. It ignores those that name no edge.
func (s *Source) Mark(features []feature.Feature) { s.sift(features, (*feature.Ledger).See) }

// Forget has features reported again. No process needs to be told, as a map
// holds only what was hit since it was last read.
func (s *Source) Forget(features []feature.Feature) { s.sift(features, (*feature.Ledger).Forget) }

// sift applies a change to the ledger, and returns the features that it affected.
func (s *Source) sift(features []feature.Feature, change func(*feature.Ledger, int) bool) (changed []feature.Feature) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range features {
		if f < uint64(s.edges*buckets) && change(s.ledger, int(f)) {
			changed = append(changed, f)
		}
	}
	return changed
}

// Close does nothing, as each map is freed when its process ends.
func (s *Source) Close() {}
