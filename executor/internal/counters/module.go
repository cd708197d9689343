package counters

import (
	"debug/buildinfo"
	"debug/elf"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"unsafe"

	"github.com/lspproxy/lspproxy/executor/internal/feature"
	"github.com/lspproxy/lspproxy/executor/internal/image"
)

// maxBytes is several times what clangd needs with 64-bit counters. It bounds
// what a damaged file can make us allocate.
const maxBytes = 256 << 20

// A kind is one toolchain's way of counting.
type kind struct {
	section string // empty for Go, whose counters have none of their own
	width   int    // of a counter, in bytes
	// functions names the counters from what the file says.
	functions func(*image.File, *module) ([]span, error)
}

// kinds are in order of preference, for a file that has several.
var kinds = []kind{
	{"", 4, goFunctions},
	{"__sancov_cntrs", 1, sancovFunctions},
	{"__llvm_prf_cnts", 8, profileFunctions},
}

func (k kind) find(f *image.File) image.Range {
	if k.section == "" {
		return f.GoCounters()
	}
	if s := f.Section(k.section); s != nil {
		return image.Range{Start: s.Addr, End: s.Addr + s.Size}
	}
	return image.Range{}
}

// A module is a program or a library that has counters.
type module struct {
	image.Identity
	kind
	build   string
	program bool   // and no library
	address uint64 // of the counters, before relocation
	size    int
	// codeShift leads from an offset in the file's code to its address.
	codeShift uint64
	first     int // the feature of its first counter

	// muted has all the bits set of each counter that is no news.
	muted  block
	golang *goTable // nil unless the counters are Go's
}

// readModule returns nil for a file without counters.
func readModule(path string) (*module, error) {
	f, err := image.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	for _, k := range kinds {
		r, code := k.find(f), f.Code()
		size := r.End - r.Start
		if size < uint64(k.width) || len(code) == 0 {
			continue
		}
		if size > maxBytes {
			return nil, fmt.Errorf("%s has more than %d MiB of coverage counters: instrument less of it", path, maxBytes>>20)
		}
		m := &module{Identity: f.Identity, kind: k, address: r.Start, size: int(size) / k.width * k.width, codeShift: code[0].Vaddr - code[0].Off}
		m.muted, m.program = newBlock(m.size), f.Type == elf.ET_EXEC || f.Section(".interp") != nil
		if k.section == "" {
			m.golang = newGoTable(f)
		}
		m.build, err = f.BuildID()
		return m, err
	}
	return nil, nil
}

// whyNone tells a build that was never instrumented from one that came out empty.
func whyNone(f *image.File) error {
	const otherwise = "or use --coverage breakpoints"
	if f.IsGo() {
		if info, err := buildinfo.Read(f); err == nil && slices.Contains(info.Settings, debug.BuildSetting{Key: "-cover", Value: "true"}) {
			return fmt.Errorf("%s was built with -cover, but %w, as after go install -cover PACKAGE@VERSION: "+
				"rebuild it inside a module with go build -cover -coverpkg=PATTERNS, %s", f.Path, feature.ErrEmpty, otherwise)
		}
		return fmt.Errorf("%s has no coverage counters: rebuild it with -cover -coverpkg=..., %s", f.Path, otherwise)
	}
	if slices.ContainsFunc(f.Sections, func(s *elf.Section) bool {
		return strings.HasPrefix(s.Name, "__llvm_prf_") || s.Name == "__sancov_cntrs"
	}) {
		return fmt.Errorf("%s was linked for coverage, but %w: give -fprofile-instr-generate or "+
			"-fsanitize-coverage=inline-8bit-counters,pc-table when compiling too, %s", f.Path, feature.ErrEmpty, otherwise)
	}
	return fmt.Errorf("%s is not a Go program, and has no LLVM coverage counters: "+
		"rebuild it with clang -fsanitize-coverage=inline-8bit-counters,pc-table or rustc -Cinstrument-coverage, %s", f.Path, otherwise)
}

func (m *module) counters() int { return m.size / m.width }

func (m *module) mute(counter int, muted bool) {
	var fill byte
	if muted {
		fill = 0xff
	}
	bytes := m.muted.bytes()[counter*m.width:]
	for i := range m.width {
		bytes[i] = fill
	}
}

// A block is bytes in whole cache lines, which are compared a line at a time.
type block [][8]uint64

const lineBytes = 64

func newBlock(size int) block { return make(block, (size+lineBytes-1)/lineBytes) }

func (b block) bytes() []byte { return unsafe.Slice((*byte)(unsafe.Pointer(&b[0])), len(b)*lineBytes) }

// unmuted returns, in order, the counters in data that are hit and not muted.
// After most cases there are none, and this is all the work that is done.
func (m *module) unmuted(data block) (counters []int) {
	values, muted := data.bytes(), m.muted.bytes()
	for i := range data {
		d, u := &data[i], &m.muted[i]
		if d[0]&^u[0]|d[1]&^u[1]|d[2]&^u[2]|d[3]&^u[3]|d[4]&^u[4]|d[5]&^u[5]|d[6]&^u[6]|d[7]&^u[7] == 0 {
			continue
		}
		for at := i * lineBytes; at < (i+1)*lineBytes; at++ {
			if values[at]&^muted[at] != 0 {
				counters = append(counters, at/m.width)
			}
		}
	}
	return slices.Compact(counters)
}
