package blocks

import (
	"bytes"

	"golang.org/x/arch/x86/x86asm"
)

// plain stands for any operation that neither jumps nor pads.
const plain = x86asm.MOV

// decode corrects x86asm, which does not know endbr64 or BMI, gives vzeroupper
// the wrong length, and passes a stray prefix as an instruction.
func decode(code []byte) (inst x86asm.Inst, ok bool) {
	const endbr64 = "\xf3\x0f\x1e\xfa"
	if bytes.HasPrefix(code, []byte(endbr64)) {
		return x86asm.Inst{Op: plain, Len: len(endbr64)}, true
	}
	if length, vector := vectorLength(code); vector {
		return x86asm.Inst{Op: plain, Len: length}, 0 < length && length <= len(code)
	}
	inst, err := x86asm.Decode(code, 64)
	return inst, err == nil && inst.Op != 0 && 0 < inst.Len && inst.Len <= len(code)
}

// vectorLength reports whether code starts with a VEX or EVEX instruction, and
// measures it. The length is 0 if the instruction is unknown.
func vectorLength(code []byte) (length int, vector bool) {
	const (
		overrides     = "\x26\x2e\x36\x3e\x64\x65\x67"
		withImmediate = "\x70\x71\x72\x73\xc2\xc4\xc5\xc6" // in the first opcode map
		vzero         = 0x77
	)
	for length < len(code) && bytes.IndexByte([]byte(overrides), code[length]) >= 0 {
		length++
	}
	var b [7]byte // the longest prefix, the opcode, ModRM and SIB
	copy(b[:], code[length:])
	var prefix, opcodeMap int
	switch b[0] {
	case 0xc5:
		prefix, opcodeMap = 2, 1
	case 0xc4:
		prefix, opcodeMap = 3, int(b[1]&0x1f)
	case 0x62:
		prefix, opcodeMap = 4, int(b[1]&0x07)
	default:
		return 0, false
	}
	opcode := b[prefix]
	length += prefix + 1
	switch {
	case opcodeMap < 1 || opcodeMap > 3:
		return 0, true
	case opcodeMap == 1 && opcode == vzero:
		return length, true
	case opcodeMap == 3, opcodeMap == 1 && bytes.IndexByte([]byte(withImmediate), opcode) >= 0:
		length++
	}
	return length + operandLength(b[prefix+1], b[prefix+2]), true
}

// operandLength counts a ModRM byte with the SIB byte and the displacement
// that it calls for.
func operandLength(modrm, sib byte) int {
	const register, hasSIB, noBase = 3, 4, 5
	mode, base, length := modrm>>6, modrm&7, 1
	if mode != register && base == hasSIB {
		base, length = sib&7, 2
	}
	switch {
	case mode == 1:
		return length + 1
	case mode == 2, mode == 0 && base == noBase:
		return length + 4
	}
	return length
}
