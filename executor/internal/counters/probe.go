package counters

import (
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/lspproxy/lspproxy/executor/internal/feature"
	"github.com/lspproxy/lspproxy/executor/internal/image"
)

// probe reads the counters of one process. Its lock comes after the source's.
type probe struct {
	source *Source

	mu      sync.Mutex
	pid     int      // 0 once the process has ended
	memory  *os.File // nil until the process runs the covered program
	address int64
	buffer  []byte
}

// Collect returns nothing once the process has ended, as its counters end with it.
func (p *probe) Collect() []feature.Feature {
	s := p.source
	s.mu.RLock()
	news := p.unseen()
	s.mu.RUnlock()
	if len(news) == 0 {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// A header that was being written during the read can pass for counters.
	// It is whole in a second read, so only what both agree on counts.
	again := p.unseen()
	var features []feature.Feature
	for _, word := range news {
		if _, ok := slices.BinarySearch(again, word); ok && s.ledger.See(word) {
			features = append(features, feature.Feature(word))
		}
	}
	return features
}

// unseenWords returns, in order, the words that count a hit that the ledger lacks.
// The words of a function are all zero until it first runs. Then they are the
// number of its counters, two words of identity, and the counters.
func unseenWords(data []byte, ledger *feature.Ledger) []int {
	const headerWords = 3
	word := func(i int) uint32 { return binary.LittleEndian.Uint32(data[i*wordSize:]) }
	var found []int
	for i, words := 0, len(data)/wordSize; i < words; {
		count := word(i)
		if count == 0 {
			i++
			continue
		}
		end := int(min(int64(i)+headerWords+int64(count), int64(words)))
		for i += headerWords; i < end; i++ {
			if word(i) != 0 && !ledger.Seen(i) {
				found = append(found, i)
			}
		}
	}
	return found
}

// unseen reads the counters, if that is possible now. The caller holds the
// source's lock, so that Forget cannot come between the read and the ledger.
func (p *probe) unseen() []int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.attach() {
		return nil
	}
	if _, err := p.memory.ReadAt(p.buffer, p.address); err != nil {
		p.detach() // The process has ended, or has executed something again.
		return nil
	}
	return unseenWords(p.buffer, p.source.ledger)
}

func (p *probe) clear(word int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.attach() {
		_, _ = p.memory.WriteAt(make([]byte, wordSize), p.address+int64(word)*wordSize) // Fails only if it has ended.
	}
}

// attach opens the process's memory, once any wrapper has made way for the program.
func (p *probe) attach() bool {
	if p.memory != nil {
		return true
	}
	if p.pid == 0 || !p.source.program.Is(fmt.Sprintf("/proc/%d/exe", p.pid)) {
		return false
	}
	entry := image.EntryPoint(p.pid)
	if entry == 0 {
		return false
	}
	memory, err := os.OpenFile(fmt.Sprintf("/proc/%d/mem", p.pid), os.O_RDWR, 0)
	if err != nil {
		return false
	}
	p.memory, p.address, p.buffer = memory, int64(entry+p.source.distance), make([]byte, p.source.words*wordSize)
	return true
}

func (p *probe) detach() {
	p.memory.Close()
	p.memory, p.buffer = nil, nil
}

func (p *probe) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.detach()
	p.pid = 0
}
