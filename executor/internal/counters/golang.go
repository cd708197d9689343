package counters

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/lspproxy/lspproxy/executor/internal/image"
)

// The words of a Go function are all zero until it first runs. Then they are the
// number of its counters, its package, its index there, and the counters.
const goHeaderWords = 3

// A goRun is the words of one function that has been hit.
type goRun struct {
	start, end int // its counters, without the header
	id         goFunctionID
}

type goFunctionID struct{ pkg, index uint32 }

func goRuns(data []byte) (runs []goRun) {
	word := func(i int) uint32 { return binary.LittleEndian.Uint32(data[4*i:]) }
	for i, words := 0, len(data)/4; i+goHeaderWords < words; {
		count := word(i)
		if count == 0 {
			i++
			continue
		}
		start := i + goHeaderWords
		end := int(min(int64(start)+int64(count), int64(words)))
		if slices.ContainsFunc(data[4*start:4*end], func(b byte) bool { return b != 0 }) {
			runs = append(runs, goRun{start, end, goFunctionID{word(i + 1), word(i + 2)}})
		}
		i = end
	}
	return runs
}

// goNews tells counters from headers, and mutes the headers. One that was being
// written during a read can pass for counters. It is whole in a second read, so
// only the functions that both agree on count.
func (v *view) goNews(earlier []goRun, memory io.ReaderAt) (counters []int) {
	unmuted := v.unmuted(v.data)
	for _, run := range goRuns(v.data.bytes()[:v.size]) {
		i, found := slices.BinarySearchFunc(earlier, run.start, func(r goRun, start int) int { return r.start - start })
		if !found || earlier[i] != run {
			continue
		}
		from, _ := slices.BinarySearch(unmuted, run.start)
		to, _ := slices.BinarySearch(unmuted, run.end)
		counters = append(counters, unmuted[from:to]...)
		if _, known := v.golang.starts[run.id]; !known {
			v.golang.starts[run.id] = run.start
			for i := range goHeaderWords {
				v.mute(run.start-1-i, true)
			}
		}
	}
	v.golang.readPackages(memory, v.bias)
	return counters
}

// A goTable is what processes have shown of a Go program's functions. The file
// does not say which counters are whose: the runtime numbers packages as it starts.
type goTable struct {
	list     uint64 // the address of the runtime's list of packages, or 0
	packages []goPackage
	starts   map[goFunctionID]int
}

type goPackage struct {
	id      uint32
	address uint64 // of its metadata, before relocation
	size    uint32
}

func newGoTable(f *image.File) *goTable {
	t := &goTable{starts: map[goFunctionID]int{}}
	symbols, _ := f.Symbols() // A stripped program is covered without names.
	for _, s := range symbols {
		if s.Name == "internal/coverage/rtcov.Meta" || s.Name == "runtime.covMeta" {
			t.list = s.Value
		}
	}
	return t
}

// readPackages copies the runtime's list if that has grown.
func (t *goTable) readPackages(memory io.ReaderAt, bias uint64) {
	const maxPackages = 1 << 16
	read := func(address uint64, value any) bool {
		return binary.Read(io.NewSectionReader(memory, int64(address), int64(binary.Size(value))), binary.LittleEndian, value) == nil
	}
	var list struct{ Address, Len uint64 }
	if t.list == 0 || !read(bias+t.list, &list) || list.Len <= uint64(len(t.packages)) || list.Len > maxPackages {
		return
	}
	entries := make([]struct { // rtcov.CovMetaBlob
		Address uint64
		Size    uint32
		_       [36]byte
		FixedID int64
		_       [8]byte
	}, list.Len)
	if !read(list.Address, entries) {
		return
	}
	t.packages = nil
	for i, e := range entries {
		id := uint32(i + 1)
		if e.FixedID != -1 {
			id = uint32(e.FixedID) // The runtime's own packages run before they are listed.
		}
		t.packages = append(t.packages, goPackage{id, e.Address - bias, e.Size})
	}
}

func goFunctions(f *image.File, m *module) (spans []span, err error) {
	if m.golang.list == 0 {
		return nil, fmt.Errorf("%s is stripped, so its counters have no names: rebuild it without -ldflags=-s", f.Path)
	}
	for _, pkg := range m.golang.packages {
		functions, ok := decodeGoPackage(readAddress(f, pkg.address, uint64(pkg.size)))
		if !ok {
			return nil, fmt.Errorf("%s comes from a Go release whose coverage metadata is unknown", f.Path)
		}
		for i, fn := range functions {
			start, hit := m.golang.starts[goFunctionID{pkg.id, uint32(i)}]
			fn.start, fn.unplaced = start, !hit
			spans = append(spans, fn)
		}
	}
	return spans, nil
}

// decodeGoPackage reads a header, an offset for each function, and a table of
// strings. A function begins with the number of its blocks and its name.
func decodeGoPackage(data []byte) (functions []span, ok bool) {
	const pathAt, countAt, headerBytes = 8, 40, 44
	if len(data) < headerBytes {
		return nil, false
	}
	word := func(at int) uint64 { return uint64(binary.LittleEndian.Uint32(data[at:])) }
	c := &cursor{data: data}
	offsets := c.at(headerBytes).bytes(4 * word(countAt))
	var names []string
	for n := c.number(); n > 0 && !c.failed; n-- {
		names = append(names, string(c.bytes(c.number())))
	}
	for ; len(offsets) > 0; offsets = offsets[4:] {
		blocks, name := c.at(uint64(binary.LittleEndian.Uint32(offsets))).number(), c.number()
		if max(name, word(pathAt)) >= uint64(len(names)) || blocks > uint64(len(data)) {
			return nil, false
		}
		functions = append(functions, span{name: names[word(pathAt)] + "." + names[name], count: int(blocks)})
	}
	return functions, !c.failed
}
