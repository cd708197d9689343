package counters

import (
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/lspproxy/lspproxy/executor/internal/feature"
	"github.com/lspproxy/lspproxy/executor/internal/image"
	"github.com/lspproxy/lspproxy/executor/internal/proctree"
)

// probe reads the counters of one process. Its lock comes after the source's.
type probe struct {
	source *Source

	mu     sync.Mutex
	root   int      // the server or its wrapper, and 0 once that has ended
	pid    int      // the process that runs the covered program
	memory *os.File // nil until there is one
	views  []*view
}

// A view is a module as one process has loaded it.
type view struct {
	*module
	bias uint64
	data block
}

// Collect returns nothing once the process has ended, as its counters end with it.
func (p *probe) Collect() (features []feature.Feature) {
	stirred := p.stirred()
	if len(stirred) == 0 {
		return nil
	}
	s := p.source
	s.mu.Lock()
	defer s.mu.Unlock()
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, v := range stirred {
		for _, counter := range p.news(v) {
			if s.see(v.module, counter) {
				features = append(features, feature.Feature(v.first+counter))
			}
		}
	}
	return features
}

// stirred returns the views that may have news. Probes do this side by side.
func (p *probe) stirred() (views []*view) {
	p.source.mu.RLock()
	defer p.source.mu.RUnlock()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.attach()
	for _, v := range p.views {
		if p.read(v) && len(v.unmuted(v.data)) > 0 {
			views = append(views, v)
		}
	}
	return views
}

// news reads again, as a Forget may have come since the last read.
func (p *probe) news(v *view) []int {
	var earlier []goRun
	if v.golang != nil {
		earlier = goRuns(v.data.bytes()[:v.size])
	}
	if !slices.Contains(p.views, v) || !p.read(v) {
		return nil
	}
	if v.golang != nil {
		return v.goNews(earlier, p.memory)
	}
	return v.unmuted(v.data)
}

func (p *probe) read(v *view) bool {
	if p.memory == nil {
		return false
	}
	err := readMemory(p.pid, p.memory, v.data.bytes()[:v.size], v.bias+v.address)
	if err != nil {
		p.detach() // The process has ended, or has executed something again.
	}
	return err == nil
}

func (p *probe) clear(counters map[*module][]int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.attach()
	for _, v := range p.views {
		zero := make([]byte, v.width)
		for _, counter := range counters[v.module] {
			_, _ = p.memory.WriteAt(zero, int64(v.bias+v.address)+int64(counter*v.width)) // Fails only if it has ended.
		}
	}
}

// attach opens the process's memory, once any wrapper has started the program,
// and finds where it has its modules now.
func (p *probe) attach() {
	if p.memory == nil && p.root != 0 {
		tree := proctree.From(p.root)
		if i := slices.IndexFunc(tree, func(pid int) bool { return p.source.program.Is(fmt.Sprintf("/proc/%d/exe", pid)) }); i >= 0 {
			p.pid = tree[i]
			p.memory, _ = os.OpenFile(fmt.Sprintf("/proc/%d/mem", p.pid), os.O_RDWR, 0) // It may have just ended.
		}
	}
	if p.memory == nil || len(p.views) == len(p.source.modules) && !p.source.unloads {
		return
	}
	mappings, earlier := image.CodeMappings(p.pid), p.views
	if p.views = nil; len(mappings) == 0 {
		p.detach()
	}
	for _, m := range p.source.modules {
		at := slices.IndexFunc(mappings, func(mapping image.Mapping) bool { return m.Is(mapping.Path) })
		if at < 0 {
			continue
		}
		v := &view{module: m}
		if i := slices.IndexFunc(earlier, func(v *view) bool { return v.module == m }); i >= 0 {
			v = earlier[i]
		} else {
			v.data = newBlock(m.size)
		}
		v.bias, p.views = mappings[at].Start-mappings[at].Offset-m.codeShift, append(p.views, v)
	}
}

func (p *probe) detach() {
	p.memory.Close()
	p.memory, p.views = nil, nil
}

func (p *probe) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.detach()
	p.root = 0
}
