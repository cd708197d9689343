package breakpoints

import (
	"fmt"
	"strings"

	"github.com/lspproxy/lspproxy/executor/internal/image"
)

// RestoreMaps names the server's own files where the shared code is mapped.
func (p *probe) RestoreMaps(text string) string {
	p.source.mu.Lock()
	defer p.source.mu.Unlock()
	var restored strings.Builder
	for line := range strings.Lines(text) {
		if m, ok := sharedMapping(line); ok {
			for _, module := range p.source.modules {
				for _, seg := range module.segments {
					restored.WriteString(seg.restore(m, text))
				}
			}
		} else {
			restored.WriteString(line)
		}
	}
	return restored.String()
}

func sharedMapping(line string) (image.Mapping, bool) {
	if !strings.Contains(line, memoryPath) {
		return image.Mapping{}, false
	}
	return image.ParseMapping(line)
}

// restore returns the line for the segment's part of a mapping, if it has one.
// The kernel joins neighbours that also follow each other in the shared memory.
func (seg *segment) restore(m image.Mapping, maps string) string {
	from, to := max(m.Offset, uint64(seg.at)), min(m.Offset+m.End-m.Start, uint64(seg.at+seg.size))
	if from >= to {
		return ""
	}
	path := seg.module.file.Path
	return fmt.Sprintf("%08x-%08x %s %08x %s %s\n",
		m.Start+from-m.Offset, m.Start+to-m.Offset, m.Permissions, seg.offset+from-uint64(seg.at), deviceAndInode(maps, path), path)
}

// deviceAndInode copies them from another mapping of the file, since readers
// tell files apart by them.
func deviceAndInode(maps, path string) string {
	for line := range strings.Lines(maps) {
		if strings.HasSuffix(line, " "+path+"\n") {
			return strings.Join(strings.Fields(line)[3:5], " ")
		}
	}
	return "00:00 0"
}
