package breakpoints

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"log/slog"
	"os"
	"slices"

	"github.com/lspproxy/lspproxy/executor/internal/blocks"
	"github.com/lspproxy/lspproxy/executor/internal/image"
)

const (
	int3     = 0xcc
	pageSize = 4096 // x86-64 has no other
)

// segment is the whole pages that hold the blocks of one stretch of code.
type segment struct {
	file    image.Identity
	key     uint32 // stands for the file in features
	address uint32 // of the first page, before relocation
	offset  uint64 // of the first page in the file
	size    int

	blocks   []uint32 // addresses, in order
	original []byte   // the first byte of each block

	at         int // offset in the shared memory
	firstBlock int // index in the ledger
}

// loadSegments returns the segments of a file, at least one, and its build id.
func loadSegments(path, cacheDir string, log *slog.Logger) (segments []*segment, id string, err error) {
	f, err := image.Open(path)
	if err != nil {
		return nil, "", err
	}
	defer f.Close()
	if f.PatchesItsCode() {
		return nil, "", fmt.Errorf("%s has relocations in its code: rebuild it with -fPIC", path)
	}
	if id, err = f.BuildID(); err != nil {
		return nil, "", err
	}
	all, err := blocks.Load(f, id, cacheDir, log)
	if err != nil {
		return nil, "", err
	}
	for _, p := range f.Code() {
		from, _ := slices.BinarySearch(all, uint32(p.Vaddr))
		to, _ := slices.BinarySearch(all, uint32(p.Vaddr+p.Filesz))
		if from == to {
			continue
		}
		first, last := all[from]&^(pageSize-1), all[to-1]&^(pageSize-1)
		segments = append(segments, &segment{
			file: f.Identity, key: crc32.ChecksumIEEE([]byte(id)), blocks: all[from:to],
			address: first, offset: p.Off + uint64(first) - p.Vaddr, size: int(last-first) + pageSize,
		})
	}
	if len(segments) == 0 {
		return nil, "", fmt.Errorf("%s has no functions that can be found", path)
	}
	return segments, id, nil
}

// copyArmed fills code with the segment, and sets a breakpoint on each block.
func (seg *segment) copyArmed(code []byte) error {
	f, err := os.Open(seg.file.Path)
	if err != nil {
		return err
	}
	defer f.Close()
	if _, err := f.ReadAt(code, int64(seg.offset)); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	seg.original = make([]byte, len(seg.blocks))
	for i, address := range seg.blocks {
		seg.original[i], code[address-seg.address] = code[address-seg.address], int3
	}
	return nil
}

// locate returns where in a process the segment lies.
func (seg *segment) locate(mappings []image.Mapping) (start uint64, ok bool) {
	for _, m := range mappings {
		if m.Path == seg.file.Path && m.Offset <= seg.offset && seg.offset-m.Offset+uint64(seg.size) <= m.End-m.Start {
			return m.Start + seg.offset - m.Offset, true
		}
	}
	return 0, false
}
