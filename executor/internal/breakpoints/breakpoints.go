// Package breakpoints covers stock x86-64 Linux servers with a one-shot
// breakpoint on every basic block.
//
// A campaign keeps one copy of the server's code in shared memory, with a
// breakpoint on each block that it has not seen. Every process maps that copy
// over its own code. So arming a process takes one system call per file, and
// changing one byte arms or disarms a block in all processes at once.
//
// A breakpoint is in the copy exactly when the ledger has not seen its block.
package breakpoints

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"github.com/lspproxy/lspproxy/executor/internal/blocks"
	"github.com/lspproxy/lspproxy/executor/internal/feature"
	"github.com/lspproxy/lspproxy/executor/internal/image"
	"github.com/lspproxy/lspproxy/executor/internal/modules"
)

// Options adjusts Open.
type Options struct {
	// CacheDir keeps the scans of files. Empty means no cache.
	CacheDir string
	// Modules are the arguments of --cover-module.
	Modules []string
	Log     *slog.Logger
}

// Source is one campaign's breakpoints. A feature is the key of a file in its
// high half, and the address of a block in that file in its low half.
type Source struct {
	opts    Options
	filter  modules.Filter
	program image.Identity
	initial []*module // those known before the first process
	build   string

	warnPrivate, warnUnreached sync.Once
	loaderHooks                sync.Map // the path of a dynamic loader → the address of its hook

	loading sync.Mutex         // comes before mu, which a scan must not hold
	byPath  map[string]*module // nil for a file that is not covered

	mu      sync.Mutex
	memory  *sharedMemory
	modules []*module
	// awaited holds marks for files that no process has loaded yet. An entry is
	// false once it is forgotten.
	awaited map[feature.Feature]bool
	private map[*privateCode]bool
}

// Open prepares breakpoints for a target that Inspect has found.
func Open(ctx context.Context, target Target, opts Options) (_ *Source, err error) {
	s := &Source{opts: opts, byPath: map[string]*module{}, awaited: map[feature.Feature]bool{}, private: map[*privateCode]bool{}}
	if s.filter, err = modules.NewFilter(opts.Modules, slices.Concat([]string{target.Program}, target.Libraries, target.Plugins)); err != nil {
		return nil, err
	}
	if s.program, err = image.Identify(target.Program); err != nil {
		return nil, err
	}
	if s.memory, err = newSharedMemory(); err != nil {
		return nil, fmt.Errorf("cannot share the server's code: %w", err)
	}
	if err := s.loadInitial(ctx, target); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Source) loadInitial(ctx context.Context, target Target) error {
	build := sha256.New()
	fmt.Fprintln(build, blocks.Version, s.opts.Modules)
	for _, path := range target.covered(s.filter) {
		if err := ctx.Err(); err != nil {
			return err
		}
		m, err := s.load(path)
		switch {
		case err == nil:
			s.initial = append(s.initial, m)
			fmt.Fprintln(build, m.id)
		case !s.filter.Empty():
			return modules.Refuse(err)
		case path == target.Program:
			return err
		default:
			s.opts.Log.Warn("a library of the server is not covered", "error", err)
		}
	}
	s.build = fmt.Sprintf("%x", build.Sum(nil)[:16])
	return nil
}

// Mode returns "breakpoints".
func (s *Source) Mode() string { return "breakpoints" }

// Build identifies the files that are covered from the start. A later one that
// changes simply has other features.
func (s *Source) Build() string { return s.build }

// Total counts the blocks reached or marked.
func (s *Source) Total() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	total := len(s.awaited)
	for _, m := range s.modules {
		for _, seg := range m.segments {
			total += seg.ledger.Total()
		}
	}
	return total
}

// Mark disarms blocks, also in libraries that are not loaded yet.
func (s *Source) Mark(features []feature.Feature) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range features {
		if m := s.moduleOf(f); m == nil {
			s.awaited[f] = true
		} else if seg, block, ok := m.find(uint32(f)); ok {
			seg.see(block)
		}
	}
}

// Forget arms blocks again, in running processes too. Each costs a search and
// the write of one byte.
func (s *Source) Forget(features []feature.Feature) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range features {
		if s.awaited[f] {
			s.awaited[f] = false
		}
		if seg, block, ok := s.moduleOf(f).find(uint32(f)); ok && seg.forget(block) {
			for private := range s.private {
				private.arm(seg, block)
			}
		}
	}
}

// moduleOf returns nil for a file that is not loaded. The caller holds mu.
func (s *Source) moduleOf(f feature.Feature) *module {
	for _, m := range s.modules {
		if m.key == uint32(f>>32) {
			return m
		}
	}
	return nil
}

// Close frees the shared code.
func (s *Source) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.modules {
		for _, seg := range m.segments {
			seg.code = nil
		}
	}
	s.memory.close()
}
