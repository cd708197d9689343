package breakpoints

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/lspproxy/lspproxy/executor/internal/feature"
	"github.com/lspproxy/lspproxy/executor/internal/image"
)

const (
	int3     = 0xcc
	pageSize = 4096 // x86-64 has no other
)

// segment is the whole pages that hold the blocks of one stretch of code.
type segment struct {
	module  *module
	address uint32 // of the first page, before relocation
	offset  uint64 // of the first page in the file
	size    int
	at      int // offset in the shared memory

	blocks   []uint32 // addresses, in order
	original []byte   // the first byte of each block

	// The source's lock guards these.
	ledger *feature.Ledger
	code   []byte // the shared copy; nil after Close
}

// split deals a file's blocks out to its stretches of code.
func (m *module) split(f *image.File, all []uint32) (segments []*segment) {
	for _, p := range f.Code() {
		from, _ := slices.BinarySearch(all, uint32(p.Vaddr))
		to, _ := slices.BinarySearch(all, uint32(p.Vaddr+p.Filesz))
		if from == to {
			continue
		}
		first, last := all[from]&^(pageSize-1), all[to-1]&^(pageSize-1)
		segments = append(segments, &segment{
			module: m, blocks: all[from:to], ledger: feature.NewLedger(to - from),
			address: first, offset: p.Off + uint64(first) - p.Vaddr, size: int(last-first) + pageSize,
		})
	}
	return segments
}

// copyArmed fills the shared copy, and sets a breakpoint on each block.
func (seg *segment) copyArmed(f *image.File) error {
	if _, err := f.ReadAt(seg.code, int64(seg.offset)); err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("reading %s: %w", f.Path, err)
	}
	seg.original = make([]byte, len(seg.blocks))
	for block := range seg.blocks {
		seg.original[block] = seg.code[seg.place(block)]
		seg.store(block, int3)
	}
	return nil
}

// place returns how far into the segment a block lies.
func (seg *segment) place(block int) int { return int(seg.blocks[block] - seg.address) }

func (seg *segment) feature(block int) feature.Feature {
	return uint64(seg.module.key)<<32 | uint64(seg.blocks[block])
}

// see disarms a block, and reports whether it was armed.
func (seg *segment) see(block int) bool {
	armed := seg.ledger.See(block)
	if armed {
		seg.store(block, seg.original[block])
	}
	return armed
}

// forget arms a block, and reports whether it was disarmed.
func (seg *segment) forget(block int) bool {
	disarmed := seg.ledger.Forget(block)
	if disarmed {
		seg.store(block, int3)
	}
	return disarmed
}

func (seg *segment) store(block int, b byte) {
	if seg.code != nil {
		seg.code[seg.place(block)] = b
	}
}

// A placement is a segment at an address in a process.
type placement struct {
	*segment
	start uint64
}

// within returns where a mapping of the segment's file holds all of it.
func (seg *segment) within(m image.Mapping) (placement, bool) {
	return placement{seg, m.Start + seg.offset - m.Offset}, m.Offset <= seg.offset && seg.offset-m.Offset+uint64(seg.size) <= m.End-m.Start
}

// blockAt returns the block that starts at an address in the process.
func (p placement) blockAt(address uint64) (block int, ok bool) {
	if address-p.start >= uint64(p.size) {
		return 0, false
	}
	return slices.BinarySearch(p.blocks, p.address+uint32(address-p.start))
}
