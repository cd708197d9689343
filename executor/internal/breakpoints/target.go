package breakpoints

import (
	"cmp"
	"debug/elf"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/executor/internal/image"
	"github.com/lspproxy/lspproxy/executor/internal/modules"
)

// Target is what a command turns out to run, once its wrappers are gone.
type Target struct {
	Program   string
	Libraries []string // all that were loaded at the start
	Plugins   []string // those loaded after that, before it read its input
}

// Interpreted reports whether the program is an interpreter or a shell, whose
// blocks say little about the server that it runs.
func (t Target) Interpreted() bool {
	name := strings.TrimRight(filepath.Base(t.Program), "0123456789.-")
	return slices.Contains(strings.Fields(interpreters), name)
}

const interpreters = `sh bash dash ash ksh zsh fish busybox env node nodejs deno bun electron
	python pypy ruby perl php lua luajit java dotnet mono beam.smp julia R dart racket
	ld-linux-x86-64.so ld-musl-x86_64.so`

// generalLibraries are what servers are built on, and not made of. A name
// stands for itself and for all that go on with punctuation.
const generalLibraries = `ld libc libm libdl librt libutil libresolv libpthread libatomic libgcc libstdc++
	libunwind libgomp libomp libstd libasan libubsan libtsan liblsan libclang_rt libjemalloc libtcmalloc
	libmimalloc libtbb libz libzstd liblzma libbz2 libxml2 libffi libedit libtinfo libtinfow libncurses libncursesw
	libiconv libicuuc libicudata libicui18n libssl libcrypto libcurl libuv libprotobuf libgrpc libgpr libupb
	libabsl libre2 libcares libz3 libbfd libLLVM`

// covered returns, in a stable order, the files to cover from the start.
func (t Target) covered(filter modules.Filter) []string {
	files := append(t.ownLibraries(), t.Program)
	if !filter.Empty() {
		files = slices.Concat([]string{t.Program}, t.Libraries, filter.Paths())
		files = slices.DeleteFunc(files, func(path string) bool { return !filter.Selects(path) })
	}
	slices.SortFunc(files, func(a, b string) int {
		return cmp.Or(strings.Compare(filepath.Base(a), filepath.Base(b)), strings.Compare(a, b))
	})
	return slices.Compact(files)
}

// coveredWhenLate reports whether to cover a file that turns up in a process.
func coveredWhenLate(path string, filter modules.Filter) bool {
	// The vDSO and generated code have no file.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || !filepath.IsAbs(path) {
		return false
	}
	if !filter.Empty() {
		return filter.Selects(path)
	}
	return !isGeneral(filepath.Base(path)) && !inSystemFolder(path)
}

// ownLibraries returns the libraries that are part of the server: those that it
// links itself or that ship with it, unless general.
func (t Target) ownLibraries() []string {
	needed := dynamicStrings(t.Program, elf.DT_NEEDED)
	var own []string
	for _, path := range t.Libraries {
		names := append(dynamicStrings(path, elf.DT_SONAME), filepath.Base(path))
		direct := slices.ContainsFunc(names, func(name string) bool { return slices.Contains(needed, name) })
		if !isGeneral(filepath.Base(path)) && (direct || !inSystemFolder(path)) {
			own = append(own, path)
		}
	}
	return own
}

func isGeneral(name string) bool {
	return slices.ContainsFunc(strings.Fields(generalLibraries), func(general string) bool {
		rest, ok := strings.CutPrefix(name, general)
		return ok && strings.IndexAny(rest, ".-_+") == 0
	})
}

func inSystemFolder(path string) bool {
	// The C library loads its character sets from gconv.
	dir := strings.TrimSuffix(strings.TrimPrefix(filepath.Dir(path), "/usr"), "/gconv")
	return dir == "/lib" || dir == "/lib64" || dir == "/lib/x86_64-linux-gnu"
}

// dynamicStrings returns nothing for a file that cannot be read. Scanning it
// reports that.
func dynamicStrings(path string, tag elf.DynTag) []string {
	f, err := image.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	values, _ := f.DynString(tag)
	return values
}
