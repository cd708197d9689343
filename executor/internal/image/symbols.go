package image

import (
	"cmp"
	"debug/elf"
	"slices"

	"github.com/ianlancetaylor/demangle"
)

// NamedFunctions lists, by address, the functions that have a name. Stripping
// leaves all of Go's, and those that other files export.
func (f *File) NamedFunctions() ([]Function, error) {
	if f.IsGo() {
		return f.GoFunctions()
	}
	// Either table may be missing.
	static, _ := f.Symbols()
	dynamic, _ := f.DynamicSymbols()
	var functions []Function
	for _, s := range slices.Concat(dynamic, static) {
		if elf.ST_TYPE(s.Info) == elf.STT_FUNC && s.Size > 0 && s.Section != elf.SHN_UNDEF {
			functions = append(functions, Function{Range{s.Value, s.Value + s.Size}, s.Name})
		}
	}
	slices.SortStableFunc(functions, func(a, b Function) int { return cmp.Compare(a.Start, b.Start) })
	functions = slices.CompactFunc(functions, func(a, b Function) bool { return a.Start == b.Start })
	for i := range functions {
		functions[i].Name = demangle.Filter(functions[i].Name, demangle.LLVMStyle)
	}
	return functions, nil
}

// Export returns the address of a dynamic symbol, or 0 if the file defines none
// of that name.
func (f *File) Export(name string) uint64 {
	symbols, _ := f.DynamicSymbols()
	for _, s := range symbols {
		if s.Name == name && s.Section != elf.SHN_UNDEF {
			return s.Value
		}
	}
	return 0
}
