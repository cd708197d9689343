package breakpoints

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/executor/internal/image"
)

// A loaderHook is a breakpoint on the empty function that the dynamic loader
// calls for debuggers, before and after it loads or unloads a library.
type loaderHook struct {
	address uint64
	// exit is a return instruction elsewhere. A thread goes on from there, so the
	// breakpoint never has to be lifted while others run.
	exit uint64
}

func (p *probe) entered(th thread) {
	memory, err := th.openMemory()
	if err != nil {
		return
	}
	defer memory.Close()
	mappings := image.CodeMappings(th.tid)
	p.armMappings(th, memory, mappings)
	hook := loaderHook{p.source.findHook(image.LoaderBase(th.tid), mappings), borrow(returnInstruction, memory, mappings)}
	if hook.address != 0 && hook.exit != 0 && !th.tracer.overtaken(th.tid) && poke(th.tid, hook.address, int3) {
		th.loader = hook
	}
}

// findHook returns 0 for a static program, and for a loader of unknown make.
func (s *Source) findHook(base uint64, mappings []image.Mapping) uint64 {
	i := slices.IndexFunc(mappings, func(m image.Mapping) bool { return m.Start >= base })
	if base == 0 || i < 0 {
		return 0
	}
	path := mappings[i].Path
	known, ok := s.loaderHooks.Load(path)
	address, _ := known.(uint64)
	if !ok {
		if f, err := image.Open(path); err == nil {
			address = f.Export("_dl_debug_state")
			f.Close()
		}
		s.loaderHooks.Store(path, address)
	}
	if address == 0 {
		return 0
	}
	return base + address
}

// arm catches up with the libraries that a process has loaded and unloaded.
func (p *probe) arm(th thread) {
	if memory, err := th.openMemory(); err == nil {
		defer memory.Close()
		p.armMappings(th, memory, image.CodeMappings(th.tid))
	}
}

func (p *probe) armMappings(th thread, memory *os.File, mappings []image.Mapping) {
	if len(mappings) == 0 {
		return
	}
	th.placed = slices.DeleteFunc(slices.Clone(th.placed), func(place placement) bool { return !place.among(mappings) })
	for _, mapping := range mappings {
		m := p.source.moduleAt(mapping.Path, p.scratch)
		if m == nil {
			continue
		}
		for _, seg := range m.segments {
			if place, ok := seg.within(mapping); ok && !slices.Contains(th.placed, place) && !th.tracer.overtaken(th.tid) {
				th.placed = append(th.placed, place)
				if err := p.share(th, place, borrow(syscallInstruction, memory, mappings)); err != nil {
					p.copyInto(th, memory, place, err)
				}
			}
		}
	}
	p.source.mu.Lock()
	defer p.source.mu.Unlock()
	if private := p.private[th.process]; private != nil {
		private.placed = th.placed
	}
}

// among reports whether the segment is still mapped. A server may have changed
// the rights of some of its pages, and its file may have been deleted.
func (p placement) among(mappings []image.Mapping) bool {
	return slices.ContainsFunc(mappings, func(m image.Mapping) bool {
		return m.Start < p.start+uint64(p.size) && p.start < m.End &&
			(strings.HasPrefix(m.Path, memoryPath) || strings.HasPrefix(m.Path, p.module.file.Path))
	})
}

func (p *probe) share(th thread, place placement, gadget uint64) error {
	switch {
	case gadget == 0:
		return errors.New("the server has no vDSO")
	case !p.source.memory.heldBy(th.tid):
		return errors.New("the server or its wrapper closed the descriptors that it inherited")
	}
	return th.mapShared(gadget, place)
}

// copyInto arms a process that cannot share the code.
func (p *probe) copyInto(th thread, memory *os.File, place placement, cause error) {
	s := p.source
	s.mu.Lock()
	defer s.mu.Unlock()
	if n, _ := memory.WriteAt(place.code, int64(place.start)); n == 0 {
		return // It has ended.
	}
	p.notePrivate(th)
	s.warnPrivate.Do(func() {
		s.opts.Log.Warn("servers start more slowly, as each needs its own copy of the breakpoints", "cause", cause)
	})
}
