package breakpoints

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/lspproxy/lspproxy/executor/internal/feature"
	"github.com/lspproxy/lspproxy/executor/internal/image"
)

// Functions lists the functions of the loaded modules that have a name and at
// least one block. Inlined code counts for the function that it lies in.
func (s *Source) Functions() ([]feature.Function, error) {
	s.mu.Lock()
	loaded := slices.Clone(s.modules)
	s.mu.Unlock()
	var list []feature.Function
	for _, m := range loaded {
		if !m.file.Is(m.file.Path) && !slices.Contains(s.initial, m) {
			continue // A late library may be replaced, or have been a temporary file.
		}
		named, err := m.namedFunctions()
		if err != nil {
			return nil, err
		}
		s.mu.Lock()
		for _, fn := range named {
			if entry := m.tally(fn); entry.Blocks > 0 {
				list = append(list, entry)
			}
		}
		s.mu.Unlock()
	}
	return list, nil
}

func (m *module) namedFunctions() ([]image.Function, error) {
	if err := unchanged(m.file); err != nil {
		return nil, err
	}
	f, err := image.Open(m.file.Path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.NamedFunctions()
}

func (m *module) tally(fn image.Function) feature.Function {
	entry := feature.Function{Name: fn.Name, Module: filepath.Base(m.file.Path)}
	for _, seg := range m.segments {
		block, _ := slices.BinarySearch(seg.blocks, uint32(fn.Start))
		for ; block < len(seg.blocks) && uint64(seg.blocks[block]) < fn.End; block++ {
			entry.Blocks++
			if seg.ledger.Reached(block) {
				entry.Reached++
			}
		}
	}
	return entry
}

func unchanged(file image.Identity) error {
	if !file.Is(file.Path) {
		return fmt.Errorf("%s changed during the campaign: run the command again to cover the new build", file.Path)
	}
	return nil
}
