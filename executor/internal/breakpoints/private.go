package breakpoints

import "os"

// privateCode is a process with pages of code that do not follow the shared
// copy, because it wrote to them or could not map that copy. The source's lock
// guards it.
type privateCode struct {
	memory *os.File
	placed []placement
}

// arm sets a breakpoint on a block that has just been forgotten.
func (c *privateCode) arm(seg *segment, block int) {
	for _, p := range c.placed {
		if p.segment == seg && c.holds(p, seg.place(block)) {
			_, _ = c.memory.WriteAt([]byte{int3}, int64(p.start)+int64(seg.place(block))) // Fails only if it has ended.
		}
	}
}

// holds reports whether the code around a place is still there. The process is
// running, and may have unloaded a library before its tracer has heard of it.
func (c *privateCode) holds(p placement, place int) bool {
	var theirs [64]byte
	from := place &^ (len(theirs) - 1)
	if _, err := c.memory.ReadAt(theirs[:], int64(p.start)+int64(from)); err != nil || p.code == nil {
		return false
	}
	for i, ours := range p.code[from:][:len(theirs)] {
		if ours != theirs[i] && ours != int3 && theirs[i] != int3 {
			return false
		}
	}
	return true
}
