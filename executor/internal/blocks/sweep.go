package blocks

import (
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
	if !s.sweep(code, address) {
		// Nothing tells where the sweep went astray, so only the entry is sure.
		code = code[:1]
	}
	start, open := 0, false // open: the latest block has been appended
	for at, mark := range s.marks[:len(code)] {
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

// sweep fills in the marks. It reports whether the whole function decodes and
// every jump meets an instruction, which fails where assembly holds data.
func (s *sweeper) sweep(code []byte, address uint64) bool {
	s.marks[0] = leader
	for at := 0; at < len(code); {
		inst, ok := decode(code[at:])
		if !ok {
			return false
		}
		next := at + inst.Len
		s.marks[at] |= instruction
		switch inst.Op {
		case x86asm.NOP, x86asm.INT:
			s.marks[at] |= padding
		case x86asm.JMP, x86asm.RET, x86asm.UD1, x86asm.UD2, x86asm.HLT:
			s.marks[next] |= leader // a switch case or a landing pad, if no jump says so
		}
		if distance, direct := inst.Args[0].(x86asm.Rel); direct {
			s.markTransfer(inst.Op, at, next, next+int(distance), address)
		}
		at = next
	}
	return !slices.ContainsFunc(s.marks[:len(code)], func(m uint8) bool { return m&(target|instruction) == target })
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
