package coverage

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/executor/internal/feature"
	"github.com/lspproxy/lspproxy/executor/internal/launch"
)

func TestBreakpointsChangeNothingInRust(t *testing.T) {
	t.Parallel()
	program := buildRust(t, "-O")
	source := open(t, "auto", "breakpoints", program)
	var stories []string
	for _, c := range []client{start(t, none{}, program), start(t, source, program)} {
		replies := []string{c.ask("threads"), c.ask("recover"), c.ask("shell"), c.ask("panic")}
		stories = append(stories, fmt.Sprint(replies, strings.Count(c.stderr(), "index out of bounds"), c.Exit().Code))
	}
	if want := "[18 9 5 ] 2 101"; stories[0] != want || stories[1] != want {
		t.Errorf("without and with breakpoints: %q, want %q", stories, want)
	}
	if !slices.ContainsFunc(listFunctions(t, source), func(f feature.Function) bool {
		return strings.HasPrefix(f.Name, "server::item") && f.Reached > 0
	}) {
		t.Error("server::item is not listed as reached")
	}
}

func TestBreakpointsNameFunctions(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		program    func(*testing.T) string
		line, want string
	}{
		"symbols":         {func(t *testing.T) string { return buildNamedC(t) }, "b", "beta"},
		"dynamic symbols": {func(t *testing.T) string { return buildC(t) }, "library", "from_library"},
		"stripped Go":     {func(t *testing.T) string { return buildGo(t, "-ldflags=-s -w") }, "b", "main.beta"},
	} {
		t.Run(name, func(t *testing.T) {
			program := test.program(t)
			source := open(t, "breakpoints", "breakpoints", program)
			c := start(t, source, program)
			c.cover("a")
			missed := slices.ContainsFunc(listFunctions(t, source), func(f feature.Function) bool {
				return f.Name == test.want && f.Blocks > 0 && f.Reached == 0
			})
			source.Forget(c.cover(test.line))
			if !missed || !reached(t, source, test.want) {
				t.Errorf("%s: missed before %t, reached after %t", test.want, missed, reached(t, source, test.want))
			}
		})
	}
}

func TestBreakpointsCoverChildren(t *testing.T) {
	t.Parallel()
	program := buildNamedC(t)
	source := open(t, "breakpoints", "breakpoints", program)
	c := start(t, source, program)
	for line, name := range map[string]string{"orphan": "only_in_child", "worker " + program: "only_in_worker", "threads": "worker"} {
		before := reached(t, source, name)
		if c.ask(line); before || !reached(t, source, name) {
			t.Errorf("%s: reached %t before, and %t after", name, before, reached(t, source, name))
		}
	}
	// Other programs are let go, so that they run at full speed and can be traced.
	traced := script(t, `grep -q 'TracerPid:.0$' /proc/$$/status; exit $((7 + $?))`)
	if got := c.ask("worker " + traced); got != "7" {
		t.Errorf("another program ended with %s, want 7", got)
	}
}

func TestBreakpointsCoverLateLibraries(t *testing.T) {
	t.Parallel()
	program, plugin := buildC(t), buildPlugin(t)
	for name, first := range map[string]string{"shared": "a", "after closing descriptors": "x"} {
		t.Run(name, func(t *testing.T) {
			source := open(t, "breakpoints", "breakpoints", program)
			c := start(t, source, program)
			c.cover(first)
			all := slices.Concat(c.cover("unload "+plugin), c.cover("dlopen "+plugin))
			if !reached(t, source, "in_constructor") || !reached(t, source, "in_plugin") {
				t.Fatalf("the library is not covered: %+v", listFunctions(t, source))
			}
			source.Forget(all)
			again := c.cover("dlopen " + plugin)
			if own := again[0] >> 32; !slices.ContainsFunc(again, func(f Feature) bool { return f>>32 != own }) {
				t.Errorf("Forget did not reach the loaded library: %x", again)
			}

			resumed := open(t, "breakpoints", "breakpoints", program)
			c = start(t, resumed, program)
			c.cover(first)
			resumed.Mark(all)
			total := resumed.Total()
			resumed.Forget(again)
			got := c.cover("dlopen " + plugin)
			if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(again))) || resumed.Total() != total || total != source.Total() {
				t.Errorf("resumed: %x of %d, then of %d, want %x of %d", got, total, resumed.Total(), again, source.Total())
			}
		})
	}
}

func TestBreakpointsLeaveOutLibrariesFromScratchFolders(t *testing.T) {
	t.Parallel()
	program, plugin := buildC(t), buildPlugin(t)
	source := open(t, "breakpoints", "breakpoints", program)
	c := startSpec(t, source, launch.Spec{Command: []string{program}, Writable: []string{filepath.Dir(plugin)}})
	if got := c.ask("dlopen " + plugin); got != "71" || reached(t, source, "in_plugin") {
		t.Errorf("the reply is %q, and the modules %q", got, reachedModules(t, source))
	}
}

func TestForgetReachesPagesThatTheServerWroteTo(t *testing.T) {
	t.Parallel()
	program := buildC(t)
	source := open(t, "breakpoints", "breakpoints", program)
	c := start(t, source, program)
	c.cover("page")
	beta := c.cover("b")
	source.Forget(beta)
	if again := c.cover("b"); len(beta) == 0 || !slices.Equal(again, beta) {
		t.Errorf("after Forget: %x, want %x", again, beta)
	}
}

func TestBreakpointsModules(t *testing.T) {
	t.Parallel()
	program, plugin, helper := buildNamedC(t), buildPlugin(t), filepath.Join(t.TempDir(), "helper")
	run(t, "cp", program, filepath.Dir(program)+"/libown.so", filepath.Dir(helper))
	if err := os.Rename(filepath.Dir(helper)+"/server", helper); err != nil {
		t.Fatal(err)
	}
	builds := map[string]bool{}
	for pattern, want := range map[string]string{"libo*": "libown.so", "server": "server", plugin: "plugin.so", helper: "helper"} {
		source, err := Open(t.Context(), "auto", []string{program}, Options{Modules: []string{pattern}})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(source.Close)
		c := start(t, source, program)
		replies := []string{c.ask("library"), c.ask("dlopen " + plugin), c.ask("worker " + helper)}
		if got := reachedModules(t, source); !slices.Equal(got, []string{want}) || !slices.Equal(replies, []string{"101", "71", "52"}) || builds[source.Build()] {
			t.Errorf("%s covers %q as build %s, with the replies %q", pattern, got, source.Build(), replies)
		}
		builds[source.Build()] = true
	}
	for _, test := range []struct{ mode, pattern, want string }{
		{"auto", "libother*", "libown.so, server"},
		{"breakpoints", "libother*", "matches none"},
		{"auto", "[", "syntax error in pattern"},
		{"auto", plugin + ".missing", "no such file"},
		{"auto", "testdata/plugin.c", "not a 64-bit ELF"},
		{"replies", "server", "cannot narrow"},
	} {
		_, err := Open(t.Context(), test.mode, []string{program}, Options{Modules: []string{test.pattern}})
		if err == nil || !strings.Contains(err.Error(), test.want) || !strings.Contains(err.Error(), "--cover-module") {
			t.Errorf("%s with %s: %v, want %q", test.mode, test.pattern, err, test.want)
		}
	}
}

func TestBreakpointsWarnOfAWrapperThatChangesItsMind(t *testing.T) {
	t.Parallel()
	wrapper := script(t, `exec "${SERVER:-`+buildC(t)+`}"`)
	var log bytes.Buffer
	source, err := Open(t.Context(), "breakpoints", []string{wrapper}, Options{Log: slog.New(slog.NewTextHandler(&log, nil))})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(source.Close)
	spec := launch.Spec{Command: []string{wrapper}}
	spec.Setenv("SERVER", "cat")
	if got := startSpec(t, source, spec).cover("a"); len(got) != 0 || !strings.Contains(log.String(), "gave no coverage") {
		t.Errorf("features %x, and the log: %s", got, &log)
	}
}
