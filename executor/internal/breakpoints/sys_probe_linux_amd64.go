package breakpoints

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/lspproxy/lspproxy/executor/internal/feature"
	"github.com/lspproxy/lspproxy/executor/internal/image"
	"github.com/lspproxy/lspproxy/executor/internal/launch"
)

const (
	memoryName = "lspproxy-code"
	// memoryFD is the shared code's descriptor in a server. It is above those
	// that scripts use, and within a process's first table of 64.
	memoryFD = 61
)

// shareMemory returns new memory, and a read-only descriptor for it.
func shareMemory(size int) (*os.File, []byte, error) {
	fd, err := unix.MemfdCreate(memoryName, unix.MFD_CLOEXEC)
	if err != nil {
		return nil, nil, err
	}
	defer unix.Close(fd)
	if err := unix.Ftruncate(fd, int64(size)); err != nil {
		return nil, nil, err
	}
	readOnly, err := os.Open(fmt.Sprintf("/proc/self/fd/%d", fd))
	if err != nil {
		return nil, nil, err
	}
	memory, err := unix.Mmap(fd, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		readOnly.Close()
		return nil, nil, err
	}
	return readOnly, memory, nil
}

func unshareMemory(memory []byte) { _ = unix.Munmap(memory) }

// Start starts a traced server.
func (s *Source) Start(spec launch.Spec) (*launch.Process, feature.Probe, error) {
	for _, seg := range s.segments {
		if !seg.file.Is(seg.file.Path) {
			return nil, nil, fmt.Errorf("%s changed during the campaign: run the command again to cover the new build", seg.file.Path)
		}
	}
	p := &probe{source: s}
	p.guest, _ = spec.Tracer.(guest)
	files := map[int]*os.File{memoryFD: s.memory}
	maps.Copy(files, spec.Files)
	spec.Tracer, spec.Files = p, files
	process, err := launch.Start(spec)
	return process, p, err
}

// A guest is a tracer that gives way to the probe, and is told of the stops.
type guest interface {
	Executed(host launch.Tracer, pid int)
	Absorbs(tid int, signal unix.Signal) bool
}

// probe is the breakpoints of one server.
type probe struct {
	source *Source
	guest  guest             // or nil
	placed []placement       // newest first; only the tracer's thread uses it
	hits   []feature.Feature // guarded by source.mu
}

// placement is a segment at an address in the server. Those of an earlier exec
// stay, as its forks may still run.
type placement struct {
	*segment
	start uint64
}

func (p *probe) Collect() []feature.Feature {
	p.source.mu.Lock()
	defer p.source.mu.Unlock()
	hits := p.hits
	p.hits = nil
	return hits
}

func (p *probe) Attach(launcher int) error { return trace(launcher, p) }

func (p *probe) absorbs(tid int, signal unix.Signal) bool {
	return p.guest != nil && p.guest.Absorbs(tid, signal)
}

func (p *probe) executed(pid int) bool {
	if p.guest != nil {
		p.guest.Executed(p, pid)
	}
	return p.source.segments[0].file.Is(fmt.Sprintf("/proc/%d/exe", pid))
}

func (p *probe) entered(t *tracer) {
	memory, err := os.OpenFile(fmt.Sprintf("/proc/%d/mem", t.server), os.O_RDWR, 0)
	if err != nil {
		return
	}
	defer memory.Close()
	mappings := image.CodeMappings(t.server)
	gadget, unshared := findSyscall(memory, mappings)
	if !p.source.inheritedBy(t.server) {
		unshared = errors.New("a wrapper closed the descriptors that it inherited")
	}
	for _, seg := range p.source.segments {
		start, ok := seg.locate(mappings)
		if !ok || !seg.file.Is(seg.file.Path) {
			continue
		}
		p.placed = slices.Insert(p.placed, 0, placement{seg, start})
		if unshared == nil {
			unshared = t.mapCode(gadget, start, seg.size, memoryFD, seg.at)
		}
		if unshared != nil && p.source.writeCode(memory, seg, start) {
			p.source.warnOnce.Do(func() {
				p.source.log.Warn("servers start more slowly, as each needs its own copy of the breakpoints", "cause", unshared)
			})
		}
	}
}

func (s *Source) inheritedBy(pid int) bool {
	ours, err := s.memory.Stat()
	if err != nil {
		return false
	}
	theirs, err := os.Stat(fmt.Sprintf("/proc/%d/fd/%d", pid, memoryFD))
	return err == nil && os.SameFile(ours, theirs)
}

// writeCode arms a process that cannot share the code. Forget does not reach it.
func (s *Source) writeCode(memory *os.File, seg *segment, start uint64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.code == nil {
		return false
	}
	_, err := memory.WriteAt(s.code[seg.at:][:seg.size], int64(start))
	return err == nil
}

func (p *probe) trapped(tid int, address uint64) bool {
	for _, place := range p.placed {
		if address-place.start >= uint64(place.size) {
			continue
		}
		if block, ok := slices.BinarySearch(place.blocks, place.address+uint32(address-place.start)); ok {
			return p.hit(tid, address, place.segment, block)
		}
	}
	return false
}

func (p *probe) hit(tid int, address uint64, seg *segment, block int) bool {
	p.source.mu.Lock()
	defer p.source.mu.Unlock()
	if p.source.see(seg, block) {
		p.hits = append(p.hits, uint64(seg.key)<<32|uint64(seg.blocks[block]))
		return true
	}
	// Either another thread was first, or this process has its own copy of
	// the page, with the breakpoint still in it.
	var current [1]byte
	_, err := unix.PtracePeekText(tid, uintptr(address), current[:])
	if err == nil && current[0] == int3 {
		_, err = unix.PtracePokeText(tid, uintptr(address), seg.original[block:block+1])
	}
	return err == nil
}

// RestoreMaps names the server's own files where the shared code is mapped.
func (p *probe) RestoreMaps(text string) string {
	var restored strings.Builder
	for line := range strings.Lines(text) {
		if strings.Contains(line, "/memfd:"+memoryName) {
			line = p.source.restoreMapping(line)
		}
		restored.WriteString(line)
	}
	return restored.String()
}

func (s *Source) restoreMapping(line string) string {
	m, _ := image.ParseMapping(line)
	for _, seg := range s.segments {
		if into := m.Offset - uint64(seg.at); into < uint64(seg.size) {
			return fmt.Sprintf("%08x-%08x %s %08x 00:00 0 %s\n", m.Start, m.End, m.Permissions, seg.offset+into, seg.file.Path)
		}
	}
	return line
}
