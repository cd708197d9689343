package counters

import (
	"debug/elf"
	"encoding/binary"
	"io"
	"path/filepath"

	"github.com/lspproxy/lspproxy/executor/internal/feature"
	"github.com/lspproxy/lspproxy/executor/internal/image"
)

// A span is the counters of one function.
type span struct {
	name         string
	start, count int
	unplaced     bool // its start is unknown, as it has not run
}

// Functions lists the functions of every module that names them. It fails only
// if none does.
func (s *Source) Functions() (functions []feature.Function, err error) {
	if err := s.unchanged(); err != nil {
		return nil, err
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, m := range s.modules {
		spans, unnamed := m.spans()
		if unnamed != nil {
			err = unnamed
		}
		for _, sp := range spans {
			fn := feature.Function{Name: sp.name, Module: filepath.Base(m.Path), Blocks: sp.count}
			for i := sp.start; !sp.unplaced && i < min(sp.start+sp.count, m.counters()); i++ {
				if s.ledger.Reached(m.first + i) {
					fn.Reached++
				}
			}
			functions = append(functions, fn)
		}
	}
	if len(functions) > 0 {
		return functions, nil
	}
	return nil, err
}

func (m *module) spans() ([]span, error) {
	f, err := image.Open(m.Path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return m.functions(f, m)
}

// readAddress returns what the file holds of a range of addresses.
func readAddress(f *image.File, address, size uint64) []byte {
	for _, p := range f.Progs {
		if p.Type == elf.PT_LOAD && address-p.Vaddr < p.Filesz {
			data, _ := io.ReadAll(io.NewSectionReader(p, int64(address-p.Vaddr), int64(size))) // Decoding notices a short read.
			return data
		}
	}
	return nil
}

// A cursor decodes LEB128 numbers and runs of bytes. Past the end it yields zero
// values, and remembers that.
type cursor struct {
	data   []byte
	offset uint64
	failed bool
}

func (c *cursor) at(offset uint64) *cursor {
	c.offset = offset
	return c
}

func (c *cursor) rest() []byte { return c.data[min(c.offset, uint64(len(c.data))):] }

func (c *cursor) number() uint64 {
	value, n := binary.Uvarint(c.rest())
	c.offset, c.failed = c.offset+uint64(max(n, 0)), c.failed || n <= 0
	return value
}

func (c *cursor) bytes(n uint64) []byte {
	rest := c.rest()
	if n > uint64(len(rest)) {
		c.failed = true
		return nil
	}
	c.offset += n
	return rest[:n]
}
