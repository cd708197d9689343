package coverage

import (
	"bytes"
	"errors"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/executor/internal/feature"
	"github.com/lspproxy/lspproxy/internal/cserver"
	"github.com/lspproxy/lspproxy/internal/realtool"
)

const (
	sancov  = "-fsanitize-coverage=inline-8bit-counters,pc-table"
	profile = "-fprofile-instr-generate"
)

// instrument builds the line server and its library with a compiler that counts.
func instrument(t *testing.T, compiler string, flags ...string) string {
	t.Helper()
	dir := t.TempDir()
	compile := func(args ...string) {
		cserver.Compile(t, ".", compiler, slices.Concat([]string{"-O0"}, flags, args)...)
	}
	compile("-shared", "-fPIC", "-o", dir+"/libown.so", "testdata/library.c")
	compile("-pthread", "-o", dir+"/server", "testdata/server.c", "-L"+dir, "-lown", "-Wl,-rpath,$ORIGIN")
	return dir + "/server"
}

// functionsHit lists, for each function as MODULE:NAME, whether it has been hit.
func functionsHit(t *testing.T, source Source) map[string]bool {
	t.Helper()
	functions, err := source.(feature.Lister).Functions()
	if err != nil {
		t.Fatal(err)
	}
	hit := map[string]bool{}
	for _, f := range functions {
		if f.Blocks == 0 || f.Reached > f.Blocks {
			t.Errorf("a function is %+v", f)
		}
		hit[f.Module+":"+f.Name] = f.Reached > 0
	}
	return hit
}

func checkReached(t *testing.T, source Source, want map[string]bool) {
	t.Helper()
	all := functionsHit(t, source)
	got := maps.Clone(all)
	maps.DeleteFunc(got, func(name string, _ bool) bool { _, wanted := want[name]; return !wanted })
	if !maps.Equal(got, want) {
		t.Errorf("the functions are %v, want among them %v", all, want)
	}
}

func TestLLVMCounters(t *testing.T) {
	for name, flags := range map[string][]string{
		"8-bit":           {sancov},
		"8-bit with ASan": {"-fsanitize=fuzzer-no-link,address"},
		"8-bit by lld":    {sancov, "-fuse-ld=lld"},
		"8-bit, fixed":    {sancov, "-no-pie"},
		"profile":         {profile},
		"profile, strip":  {profile, "-s"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			program := instrument(t, "clang", flags...)
			wrapper := script(t, `cat | '`+program+`'`)
			checkSource(t, "counters", program)

			source := open(t, "auto", "counters", wrapper)
			c := start(t, source, wrapper)
			c.cover("a")
			checkReached(t, source, map[string]bool{"server:main": true, "server:alpha": true, "server:beta": false, "libown.so:from_library": false})
			c.cover("library")
			checkReached(t, source, map[string]bool{"server:beta": false, "libown.so:from_library": true})
		})
	}
}

func TestRustCounters(t *testing.T) {
	t.Parallel()
	program := filepath.Join(t.TempDir(), "server")
	cserver.Compile(t, ".", "rustc", "-Cinstrument-coverage", "--edition=2021", "-o", program, "testdata/server.rs")
	source := open(t, "auto", "counters", program)
	start(t, source, program).cover("a")
	checkReached(t, source, map[string]bool{"server:server::alpha": true, "server:server::beta": false})
}

func TestGoCountersNameTheirFunctions(t *testing.T) {
	t.Parallel()
	const pkg = "server:github.com/lspproxy/lspproxy/executor/internal/coverage/testdata/goserver."
	program := buildGo(t, "-cover", "-buildmode=pie")
	source := open(t, "auto", "counters", program)
	start(t, source, program).cover("a")
	checkReached(t, source, map[string]bool{pkg + "alpha": true, pkg + "main": true, pkg + "beta": false})
}

func TestCountersWithoutNames(t *testing.T) {
	t.Parallel()
	program := instrument(t, "clang", "-fsanitize-coverage=inline-8bit-counters")
	source := open(t, "auto", "counters", program)
	if len(start(t, source, program).cover("a")) == 0 {
		t.Error("there are no features")
	}
	if _, err := source.(feature.Lister).Functions(); err == nil || !strings.Contains(err.Error(), "add -fsanitize-coverage=pc-table") {
		t.Errorf("Functions = %v", err)
	}
}

func TestModulesNarrowCounters(t *testing.T) {
	t.Parallel()
	program := instrument(t, "clang", sancov)
	source, err := Open(t.Context(), "counters", []string{program}, Options{Modules: []string{"libown*"}})
	if err != nil {
		t.Fatal(err)
	}
	c := start(t, source, program)
	if outside, inside := c.cover("b"), c.cover("library"); len(outside) != 0 || len(inside) == 0 {
		t.Errorf("got %v from the program and %v from the library", outside, inside)
	}
	if source.Build() == open(t, "counters", "counters", program).Build() {
		t.Error("its features would pass for those of all the modules")
	}
	for pattern, want := range map[string]string{"other": "matches none", "libc.so*": "no coverage counters in "} {
		if _, err := Open(t.Context(), "counters", []string{program}, Options{Modules: []string{pattern}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", pattern, err, want)
		}
	}
}

func TestCountersOfALateLibrary(t *testing.T) {
	t.Parallel()
	program, plugin := instrument(t, "clang", sancov, "-rdynamic"), filepath.Join(t.TempDir(), "plugin.so")
	run(t, "clang", sancov, "-shared", "-fPIC", "-o", plugin, "testdata/plugin.c")
	source, err := Open(t.Context(), "counters", []string{program}, Options{Modules: []string{"server", plugin}})
	if err != nil {
		t.Fatal(err)
	}
	c := start(t, source, program)
	c.cover("a")
	checkReached(t, source, map[string]bool{"server:alpha": true, "plugin.so:in_plugin": false})
	c.cover("unload " + plugin)
	loaded := c.cover("dlopen " + plugin)
	checkReached(t, source, map[string]bool{"plugin.so:in_plugin": true})
	source.Forget(loaded)
	if early, again := c.cover("a"), c.cover("dlopen "+plugin); len(early) != 0 || len(again) == 0 {
		t.Errorf("after Forget: %v, and then %v of %v", early, again, loaded)
	}

	_, err = Open(t.Context(), "counters", []string{realtool.Need(t, "sort")}, Options{Modules: []string{program}})
	if err == nil || !strings.Contains(err.Error(), "a program of its own") {
		t.Errorf("naming another program gives %v", err)
	}
}

func TestAFLServers(t *testing.T) {
	for name, build := range map[string]func(*testing.T) string{
		"guards": func(t *testing.T) string { return instrument(t, "afl-clang-fast") },
		"LTO": func(t *testing.T) string {
			program := filepath.Join(t.TempDir(), "server")
			cserver.Compile(t, ".", "afl-clang-lto", "-O0", "-pthread", "-o", program, "testdata/server.c", "testdata/library.c")
			return program
		},
		"classic": func(t *testing.T) string { return instrument(t, "afl-clang-fast", "--afl-classic") },
		"a wrapper that finds its library": func(t *testing.T) string {
			program, elsewhere := instrument(t, "afl-clang-fast"), t.TempDir()
			if err := os.Rename(filepath.Dir(program)+"/libown.so", elsewhere+"/libown.so"); err != nil {
				t.Fatal(err)
			}
			return script(t, `LD_LIBRARY_PATH='`+elsewhere+`' '`+program+`'; exit`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			program := build(t)
			source := open(t, "auto", "afl", program)
			c := start(t, source, program)
			settle := func(line string) (features []Feature) {
				for range 4 {
					features = append(features, c.cover(line)...)
				}
				return features
			}
			for _, line := range []string{"a", "b", "library", "threads"} {
				if len(settle(line)) == 0 {
					t.Errorf("%q gives no features", line)
				}
			}
			for range 40 {
				c.ask("b")
			}
			if len(c.Collect()) == 0 {
				t.Error("a higher count is no feature")
			}
			c.ask("crash")
			if c.Exit(); len(c.Collect()) == 0 {
				t.Error("the hits ended with the process")
			}
		})
	}
}

func TestEmptyBuildsAreNamed(t *testing.T) {
	t.Parallel()
	linkedOnly := func(compiler string, flags ...string) string {
		dir := t.TempDir()
		run(t, realtool.Need(t, "clang"), "-c", "-o", dir+"/server.o", "testdata/server.c")
		run(t, "clang", "-c", "-o", dir+"/library.o", "testdata/library.c")
		cserver.Compile(t, ".", compiler, append(flags, "-o", dir+"/server", dir+"/server.o", dir+"/library.o")...)
		return dir + "/server"
	}
	for _, test := range []struct{ mode, program, fix string }{
		{"counters", buildGo(t, "-cover", "-coverpkg=example.com/none"), "go build -cover -coverpkg="},
		{"counters", linkedOnly("clang", profile), profile},
		{"afl", linkedOnly("afl-clang-fast"), "compile it with afl-clang-fast"},
	} {
		_, err := Open(t.Context(), test.mode, []string{test.program}, Options{})
		if !errors.Is(err, feature.ErrEmpty) || !strings.Contains(err.Error(), test.fix) {
			t.Errorf("Open(%s) = %v, want %q", test.mode, err, test.fix)
		}
		var log bytes.Buffer
		source, err := Open(t.Context(), "auto", []string{test.program}, Options{Log: slog.New(slog.NewTextHandler(&log, nil))})
		if err != nil {
			t.Fatal(err)
		}
		if source.Close(); source.Mode() != "breakpoints" || !strings.Contains(log.String(), test.fix) {
			t.Errorf("auto takes %s, and says %q", source.Mode(), &log)
		}
	}
}
