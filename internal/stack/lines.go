package stack

import (
	"debug/dwarf"
	"debug/elf"
	"slices"
	"strings"
)

const (
	// Debugging information is held in memory whole, so a larger one is left out.
	maxDebugInfo = 256 << 20
	// maxLocated is more frames than a person reads.
	maxLocated = 64
)

type sourceLine struct {
	file string
	line int
}

// locate gives native frames their source lines. It comes after they are named,
// so that a signature does not depend on whether a build has them.
func (r *Reader) locate(frames []Frame) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := range frames[:min(len(frames), maxLocated)] {
		f := &frames[i]
		if f.module == nil || f.module.debug == nil || f.File != "" {
			continue
		}
		offset := f.Offset - uint64(min(i, 1)) // A return address lies past its call.
		at, known := f.module.lines[offset]
		if !known {
			at = findLine(f.module.debug, offset)
			f.module.lines[offset] = at
		}
		f.File, f.Line = at.file, at.line
	}
}

// loadDebugInfo returns nil for a file that has none, or too much.
func loadDebugInfo(file *elf.File) *dwarf.Data {
	var size uint64
	for _, s := range file.Sections {
		if strings.Contains(s.Name, "debug_") {
			size += min(s.Size, maxDebugInfo+1)
		}
	}
	if size > maxDebugInfo || !slices.ContainsFunc(file.Sections, func(s *elf.Section) bool { return s.Name == ".debug_line" }) {
		return nil
	}
	data, _ := file.DWARF() // Names and offsets still make a stack.
	return data
}

func findLine(data *dwarf.Data, offset uint64) sourceLine {
	unit, err := data.Reader().SeekPC(offset)
	if err != nil {
		return sourceLine{}
	}
	table, _ := data.LineReader(unit)
	// A table's sequences need not be in order, which its own SeekPC assumes.
	var previous, next dwarf.LineEntry
	for table != nil && table.Next(&next) == nil {
		if previous.File != nil && !previous.EndSequence && previous.Address <= offset && offset < next.Address {
			return sourceLine{previous.File.Name, previous.Line}
		}
		previous = next
	}
	return sourceLine{}
}
