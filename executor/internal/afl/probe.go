package afl

import (
	"fmt"
	"math/bits"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/lspproxy/lspproxy/executor/internal/feature"
)

// Counts fall in AFL's buckets: 1, 2, 3, 4-7, 8-15, 16-31, 32-127 and 128-255.
const buckets = 8

func bucket(count byte) uint64 {
	switch {
	case count < 4:
		return uint64(count) - 1
	case count < 64:
		return uint64(bits.Len8(count))
	case count < 128:
		return 6
	}
	return 7
}

// probe owns the map of one process or fork server.
type probe struct {
	source *Source // nil without coverage
	edges  int

	mu      sync.Mutex
	segment *segment // nil once closed
	hits    []feature.Feature
}

// newProbe makes the largest map whatever the program needs, so that edges which
// it loads late cannot overrun it. Pages cost nothing until they are touched.
func newProbe(s *Source) (*probe, error) {
	p := &probe{source: s, edges: maxEdges}
	if s != nil {
		p.edges = s.edges
	}
	var err error
	p.segment, err = newSegment(maxEdges)
	return p, err
}

// environment leads AFL++'s runtime to the map, and away from any outer fuzzer.
func (p *probe) environment(env []string) []string {
	if env == nil {
		env = os.Environ()
	}
	env = slices.DeleteFunc(slices.Clone(env), func(v string) bool {
		return strings.HasPrefix(v, "__AFL_") || strings.HasPrefix(v, envMapSize+"=")
	})
	return append(env, fmt.Sprint(envMap, "=", p.segment.id), fmt.Sprint(envMapSize, "=", max(p.edges, classicEdges)),
		// Without this, the runtime aborts when an instrumented library is loaded late.
		"AFL_IGNORE_PROBLEMS=1")
}

// Collect also returns what a process hit in the case that ended it.
func (p *probe) Collect() []feature.Feature {
	if p.source == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.drain()
	news := p.source.sift(p.hits, (*feature.Ledger).See)
	p.hits = p.hits[:0]
	return news
}

// drain moves the map's counts to hits. Most of a map is zero, so it looks at a
// cache line at a time. The swap keeps the hits of threads that are still busy.
func (p *probe) drain() {
	if p.segment == nil || p.source == nil {
		return
	}
	const lineBytes = 64
	type line = [lineBytes / 8]uint64
	lines := unsafe.Slice((*line)(unsafe.Pointer(&p.segment.data[0])), (p.edges+lineBytes-1)/lineBytes)
	p.segment.data[0] = 0 // It is no edge, but the runtime's sign of life.
	for i := range lines {
		l := &lines[i]
		if l[0]|l[1]|l[2]|l[3]|l[4]|l[5]|l[6]|l[7] == 0 {
			continue
		}
		for j := range l {
			if l[j] == 0 {
				continue
			}
			edge := uint64(i*lineBytes + j*8)
			for counts := atomic.SwapUint64(&l[j], 0); counts != 0; counts, edge = counts>>8, edge+1 {
				if count := byte(counts); count != 0 {
					p.hits = append(p.hits, edge*buckets+bucket(count))
				}
			}
		}
	}
}

// discard drops what has been hit and not collected.
func (p *probe) discard() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.drain()
	p.hits = p.hits[:0]
}

func (p *probe) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.drain()
	p.segment.close()
	p.segment = nil
}
