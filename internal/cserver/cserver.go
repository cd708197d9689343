// Package cserver builds, for tests, the C language server in testdata/cserver.
//
// Its faults: brackets nested seven deep overflow the heap, a hover over a number
// of eleven digits overflows an int, and a hover over @crash, @race, @unset,
// @spin, @flood, @hoard, @divide, @assert, @abort, @churn, @lock, @recurse or @guarded does
// as the word says.
package cserver

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/internal/realtool"
)

// A Form is a way to build the server.
type Form struct {
	// Compiler is the name of the program, and Flags its arguments, split at spaces.
	Compiler, Flags string
	// Library puts the analysis in libanalysis.so, beside the program.
	Library bool
}

// Stdio servers.
var (
	Plain        = Form{Compiler: "cc"}
	Sancov       = Form{Compiler: "clang", Flags: "-fsanitize-coverage=inline-8bit-counters,pc-table"}
	FuzzerNoLink = Form{Compiler: "clang", Flags: "-fsanitize=fuzzer-no-link"}
	Profile      = Form{Compiler: "clang", Flags: "-fprofile-instr-generate"}
	AFL          = Form{Compiler: "afl-clang-fast"}
	AFLLTO       = Form{Compiler: "afl-clang-lto"}
	ASan         = Form{Compiler: "clang", Flags: "-fsanitize=address"}
	UBSan        = Form{Compiler: "clang", Flags: "-fsanitize=undefined"}
	TSan         = Form{Compiler: "clang", Flags: "-fsanitize=thread"}
	MSan         = Form{Compiler: "clang", Flags: "-fsanitize=memory"}
)

// Harnesses. AFL is one too, when it is run under its fork server.
var (
	Deferred   = AFL.With("-DDEFERRED")
	Persistent = AFL.With("-DPERSISTENT")
	// Driver is a libFuzzer target, which AFL++'s compiler links with its own driver.
	Driver = AFL.With("-DLIBFUZZER -fsanitize=fuzzer")
)

// With returns the form with more flags.
func (f Form) With(flags string) Form {
	f.Flags += " " + flags
	return f
}

// Shared returns the form with a shared library.
func (f Form) Shared() Form {
	f.Library = true
	return f
}

// Build returns the path of a new program named cserver.
func (f Form) Build(tb testing.TB) string {
	tb.Helper()
	if runtime.GOOS != "linux" {
		tb.Skip("instrumented builds are tested on Linux")
	}
	dir := tb.TempDir()
	compile := func(args ...string) {
		tb.Helper()
		Compile(tb, Dir(), f.Compiler, slices.Concat([]string{"-O0", "-g", "-pthread"}, strings.Fields(f.Flags), args)...)
	}
	analysis := []string{"analysis.c"}
	if f.Library {
		compile("-shared", "-fPIC", "-o", filepath.Join(dir, "libanalysis.so"), "analysis.c")
		analysis = []string{"-L" + dir, "-lanalysis", "-Wl,-rpath,$ORIGIN"}
	}
	program := filepath.Join(dir, "cserver")
	compile(append([]string{"-o", program, "main.c", "server.c", "json.c", "directives.c"}, analysis...)...)
	return program
}

// Compile runs a compiler in a folder. One that lacks a runtime library or a
// linker, which are packaged apart from it, counts as missing.
func Compile(tb testing.TB, dir, compiler string, args ...string) {
	tb.Helper()
	cmd := exec.Command(realtool.Need(tb, compiler), args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "AFL_QUIET=1", "AFL_DONT_OPTIMIZE=1")
	output, err := cmd.CombinedOutput()
	if err == nil {
		return
	}
	for _, part := range []string{"libclang_rt", "libasan", "-lasan", "invalid linker name", "profiler_builtins"} {
		if strings.Contains(string(output), part) {
			realtool.Missing(tb, compiler+" is incomplete: "+string(output))
		}
	}
	tb.Fatalf("%s: %v\n%s", cmd, err, output)
}

// Dir returns the folder of the server's source.
func Dir() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "testdata", "cserver")
}

// Seed returns the path of a source file that sets off no fault.
func Seed() string { return filepath.Join(Dir(), "seed.txt") }
