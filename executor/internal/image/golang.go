package image

import (
	"debug/elf"
	"debug/gosym"
	"encoding/binary"
	"fmt"
)

// Range is the addresses from Start up to End.
type Range struct{ Start, End uint64 }

// Function is a stretch of code. An unwind table gives no names.
type Function struct {
	Range
	Name string
}

// Places, in words, of fields in the Go runtime's moduledata. The counters
// exist since Go 1.20, and the others have not moved since Go 1.16.
const (
	moduleMinPC    = 20
	moduleText     = 22
	moduleBSS      = 30 // noptrbss, then its end
	moduleCounters = 32 // covctrs, then its end
	moduleWords    = 34
)

// IsGo reports whether the file was linked from Go.
func (f *File) IsGo() bool { return f.lineTable() != nil }

func (f *File) lineTable() *elf.Section {
	if s := f.Section(".gopclntab"); s != nil {
		return s
	}
	return f.Section(".data.rel.ro.gopclntab")
}

// GoCounters returns where a Go program keeps its coverage counters. The range
// is empty if there are none.
func (f *File) GoCounters() Range {
	m := f.goModule()
	if m == nil {
		return Range{}
	}
	r := Range{m[moduleCounters], m[moduleCounters+1]}
	if r.Start < m[moduleBSS] || r.End < r.Start || r.End > m[moduleBSS+1] {
		return Range{}
	}
	return r
}

// GoFunctions lists the functions in a Go program's line table.
func (f *File) GoFunctions() ([]Function, error) {
	m := f.goModule()
	if m == nil {
		return nil, fmt.Errorf("%s comes from a Go release whose layout is unknown", f.Path)
	}
	table, err := gosym.NewTable(nil, gosym.NewLineTable(f.sectionData(f.lineTable().Name), m[moduleText]))
	if err != nil {
		return nil, fmt.Errorf("reading the line table of %s: %w", f.Path, err)
	}
	functions := make([]Function, len(table.Funcs))
	for i, fn := range table.Funcs {
		functions[i] = Function{Range{fn.Entry, fn.End}, fn.Name}
	}
	return functions, nil
}

// goModule finds the runtime's description of the program, which stripping
// leaves in place. It opens with the address of the line table.
func (f *File) goModule() []uint64 {
	table, text := f.lineTable(), f.Section(".text")
	if table == nil || text == nil {
		return nil
	}
	inText := func(address uint64) bool { return address-text.Addr < text.Size }
	for _, name := range []string{".go.module", ".noptrdata"} {
		for m := f.relocatedWords(name); len(m) >= moduleWords; m = m[1:] {
			if m[0] == table.Addr && inText(m[moduleMinPC]) && inText(m[moduleText]) {
				return m
			}
		}
	}
	return nil
}

// relocatedWords returns a section as it would be if loaded at its own
// address. Position-independent files leave their pointers to the loader.
func (f *File) relocatedWords(name string) []uint64 {
	section := f.Section(name)
	if section == nil {
		return nil
	}
	data := words(f.sectionData(name))
	for _, s := range f.Sections {
		if s.Type != elf.SHT_RELA || s.Flags&elf.SHF_ALLOC == 0 { //nolint:misspell // The name is ELF's.
			continue
		}
		for r := words(f.sectionData(s.Name)); len(r) >= 3; r = r[3:] {
			address, symbol, addend := r[0], elf.R_SYM64(r[1]), r[2]
			if i := (address - section.Addr) / 8; symbol == 0 && i < uint64(len(data)) {
				data[i] = addend
			}
		}
	}
	return data
}

func words(data []byte) []uint64 {
	w := make([]uint64, len(data)/8)
	for i := range w {
		w[i] = binary.LittleEndian.Uint64(data[8*i:])
	}
	return w
}
