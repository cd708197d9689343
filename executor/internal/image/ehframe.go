package image

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
)

// Pointer encodings of .eh_frame. The low half gives the format, and the high
// half what the value is relative to.
const (
	formatMask  = 0x0f
	formatInt32 = 0x0b
	pcRelative  = 0x10
	unusable    = 0xff
)

// UnwindFunctions lists the functions that the unwind table describes, which
// for C, C++ and Rust is all of them, in a stripped file too.
func (f *File) UnwindFunctions() ([]Function, error) {
	data := f.sectionData(".eh_frame")
	if data == nil {
		return nil, fmt.Errorf("%s has no unwind table to find its functions by", f.Path)
	}
	var functions []Function
	for _, r := range frameRanges(data, f.Section(".eh_frame").Addr) {
		if !f.inLinkageTable(r.Start) {
			functions = append(functions, Function{Range: r})
		}
	}
	return functions, nil
}

func (f *File) inLinkageTable(address uint64) bool {
	for _, s := range f.Sections {
		if address-s.Addr < s.Size && strings.HasPrefix(s.Name, ".plt") {
			return true
		}
	}
	return false
}

// frameRanges reads an .eh_frame section that is loaded at base. It skips the
// entries that it does not understand, and stops at damage.
func frameRanges(data []byte, base uint64) []Range {
	const header = 8 // a length, and the distance back to the common entry
	var ranges []Range
	encodings := map[int]byte{}
	for at, end := 0, 0; len(data)-at >= header; at = end {
		length := binary.LittleEndian.Uint32(data[at:])
		if length < 4 || uint64(length) > uint64(len(data)-at-4) {
			break
		}
		end = at + 4 + int(length)
		back, body := int(binary.LittleEndian.Uint32(data[at+4:])), data[at+header:end]
		if back == 0 {
			encodings[at] = addressEncoding(body)
			continue
		}
		encoding, known := encodings[at+4-back]
		width := pointerWidth(encoding)
		if !known || width == 0 || len(body) < 2*width || encoding&^(formatMask|pcRelative) != 0 {
			continue
		}
		start := pointer(body, encoding)
		if encoding&pcRelative != 0 {
			start += base + uint64(at+header)
		}
		ranges = append(ranges, Range{start, start + pointer(body[width:], encoding)})
	}
	return ranges
}

// addressEncoding tells how the functions under a common entry write addresses.
func addressEncoding(entry []byte) byte {
	header, rest, _ := bytes.Cut(entry, []byte{0})
	// A signal trampoline (S) starts a byte early, and unwinders read its code.
	if len(header) < 2 || header[1] != 'z' || bytes.IndexByte(header, 'S') >= 0 {
		return unusable
	}
	// Skip two alignments, the return register and the length of what follows.
	for range 4 {
		_, n := binary.Uvarint(rest)
		rest = rest[max(n, 0):]
	}
	for _, letter := range header[2:] {
		if len(rest) == 0 {
			break
		}
		switch letter {
		case 'R':
			return rest[0]
		case 'L':
			rest = rest[1:]
		case 'P':
			width := pointerWidth(rest[0])
			if width == 0 || width >= len(rest) {
				return unusable
			}
			rest = rest[1+width:]
		default:
			return unusable
		}
	}
	return unusable
}

// pointerWidth is 0 for the formats that x86-64 compilers do not use.
func pointerWidth(encoding byte) int {
	return [16]int{0x00: 8, 0x03: 4, 0x04: 8, formatInt32: 4, 0x0c: 8}[encoding&formatMask]
}

func pointer(data []byte, encoding byte) uint64 {
	switch {
	case pointerWidth(encoding) == 8:
		return binary.LittleEndian.Uint64(data)
	case encoding&formatMask == formatInt32:
		return uint64(int32(binary.LittleEndian.Uint32(data)))
	}
	return uint64(binary.LittleEndian.Uint32(data))
}
