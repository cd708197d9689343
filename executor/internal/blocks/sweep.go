package blocks

import (
	"bytes"
	"slices"

	"golang.org/x/arch/x86/x86asm"
)

// What a sweep has learnt about one byte of a function.
const (
	instruction = 1 << iota // an instruction starts here
	target                  // a direct jump leads here
	leader                  // a block starts here, by what comes before
	noisy                   // a call to housekeeping starts here
	padding                 // a no-op or a trap starts here
)

// A sweeper decodes functions from their first byte to their last.
type sweeper struct {
	noise map[uint64]bool
	marks []uint8 // reused between functions
}

// appendBlocks appends the blocks of the function whose code is at address.
func (s *sweeper) appendBlocks(blocks []uint32, code []byte, address uint64) []uint32 {
	s.marks = slices.Grow(s.marks[:0], len(code)+1)[:len(code)+1]
	clear(s.marks)
	trusted := s.sweep(code, address)
	start, open := 0, false // open: the latest block has been appended
	for at, mark := range s.marks[:trusted] {
		if mark&(leader|target) != 0 {
			start, open = at, false
		}
		// A block begins after its padding, as jump tables lead there.
		if start >= 0 && mark&(instruction|padding) == instruction {
			blocks, start, open = append(blocks, uint32(address)+uint32(at)), -1, true
		}
		if open && mark&noisy != 0 {
			blocks, open = blocks[:len(blocks)-1], false
		}
	}
	return blocks
}

// sweep fills in the marks, and returns how many of them can be trusted.
//
// What follows a jump or a return, and no direct jump leads to, is usually a
// switch case or a landing pad, but in assembly it can be data. It is trusted
// only if the whole function decodes and every jump meets an instruction.
func (s *sweeper) sweep(code []byte, address uint64) int {
	certain, fallsThrough := len(code), true
	s.marks[0] = leader
	for at := 0; at < len(code); {
		inst, ok := decode(code[at:])
		if !ok {
			return min(certain, at)
		}
		s.marks[at] |= instruction
		next := at + inst.Len
		if inst.Op == x86asm.NOP || inst.Op == x86asm.INT {
			s.marks[at] |= padding
			at = next
			continue
		}
		if !fallsThrough && s.marks[at]&target == 0 {
			certain = min(certain, at)
		}
		if fallsThrough = !endsFlow(inst.Op); !fallsThrough {
			s.marks[next] |= leader
		}
		if distance, direct := inst.Args[0].(x86asm.Rel); direct {
			s.markTransfer(inst.Op, at, next, next+int(distance), address)
		}
		at = next
	}
	if at := slices.IndexFunc(s.marks[:len(code)], func(m uint8) bool { return m&(target|instruction) == target }); at >= 0 {
		return min(certain, at)
	}
	return len(code)
}

// markTransfer notes a direct call or jump. Its places are offsets into the
// function at address.
func (s *sweeper) markTransfer(op x86asm.Op, at, next, to int, address uint64) {
	if op == x86asm.CALL {
		if s.noise[address+uint64(to)] {
			s.marks[at] |= noisy
		}
		return
	}
	s.marks[next] |= leader
	if 0 <= to && to < len(s.marks) {
		s.marks[to] |= target
	}
}

func endsFlow(op x86asm.Op) bool {
	return op == x86asm.JMP || op == x86asm.RET || op == x86asm.UD2 || op == x86asm.UD1 || op == x86asm.HLT
}

// decode corrects x86asm, which does not know endbr64 and passes a prefix
// that it cannot place as an instruction of its own.
func decode(code []byte) (inst x86asm.Inst, ok bool) {
	const endbr64 = "\xf3\x0f\x1e\xfa"
	if bytes.HasPrefix(code, []byte(endbr64)) {
		return x86asm.Inst{Op: x86asm.PAUSE, Len: len(endbr64)}, true // Any plain operation does.
	}
	// The decoder can index past a truncated instruction.
	defer func() { ok = recover() == nil && ok }()
	inst, err := x86asm.Decode(code, 64)
	return inst, err == nil && inst.Op != 0 && inst.Len > 0 && inst.Len <= len(code)
}
