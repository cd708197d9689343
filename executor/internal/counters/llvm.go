package counters

import (
	"bytes"
	"compress/zlib"
	"crypto/md5"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/lspproxy/lspproxy/executor/internal/image"
)

// sancovFunctions reads the table that has an address and flags for each counter.
func sancovFunctions(f *image.File, m *module) ([]span, error) {
	const functionEntry = 1
	table := relocated(f, f.Section("__sancov_pcs"))
	if len(table) != 2*m.counters() {
		return nil, fmt.Errorf("the counters of %s have no names: add -fsanitize-coverage=pc-table", f.Path)
	}
	functions, err := f.NamedFunctions()
	if err != nil {
		return nil, err
	}
	names := map[uint64]string{}
	for _, fn := range functions {
		names[fn.Start] = fn.Name
	}
	var entries []span
	for i := range m.counters() {
		if table[2*i+1]&functionEntry != 0 {
			entries = append(entries, span{name: names[table[2*i]], start: i})
		}
	}
	return named(f, m, entries)
}

// profileFunctions reads the record of each function. Its size varies between
// releases, but since LLVM 14 it begins with the hash of the name, another hash,
// and the distance from the record to the counters.
func profileFunctions(f *image.File, m *module) ([]span, error) {
	section, names := f.Section("__llvm_prf_data"), profileNames(f)
	var entries []span
	for i, words := 0, sectionWords(section); i+2 < len(words); i++ {
		name, ok := names[words[i]]
		if offset := section.Addr + uint64(8*i) + words[i+2] - m.address; ok && offset < uint64(m.size) {
			entries = append(entries, span{name: name, start: int(offset) / m.width})
		}
	}
	return named(f, m, entries)
}

// profileNames reads chunks of joined names, and keys each name by its hash.
func profileNames(f *image.File) map[uint64]string {
	names := map[uint64]string{}
	for c := (&cursor{data: sectionBytes(f.Section("__llvm_prf_names"))}); len(c.rest()) > 0 && !c.failed; {
		size := c.number()
		if size == 0 {
			continue // padding
		}
		var text []byte
		if packed := c.number(); packed == 0 {
			text = c.bytes(size)
		} else if r, err := zlib.NewReader(bytes.NewReader(c.bytes(packed))); err == nil {
			text, _ = io.ReadAll(io.LimitReader(r, int64(min(size, maxBytes)))) // A damaged name matches no record.
		}
		for name := range strings.SplitSeq(string(text), "\x01") {
			hash := md5.Sum([]byte(name))
			// A local function comes after its file.
			names[binary.LittleEndian.Uint64(hash[:])] = name[strings.LastIndexAny(name, ":;")+1:]
		}
	}
	return names
}

// named extends each function's entry up to the next, and drops those without a name.
func named(f *image.File, m *module, entries []span) ([]span, error) {
	slices.SortStableFunc(entries, func(a, b span) int { return a.start - b.start })
	end := m.counters()
	for i := range slices.Backward(entries) {
		e := &entries[i]
		e.name, e.count, end = demangle.Filter(e.name, demangle.LLVMStyle), end-e.start, e.start
	}
	if entries = slices.DeleteFunc(entries, func(e span) bool { return e.name == "" || e.count == 0 }); len(entries) == 0 {
		return nil, fmt.Errorf("the counters of %s have no names: build it with LLVM 14 or later, and do not strip it", f.Path)
	}
	return entries, nil
}

// relocated returns a section's words as they would be if the file were loaded
// at its own address. A library refers to its exported functions by symbol.
func relocated(f *image.File, section *elf.Section) []uint64 {
	words := sectionWords(section)
	if words == nil {
		return nil
	}
	symbols, _ := f.DynamicSymbols() // A static program has none.
	for r := sectionWords(f.Section(".rela.dyn")); len(r) >= 3; r = r[3:] {
		i, symbol, value := (r[0]-section.Addr)/8, int(elf.R_SYM64(r[1])), r[2]
		if symbol > 0 && symbol <= len(symbols) {
			value += symbols[symbol-1].Value
		}
		if i < uint64(len(words)) {
			words[i] = value
		}
	}
	return words
}

// sectionBytes returns nil for a section that is missing or unreadable.
func sectionBytes(s *elf.Section) []byte {
	if s == nil {
		return nil
	}
	data, _ := s.Data()
	return data
}

func sectionWords(s *elf.Section) (words []uint64) {
	for data := sectionBytes(s); len(data) >= 8; data = data[8:] {
		words = append(words, binary.LittleEndian.Uint64(data))
	}
	return words
}
