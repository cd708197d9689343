// Package blocks finds the basic blocks of x86-64 programs.
//
// A breakpoint anywhere but on the first byte of an instruction corrupts the
// server, so whatever is in doubt is left out.
package blocks

import (
	"debug/elf"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"

	"github.com/lspproxy/lspproxy/executor/internal/image"
)

// Version changes whenever the same file would give other blocks, so that
// cached scans and saved features are not reused.
const Version = 2

// Scan returns the addresses of the file's blocks, in order.
func Scan(f *image.File) ([]uint32, error) {
	if f.Machine != elf.EM_X86_64 {
		return nil, fmt.Errorf("%s is not an x86-64 program", f.Path)
	}
	functions, noise, err := coveredFunctions(f)
	if err != nil {
		return nil, err
	}
	var found []uint32
	for _, segment := range f.Code() {
		if segment.Vaddr > math.MaxUint32 || segment.Vaddr+segment.Filesz > math.MaxUint32 {
			return nil, fmt.Errorf("%s has code beyond the first 4 GiB of its addresses", f.Path)
		}
		code := make([]byte, segment.Filesz)
		if _, err := segment.ReadAt(code, 0); err != nil {
			return nil, fmt.Errorf("reading %s: %w", f.Path, err)
		}
		found = append(found, scanSegment(code, segment.Vaddr, functions, noise)...)
	}
	slices.Sort(found)
	return slices.Compact(found), nil
}

// coveredFunctions also returns the functions whose callers' blocks are noise.
func coveredFunctions(f *image.File) (functions []image.Function, noise map[uint64]bool, err error) {
	if !f.IsGo() {
		functions, err = f.UnwindFunctions()
		return functions, nil, err
	}
	functions, err = f.GoFunctions()
	noise = map[uint64]bool{}
	for _, fn := range functions {
		if isGoHousekeeping(fn.Name) {
			noise[fn.Start] = true
		}
	}
	return slices.DeleteFunc(functions, func(fn image.Function) bool { return isGoRuntime(fn.Name) }), noise, err
}

func scanSegment(code []byte, base uint64, functions []image.Function, noise map[uint64]bool) []uint32 {
	parts := make([][]uint32, runtime.GOMAXPROCS(0))
	var wg sync.WaitGroup
	for part := range parts {
		wg.Go(func() {
			s := sweeper{noise: noise}
			for i := part; i < len(functions); i += len(parts) {
				if fn := functions[i]; base <= fn.Start && fn.Start < fn.End && fn.End-base <= uint64(len(code)) {
					parts[part] = s.appendBlocks(parts[part], code[fn.Start-base:fn.End-base], fn.Start)
				}
			}
		})
	}
	wg.Wait()
	return slices.Concat(parts...)
}
