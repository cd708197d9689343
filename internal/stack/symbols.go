package stack

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"os"
	"regexp"
	"slices"
	"sort"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// A moduleID includes the inode so that a rebuilt server is read again.
type moduleID struct{ path, inode string }

// A module is the function symbols of one ELF file, sorted by address.
type module struct {
	start   uint64 // the address at which the file asks to be loaded
	symbols []symbol
	debug   *dwarf.Data           // or nil
	lines   map[uint64]sourceLine // looked up so far, under the reader's lock
}

type symbol struct {
	start, size uint64
	name        string
}

// A mapping is a range of addresses that holds part of a file.
type mapping struct {
	start, end uint64
	base       uint64 // where the file's first byte is
	id         moduleID
}

var mapsLine = regexp.MustCompile(`^([0-9a-f]+)-([0-9a-f]+) \S+ ([0-9a-f]+) \S+ (\d+) +(/.*)`)

func parseMaps(maps string) (all []mapping) {
	first := map[string]mapping{}
	for line := range strings.Lines(maps) {
		m := mapsLine.FindStringSubmatch(line)
		if m == nil {
			continue
		}
		path, start := m[5], hexadecimal(m[1])
		// Small files map their first page once for each segment in it.
		continues := len(all) > 0 && all[len(all)-1].id.path == path
		if hexadecimal(m[3]) == 0 && !continues {
			first[path] = mapping{base: start, id: moduleID{path, m[4]}}
		}
		// Code that was replaced for coverage has its file's path, but no inode.
		if head, ok := first[path]; ok {
			all = append(all, mapping{start, hexadecimal(m[2]), head.base, head.id})
		}
	}
	return all
}

// symbolize gives each frame its module, offset and function.
func (r *Reader) symbolize(frames []Frame, maps string) {
	mappings := parseMaps(maps)
	for i := range frames {
		f := &frames[i]
		at := sort.Search(len(mappings), func(i int) bool { return mappings[i].end > f.address })
		if at == len(mappings) || mappings[at].start > f.address {
			continue
		}
		m := r.module(mappings[at].id)
		f.module, f.Module = m, cmp.Or(f.Module, base(mappings[at].id.path))
		f.Offset = f.address - mappings[at].base + m.start
		// A return address lies past its call, and so past the end of a
		// function whose last call never returns.
		if name := m.function(f.Offset - uint64(min(i, 1))); name != "" && !f.skip {
			f.Function = name
		}
	}
}

func (r *Reader) module(id moduleID) *module {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.modules == nil {
		r.modules = map[moduleID]*module{}
	}
	if r.modules[id] == nil {
		r.modules[id] = loadModule(id.path)
	}
	return r.modules[id]
}

// loadModule returns a module without symbols if the file cannot be read:
// offsets alone still make a signature.
func loadModule(path string) *module {
	m := new(module)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return m
	}
	file, err := elf.Open(path)
	if err != nil {
		return m
	}
	defer file.Close()
	if i := slices.IndexFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_LOAD }); i >= 0 {
		m.start = file.Progs[i].Vaddr - file.Progs[i].Off
	}
	m.debug, m.lines = loadDebugInfo(file), map[uint64]sourceLine{}
	symbols, err := file.Symbols()
	if err != nil {
		symbols, _ = file.DynamicSymbols() // a static, stripped file has neither
	}
	for _, s := range symbols {
		if elf.ST_TYPE(s.Info) == elf.STT_FUNC && s.Size > 0 && s.Section != elf.SHN_UNDEF {
			m.symbols = append(m.symbols, symbol{s.Value, s.Size, s.Name})
		}
	}
	slices.SortStableFunc(m.symbols, func(a, b symbol) int { return cmp.Compare(a.start, b.start) })
	return m
}

// function returns the name of the function that holds offset, or "". In a
// stripped file the nearest symbol is mostly some other function's.
func (m *module) function(offset uint64) string {
	i := sort.Search(len(m.symbols), func(i int) bool { return m.symbols[i].start > offset }) - 1
	if i < 0 || offset-m.symbols[i].start >= m.symbols[i].size {
		return ""
	}
	return demangle.Filter(m.symbols[i].name, demangle.LLVMStyle)
}
