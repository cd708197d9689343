package autopsy

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"slices"
	"sort"
	"strings"

	"github.com/lspproxy/lspproxy/executor/internal/image"
	"github.com/lspproxy/lspproxy/internal/stack"
)

// registers are in DWARF's order.
type registers [17]uint64

const (
	rbp, rsp, rip = 6, 7, 16
	pageSize      = 4096
)

// A process is the memory of a stopped server. The unwind tables are read from
// there too, so no file is opened. All of it is untrusted: what cannot be read
// is zero, and every loop is bounded.
type process struct {
	memory   *os.File
	pages    map[uint64][]byte
	maps     string
	mappings []image.Mapping
}

func openProcess(tid int, restoreMaps func(string) string) (*process, error) {
	maps, err := os.ReadFile(fmt.Sprintf("/proc/%d/maps", tid))
	if err != nil {
		return nil, err
	}
	p := &process{pages: map[uint64][]byte{}, maps: restoreMaps(string(maps))}
	for line := range strings.Lines(p.maps) {
		if m, ok := image.ParseMapping(line); ok {
			p.mappings = append(p.mappings, m)
		}
	}
	p.memory, err = os.Open(fmt.Sprintf("/proc/%d/mem", tid))
	return p, err
}

func (p *process) close() { p.memory.Close() }

// read returns the little-endian number of size bytes at an address.
func (p *process) read(address uint64, size int) (value uint64) {
	for i := range uint64(size) {
		start := (address + i) &^ (pageSize - 1)
		if p.pages[start] == nil {
			p.pages[start] = make([]byte, pageSize)
			_, _ = p.memory.ReadAt(p.pages[start], int64(start))
		}
		value |= uint64(p.pages[start][address+i-start]) << (8 * i)
	}
	return value
}

// code returns the index of the executable mapping that holds an address, or -1.
func (p *process) code(address uint64) int {
	return slices.IndexFunc(p.mappings, func(m image.Mapping) bool {
		return m.Start <= address && address < m.End && strings.Contains(m.Permissions, "x")
	})
}

// A frame is one call in progress.
type frame struct {
	pc, sp   uint64
	function uint64 // where its code starts, or 0
	slot     uint64 // where pc is kept on the stack, or 0
}

// unwind lists a thread's frames, without those of a signal handler. If there was
// one, fault is the address whose access had failed.
func (p *process) unwind(regs registers, limit int) (frames []frame, fault uint64) {
	var slot uint64
	for range 2 * limit {
		// A return address can lie past the end of its function.
		pc := regs[rip] - uint64(min(len(frames), 1))
		entry, described := p.findEntry(pc)
		if entry.signal {
			regs, fault = p.interrupted(regs[rsp])
			frames, slot = nil, 0
			continue
		}
		if p.code(pc) >= 0 {
			frames = append(frames, frame{regs[rip], regs[rsp], entry.start, slot})
		} else if len(frames) > 0 {
			break
		}
		rules, ok := p.rulesAt(entry, pc)
		switch {
		case described && ok:
		case slot == 0 && (described || p.code(pc) < 0): // a stub, or a call through a bad pointer
			rules = justCalled
		default:
			rules = framePointer
		}
		sp := regs[rsp]
		if regs, slot = rules.caller(p, regs); slot == 0 || regs[rsp] <= sp || len(frames) == limit {
			break
		}
	}
	return frames, fault
}

// interrupted reads the ucontext_t that the kernel left for a handler.
func (p *process) interrupted(context uint64) (regs registers, fault uint64) {
	const general, faultAddress = 40, 22
	for i, at := range [len(regs)]uint64{13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7, 16} {
		regs[i] = p.read(context+general+8*at, 8)
	}
	return regs, p.read(context+general+8*faultAddress, 8)
}

// findEntry searches the index of the unwind table of the module that holds pc.
func (p *process) findEntry(pc uint64) (entry, bool) {
	// Version 1, and the only encodings that linkers use.
	const usualHeader, headerSize = 0x3b031b01, 12
	index := p.unwindIndex(pc)
	if index == 0 || p.read(index, 4) != usualHeader {
		return entry{}, false
	}
	column := func(row, i int) uint64 { return index + uint64(int32(p.read(index+headerSize+uint64(8*row+4*i), 4))) }
	row := sort.Search(int(p.read(index+8, 4)), func(row int) bool { return column(row, 0) > pc }) - 1
	if row < 0 {
		return entry{}, false
	}
	if e := p.readEntry(column(row, 1)); e.start <= pc && pc < e.end {
		return e, true
	}
	return entry{}, false
}

// unwindIndex returns the address of .eh_frame_hdr, or 0.
func (p *process) unwindIndex(pc uint64) uint64 {
	i := p.code(pc)
	if i < 0 {
		return 0
	}
	// Small files map their first page once for each segment in it.
	for i > 0 && p.mappings[i-1].Path == p.mappings[i].Path && (p.mappings[i].Offset != 0 || p.mappings[i-1].Offset == 0) {
		i--
	}
	base := p.mappings[i].Start
	var header elf.Header64
	if !p.decode(base, &header) || string(header.Ident[:4]) != elf.ELFMAG {
		return 0
	}
	const maxSegments = 64
	segments := make([]elf.Prog64, min(header.Phnum, maxSegments))
	p.decode(base+header.Phoff, segments)
	find := func(kind elf.ProgType) int {
		return slices.IndexFunc(segments, func(s elf.Prog64) bool { return s.Type == uint32(kind) })
	}
	first, index := find(elf.PT_LOAD), find(elf.PT_GNU_EH_FRAME)
	if first < 0 || index < 0 {
		return 0
	}
	return base - (segments[first].Vaddr - segments[first].Off) + segments[index].Vaddr
}

func (p *process) decode(address uint64, into any) bool {
	return binary.Read(io.NewSectionReader(p.memory, int64(address), pageSize), binary.LittleEndian, into) == nil
}

func (p *process) sample(frames []frame) stack.Sample {
	s := stack.Sample{Maps: p.maps}
	for _, f := range frames {
		s.Calls = append(s.Calls, stack.Call{Address: f.pc, Function: f.function})
	}
	return s
}
