// Package counters covers servers that count their own blocks: Go's -cover,
// SanitizerCoverage's 8-bit counters and LLVM's profile counters. It reads them
// from outside the process.
//
// A block is hit when its counter is not zero. Counters are cleared only to
// forget a block, so a read never races with a reset and loses a hit. An 8-bit
// counter that has wrapped to zero stays seen, or is reported at its next hit.
package counters

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/lspproxy/lspproxy/executor/internal/feature"
	"github.com/lspproxy/lspproxy/executor/internal/image"
	"github.com/lspproxy/lspproxy/executor/internal/launch"
)

// Source is one campaign's counters. A feature is the index of a counter among
// those of all the modules.
type Source struct {
	program  image.Identity
	modules  []*module
	counters int
	build    string
	unloads  bool // a module may come and go, and other data take its place

	mu     sync.RWMutex // also guards what changes in modules
	ledger *feature.Ledger
	probes map[*probe]bool // of the running processes
}

// Open reads where files keep their counters, and passes over those without any.
// Each is the program, one of the libraries linked with it, or one that it loads.
func Open(program string, linked, files []string) (*Source, error) {
	if runtime.GOOS != "linux" {
		return nil, fmt.Errorf("the counters of %s can be read on Linux only: use --coverage replies", program)
	}
	f, err := image.Open(program)
	if err != nil {
		return nil, fmt.Errorf("%w, so it has no coverage counters: use --coverage auto", err)
	}
	defer f.Close()
	s := &Source{program: f.Identity, probes: map[*probe]bool{}}
	hash := sha256.New()
	// Features must not depend on where the loader happened to put each file.
	byName := func(a, b string) int {
		return cmp.Or(cmp.Compare(filepath.Base(a), filepath.Base(b)), cmp.Compare(a, b))
	}
	for _, path := range slices.Compact(slices.SortedFunc(slices.Values(files), byName)) {
		m, err := readModule(path)
		if err != nil {
			return nil, err
		}
		if m == nil {
			continue
		}
		if m.program && path != program {
			return nil, fmt.Errorf("%s is a program of its own, and counters are read from the server's process only: use --coverage breakpoints", path)
		}
		m.first, s.unloads = s.counters, s.unloads || path != program && !slices.Contains(linked, path)
		s.modules, s.counters = append(s.modules, m), s.counters+m.counters()
		fmt.Fprintln(hash, m.build)
	}
	switch {
	case s.counters > 0:
	case slices.Contains(files, program):
		return nil, whyNone(f)
	default:
		return nil, fmt.Errorf("there are no coverage counters in %s: choose another --cover-module", strings.Join(files, ", "))
	}
	s.build, s.ledger = fmt.Sprintf("%x", hash.Sum(nil)[:16]), feature.NewLedger(s.counters)
	return s, nil
}

// InGo reports whether the file is a Go program that has counters.
func InGo(path string) bool {
	m, err := readModule(path)
	return err == nil && m != nil && m.golang != nil
}

// Mode returns "counters".
func (s *Source) Mode() string { return "counters" }

// Build identifies the covered modules.
func (s *Source) Build() string { return s.build }

// Start starts a server that writes no coverage files.
func (s *Source) Start(spec launch.Spec) (*launch.Process, feature.Probe, error) {
	if err := s.unchanged(); err != nil {
		return nil, nil, err
	}
	if spec.Env == nil {
		spec.Env = os.Environ()
	}
	spec.Env = append(slices.DeleteFunc(slices.Clone(spec.Env), func(v string) bool {
		return strings.HasPrefix(v, "GOCOVERDIR=") || strings.HasPrefix(v, "LLVM_PROFILE_FILE=")
	}), "LLVM_PROFILE_FILE="+os.DevNull)
	process, err := launch.Start(spec)
	if err != nil {
		return nil, nil, err
	}
	p := &probe{source: s, root: process.PID()}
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

func (s *Source) unchanged() error {
	files := []image.Identity{s.program}
	for _, m := range s.modules {
		files = append(files, m.Identity)
	}
	for _, f := range files {
		if !f.Is(f.Path) {
			return fmt.Errorf("%s changed during the campaign: run the command again to cover the new build", f.Path)
		}
	}
	return nil
}

// Total counts the blocks reached or marked.
func (s *Source) Total() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ledger.Total()
}

// locate returns a nil module for a feature that names no counter.
func (s *Source) locate(f feature.Feature) (m *module, counter int) {
	if f >= uint64(s.counters) {
		return nil, 0
	}
	m = s.modules[sort.Search(len(s.modules), func(i int) bool { return s.modules[i].first > int(f) })-1]
	return m, int(f) - m.first
}

// see reports whether the counter is news.
func (s *Source) see(m *module, counter int) bool {
	m.mute(counter, true)
	return s.ledger.See(m.first + counter)
}

// Mark counts blocks as seen. It ignores features that name no counter.
func (s *Source) Mark(features []feature.Feature) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range features {
		if m, counter := s.locate(f); m != nil {
			s.see(m, counter)
		}
	}
}

// Forget clears the blocks' counters in every running process.
func (s *Source) Forget(features []feature.Feature) {
	s.mu.Lock()
	defer s.mu.Unlock()
	forgotten := map[*module][]int{}
	for _, f := range features {
		if m, counter := s.locate(f); m != nil && s.ledger.Forget(int(f)) {
			m.mute(counter, false)
			forgotten[m] = append(forgotten[m], counter)
		}
	}
	for p := range s.probes {
		p.clear(forgotten)
	}
}

// Close does nothing, as each probe is freed when its process ends.
func (s *Source) Close() {}
