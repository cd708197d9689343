// Package counters covers Go servers built with -cover, by reading their
// counters from outside the process.
//
// A block is hit when its counter is not zero. Counters are cleared only to
// forget a block, so a read never races with a reset and loses a hit.
package counters

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/lspproxy/lspproxy/executor/internal/feature"
	"github.com/lspproxy/lspproxy/executor/internal/image"
	"github.com/lspproxy/lspproxy/executor/internal/launch"
)

const (
	wordSize = 4
	// maxBytes is a hundred times what gopls needs. It bounds what a damaged
	// file can make us allocate.
	maxBytes = 64 << 20
)

// Source is one campaign's counters. A feature is the index of a counter's word.
type Source struct {
	program image.Identity
	build   string
	words   int
	// distance leads from the entry point to the counters, wherever the
	// program is loaded.
	distance uint64

	mu     sync.RWMutex
	ledger *feature.Ledger
	probes map[*probe]bool // of the running processes
}

// Open reads where the program at path keeps its counters.
func Open(path string) (*Source, error) {
	if runtime.GOOS != "linux" {
		return nil, fmt.Errorf("the counters of %s can be read on Linux only: use --coverage replies", path)
	}
	f, err := image.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%w, so it has no coverage counters: use --coverage auto", err)
	}
	defer f.Close()
	counters := f.GoCounters()
	size := counters.End - counters.Start
	switch {
	case !f.IsGo():
		return nil, fmt.Errorf("%s is not a Go program, so it has no Go coverage counters: use --coverage breakpoints", path)
	case size == 0:
		return nil, fmt.Errorf("%s has no coverage counters: rebuild it with -cover -coverpkg=..., or use --coverage breakpoints", path)
	case size > maxBytes:
		return nil, fmt.Errorf("%s has more than %d MiB of coverage counters: narrow -coverpkg", path, maxBytes>>20)
	}
	build, err := f.BuildID()
	if err != nil {
		return nil, err
	}
	words := int(size / wordSize)
	return &Source{
		program: f.Identity, build: build, words: words, distance: counters.Start - f.Entry,
		ledger: feature.NewLedger(words), probes: map[*probe]bool{},
	}, nil
}

// Mode returns "counters".
func (s *Source) Mode() string { return "counters" }

// Build identifies the program.
func (s *Source) Build() string { return s.build }

// Start starts a server without GOCOVERDIR, so that it writes no coverage files.
func (s *Source) Start(spec launch.Spec) (*launch.Process, feature.Probe, error) {
	if !s.program.Is(s.program.Path) {
		return nil, nil, fmt.Errorf("%s changed during the campaign: run the command again to cover the new build", s.program.Path)
	}
	if spec.Env == nil {
		spec.Env = os.Environ()
	}
	spec.Env = slices.DeleteFunc(slices.Clone(spec.Env), func(v string) bool { return strings.HasPrefix(v, "GOCOVERDIR=") })
	process, err := launch.Start(spec)
	if err != nil {
		return nil, nil, err
	}
	p := &probe{source: s, pid: process.PID()}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.probes[p] = true
	go func() {
		<-process.Done()
		s.mu.Lock()
		delete(s.probes, p)
		s.mu.Unlock()
		p.close()
	}()
	return process, p, nil
}

// Total counts the blocks reached or marked.
func (s *Source) Total() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ledger.Total()
}

// Mark counts blocks as seen. It ignores features that name no counter.
func (s *Source) Mark(features []feature.Feature) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range features {
		if f < uint64(s.words) {
			s.ledger.See(int(f))
		}
	}
}

// Forget clears the blocks' counters in every running process.
func (s *Source) Forget(features []feature.Feature) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range features {
		if f < uint64(s.words) && s.ledger.Forget(int(f)) {
			for p := range s.probes {
				p.clear(int(f))
			}
		}
	}
}

// Close does nothing, as each probe is freed when its process ends.
func (s *Source) Close() {}
