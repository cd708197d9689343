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
	"os"
	"slices"
	"sync"

	"github.com/lspproxy/lspproxy/executor/internal/blocks"
	"github.com/lspproxy/lspproxy/executor/internal/feature"
)

// Source is one campaign's breakpoints. A feature is the key of a file in its
// high half, and the address of a block in that file in its low half.
type Source struct {
	build    string
	log      *slog.Logger
	segments []*segment // the program's come first
	memory   *os.File   // read-only, for servers to map
	warnOnce sync.Once

	mu     sync.Mutex
	code   []byte // all of memory; nil after Close
	ledger *feature.Ledger
}

// Open prepares breakpoints for a target that Inspect has found.
func Open(ctx context.Context, target Target, cacheDir string, log *slog.Logger) (*Source, error) {
	s := &Source{log: log}
	build := sha256.New()
	fmt.Fprintln(build, blocks.Version)
	for i, path := range append([]string{target.Program}, target.ownLibraries()...) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		segments, id, err := loadSegments(path, cacheDir, log)
		switch {
		case err == nil:
			s.segments = append(s.segments, segments...)
			fmt.Fprintln(build, id)
		case i == 0:
			return nil, err
		default:
			log.Warn("a library of the server is not covered", "error", err)
		}
	}
	s.build = fmt.Sprintf("%x", build.Sum(nil)[:16])
	if err := s.layOut(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// layOut builds the shared copy of the code, with every block armed.
func (s *Source) layOut() (err error) {
	size, count := 0, 0
	for _, seg := range s.segments {
		seg.at, seg.firstBlock = size, count
		size, count = size+seg.size, count+len(seg.blocks)
	}
	s.ledger = feature.NewLedger(count)
	if s.memory, s.code, err = shareMemory(size); err != nil {
		return fmt.Errorf("cannot share the server's code: %w", err)
	}
	for _, seg := range s.segments {
		if err := seg.copyArmed(s.code[seg.at:][:seg.size]); err != nil {
			return err
		}
		s.log.Debug("covering", "file", seg.file.Path, "blocks", len(seg.blocks))
	}
	return nil
}

// Mode returns "breakpoints".
func (s *Source) Mode() string { return "breakpoints" }

// Build identifies the covered files.
func (s *Source) Build() string { return s.build }

// Total counts the blocks reached or marked.
func (s *Source) Total() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ledger.Total()
}

// Mark disarms blocks. It ignores features of other builds.
func (s *Source) Mark(features []feature.Feature) {
	s.each(features, func(seg *segment, block int) { s.see(seg, block) })
}

// Forget arms blocks again, in running processes too.
func (s *Source) Forget(features []feature.Feature) {
	s.each(features, func(seg *segment, block int) {
		if s.ledger.Forget(seg.firstBlock + block) {
			s.store(seg, block, int3)
		}
	})
}

func (s *Source) each(features []feature.Feature, do func(seg *segment, block int)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range features {
		for _, seg := range s.segments {
			if seg.key != uint32(f>>32) {
				continue
			}
			if block, ok := slices.BinarySearch(seg.blocks, uint32(f)); ok {
				do(seg, block)
			}
		}
	}
}

// see disarms a block, and reports whether it was armed. The caller holds mu.
func (s *Source) see(seg *segment, block int) bool {
	if !s.ledger.See(seg.firstBlock + block) {
		return false
	}
	s.store(seg, block, seg.original[block])
	return true
}

func (s *Source) store(seg *segment, block int, b byte) {
	if s.code != nil {
		s.code[seg.at+int(seg.blocks[block]-seg.address)] = b
	}
}

// Close frees the shared code.
func (s *Source) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.code != nil {
		unshareMemory(s.code)
		s.memory.Close()
		s.code = nil
	}
}
