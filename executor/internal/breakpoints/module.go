package breakpoints

import (
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/lspproxy/lspproxy/executor/internal/blocks"
	"github.com/lspproxy/lspproxy/executor/internal/feature"
	"github.com/lspproxy/lspproxy/executor/internal/image"
	"github.com/lspproxy/lspproxy/executor/internal/modules"
)

// A module is a program or a library that is covered.
type module struct {
	file     image.Identity
	id       string
	key      uint32 // stands for the file in features
	segments []*segment
}

// find returns the block at an address. A nil module has none.
func (m *module) find(address uint32) (seg *segment, block int, ok bool) {
	if m == nil {
		return nil, 0, false
	}
	for _, seg := range m.segments {
		if block, ok := slices.BinarySearch(seg.blocks, address); ok {
			return seg, block, true
		}
	}
	return nil, 0, false
}

// moduleAt returns the module of a file that a process has mapped, and nil if it
// is not covered. The first call for a late library scans it.
func (s *Source) moduleAt(path string, scratch []string) *module {
	s.loading.Lock()
	defer s.loading.Unlock()
	m, known := s.byPath[path]
	if known && (m == nil || m.file.Is(path)) {
		return m
	}
	if modules.Within(scratch, path) || !coveredWhenLate(path, s.filter) {
		return nil
	}
	m, err := s.load(path)
	if err != nil {
		s.opts.Log.Warn("a library of the server is not covered", "error", err)
	}
	return m
}

// load adds a file to the shared code. Only Open, or a holder of s.loading,
// may call it.
func (s *Source) load(path string) (*module, error) {
	s.byPath[path] = nil
	f, err := image.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if f.PatchesItsCode() {
		return nil, fmt.Errorf("%s has relocations in its code: rebuild it with -fPIC", path)
	}
	m := &module{file: f.Identity}
	if m.id, err = f.BuildID(); err != nil {
		return nil, err
	}
	m.key = crc32.ChecksumIEEE([]byte(m.id))
	all, err := blocks.Load(f, m.id, s.opts.CacheDir, s.opts.Log)
	if err != nil {
		return nil, err
	}
	if m.segments = m.split(f, all); len(m.segments) == 0 {
		return nil, fmt.Errorf("%s has no functions that can be found", path)
	}
	if err := s.share(m, f); err != nil {
		return nil, err
	}
	s.opts.Log.Debug("covering", "file", path, "blocks", len(all))
	s.byPath[path] = m
	return m, nil
}

// share copies a module's code, and arms each block that has no mark.
func (s *Source) share(m *module, f *image.File) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if twin := s.moduleOf(feature.Feature(m.key) << 32); twin != nil {
		return fmt.Errorf("%s is a copy of %s, which is covered already", m.file.Path, twin.file.Path)
	}
	for _, seg := range m.segments {
		if seg.code, seg.at, err = s.memory.grow(seg.size); err != nil {
			return fmt.Errorf("cannot share the code of %s: %w", m.file.Path, err)
		}
		if err := seg.copyArmed(f); err != nil {
			return err
		}
	}
	s.modules = append(s.modules, m)
	for mark, seen := range s.awaited {
		if uint32(mark>>32) != m.key {
			continue
		}
		delete(s.awaited, mark)
		if seg, block, ok := m.find(uint32(mark)); ok && seg.see(block) && !seen {
			seg.forget(block)
		}
	}
	return nil
}
