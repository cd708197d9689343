package breakpoints

import (
	"fmt"
	"maps"
	"os"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/lspproxy/lspproxy/executor/internal/feature"
	"github.com/lspproxy/lspproxy/executor/internal/launch"
)

// Start starts a traced server.
func (s *Source) Start(spec launch.Spec) (*launch.Process, feature.Probe, error) {
	if err := unchanged(s.program); err != nil {
		return nil, nil, err
	}
	for _, m := range s.initial {
		if err := unchanged(m.file); err != nil {
			return nil, nil, err
		}
	}
	p := &probe{source: s, scratch: spec.Writable, private: map[*process]*privateCode{}}
	p.guest, _ = spec.Tracer.(guest)
	files := map[int]*os.File{memoryFD: s.memory.readOnly}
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
	source  *Source
	guest   guest // or nil
	scratch []string
	reached atomic.Bool // some process has run the server's program

	// The source's lock guards these.
	hits    []feature.Feature
	private map[*process]*privateCode
}

func (p *probe) Collect() []feature.Feature {
	s := p.source
	if !p.reached.Load() {
		s.warnUnreached.Do(func() {
			s.opts.Log.Warn("a server gave no coverage, as it had not started the program that it ran on trial: name the real program after --", "program", s.program.Path)
		})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	hits := p.hits
	p.hits = nil
	return hits
}

func (p *probe) Attach(launcher int) error { return trace(launcher, p, unix.PTRACE_CONT) }

func (p *probe) executed(th thread) interest {
	server := p.source.program.Is(fmt.Sprintf("/proc/%d/exe", th.tid))
	if p.guest != nil && (th.root || server && !th.helper) {
		p.guest.Executed(p, th.tid)
	}
	switch {
	case server:
		p.reached.Store(true)
		return enter
	case len(p.source.filter.Paths()) > 0: // Any program may be such a file, or load one.
		return enter
	case th.helper:
		return letGo
	}
	return follow
}

func (p *probe) called(thread) {}

func (p *probe) absorbs(tid int, signal unix.Signal) bool {
	return p.guest != nil && p.guest.Absorbs(tid, signal)
}

func (p *probe) trapped(th thread, address uint64) (next uint64, ok bool) {
	if address == th.loader.address {
		p.arm(th)
		return th.loader.exit, true
	}
	for _, place := range th.placed {
		if block, ok := place.blockAt(address); ok {
			p.hit(th, address, place.segment, block)
			return address, true
		}
	}
	return 0, false
}

func (p *probe) hit(th thread, address uint64, seg *segment, block int) {
	p.source.mu.Lock()
	defer p.source.mu.Unlock()
	if seg.see(block) {
		p.hits = append(p.hits, seg.feature(block))
		return
	}
	// Either another thread was first, or this process has its own copy of
	// the page, with the breakpoint still in it.
	var current [1]byte
	if _, err := unix.PtracePeekText(th.tid, uintptr(address), current[:]); err == nil && current[0] == int3 {
		poke(th.tid, address, seg.original[block])
		p.notePrivate(th)
	}
}

// notePrivate has Forget write to the process. The caller holds the source's lock.
func (p *probe) notePrivate(th thread) {
	if p.private[th.process] == nil {
		memory, err := th.openMemory()
		if err != nil {
			return
		}
		p.private[th.process] = &privateCode{memory: memory}
		p.source.private[p.private[th.process]] = true
	}
	p.private[th.process].placed = th.placed
}

func (p *probe) left(gone *process) {
	p.source.mu.Lock()
	defer p.source.mu.Unlock()
	if private := p.private[gone]; private != nil {
		private.memory.Close()
		delete(p.source.private, private)
		delete(p.private, gone)
	}
}

func (th thread) openMemory() (*os.File, error) {
	return os.OpenFile(fmt.Sprintf("/proc/%d/mem", th.tid), os.O_RDWR, 0)
}
