package coverage

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/executor/internal/image"
	"github.com/lspproxy/lspproxy/executor/internal/launch"
	"github.com/lspproxy/lspproxy/internal/realtool"
)

func TestSources(t *testing.T) {
	const stripped = "-ldflags=-s -w"
	wrap := func(t *testing.T, program string) string {
		return script(t, `here=$(dirname "$0"); exec env A=1 '`+program+`' "$@"`)
	}
	for _, test := range []struct {
		name, mode string
		build      func(*testing.T) string
	}{
		{"C", "breakpoints", func(t *testing.T) string { return buildC(t, "-O2", "-fcf-protection") }},
		{"C at a fixed address", "breakpoints", func(t *testing.T) string { return buildC(t, "-no-pie", "-Wl,--build-id=none") }},
		{"C in a wrapper", "breakpoints", func(t *testing.T) string { return wrap(t, buildC(t)) }},
		{"C as a child", "breakpoints", func(t *testing.T) string { return script(t, `ls >/dev/null; '`+buildC(t)+`'; ls`) }},
		{"C in a pipeline", "breakpoints", func(t *testing.T) string { return script(t, `tee /dev/null | '`+buildC(t)+`' | cat`) }},
		{"C beneath a native parent", "breakpoints", func(t *testing.T) string { return script(t, `exec timeout 600 '`+buildC(t)+`'`) }},
		{"C beneath Node", "breakpoints", func(t *testing.T) string {
			return script(t, `exec `+realtool.Need(t, "node")+` -e 'child_process.spawn(process.argv[1], {stdio: "inherit"})' '`+buildC(t)+`'`)
		}},
		{"C without the shared code", "breakpoints", func(t *testing.T) string { return withoutSharedCode(t, buildC(t)) }},
		{"Rust stripped", "breakpoints", func(t *testing.T) string { return buildRust(t, "-Cstrip=symbols") }},
		{"Go", "breakpoints", func(t *testing.T) string { return buildGo(t) }},
		{"Go stripped PIE", "breakpoints", func(t *testing.T) string { return buildGo(t, stripped, "-buildmode=pie") }},
		{"Node", "v8", nodeServer},
		{"Go cover", "counters", func(t *testing.T) string { return buildGo(t, "-cover", "-covermode=count") }},
		{"Go cover stripped PIE", "counters", func(t *testing.T) string { return buildGo(t, "-cover", stripped, "-buildmode=pie") }},
		{"Go cover in a wrapper", "counters", func(t *testing.T) string { return wrap(t, buildGo(t, "-cover", stripped)) }},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			checkSource(t, test.mode, test.build(t))
		})
	}
}

// checkSource holds a source to the contract of the interface.
func checkSource(t *testing.T, mode, program string) {
	source := open(t, "auto", mode, program)
	first, second := start(t, source, program), start(t, source, program)
	warm := append(first.cover("a"), second.cover("a")...)
	beta := first.cover("b")
	if len(warm) == 0 || len(beta) == 0 || source.Total() != len(warm)+len(beta) {
		t.Fatalf("%d features, then %d, and a total of %d", len(warm), len(beta), source.Total())
	}
	if again := append(first.cover("b"), second.cover("b")...); len(again) != 0 {
		t.Errorf("reported again: %x", again)
	}

	source.Forget(append(beta, ^Feature(0)))
	if early := append(first.cover("a"), second.cover("a")...); len(early) != 0 {
		t.Errorf("reported without being hit after Forget: %x", early)
	}
	if again := second.cover("b"); !slices.Equal(again, beta) || source.Total() != len(warm)+len(beta) {
		t.Errorf("after Forget: %x and a total of %d, want %x", again, source.Total(), beta)
	}
	first.Kill()
	if late := first.Collect(); len(late) != 0 {
		t.Errorf("reported after the end: %x", late)
	}

	resumed := open(t, mode, mode, program)
	resumed.Mark(warm)
	if resumed.Build() != source.Build() || resumed.Total() != len(warm) {
		t.Errorf("resumed as build %s with %d, want %s with %d", resumed.Build(), resumed.Total(), source.Build(), len(warm))
	}
	if got := start(t, resumed, program).cover("b"); !slices.Equal(got, beta) {
		t.Errorf("after Mark: %x, want %x", got, beta)
	}
}

// withoutSharedCode returns a wrapper that closes the descriptor of that code.
func withoutSharedCode(t *testing.T, program string) string {
	return script(t, `exec `+realtool.Need(t, "bash")+` -c 'exec "$0" 61<&-' '`+program+`'`)
}

func TestBreakpointsChangeNothingInC(t *testing.T) {
	t.Parallel()
	program := buildC(t, "-O1")
	plugin := buildPlugin(t)
	lines := []string{
		"r\na", "e\na", "page", "threads", "fork", "orphan", "system", "worker " + program, "int3", "kill", "int3", "library",
		"unload " + plugin, "hail " + plugin, "x", "dlopen " + plugin, "int3", "crash",
	}
	for name, wrap := range map[string]func(*testing.T, string) string{
		"direct":                  func(_ *testing.T, program string) string { return program },
		"without the shared code": withoutSharedCode,
	} {
		t.Run(name, func(t *testing.T) {
			command := wrap(t, program)
			plain := start(t, open(t, "none", "none", command), command)
			traced := start(t, open(t, "breakpoints", "breakpoints", command), command)
			for _, line := range lines {
				if got, want := traced.ask(line), plain.ask(line); got != want || got == "" {
					t.Errorf("%q: got %q, want %q", line, got, want)
				}
			}
			if got := traced.Exit(); got != plain.Exit() || got.Signal != "SIGSEGV" {
				t.Errorf("Exit() = %+v, want %+v", got, plain.Exit())
			}
			if len(traced.Collect()) == 0 {
				t.Error("the hits ended with the process")
			}
		})
	}
}

func TestBreakpointsChangeNothingInGo(t *testing.T) {
	t.Parallel()
	program := buildGo(t, "-ldflags=-s -w")
	source := open(t, "breakpoints", "breakpoints", program)
	for fatal, want := range map[string]string{"c": "main.chain(", "i": "SIGTRAP: trace trap"} {
		c := start(t, source, program)
		if got := c.ask("s"); got != "5" {
			t.Errorf("running a child: %q", got)
		}
		c.cover("xx")
		if noise := c.cover(strings.Repeat("x", 150)); len(noise) != 0 {
			t.Errorf("growing stacks and collecting garbage gave features: %x", noise)
		}
		c.ask(fatal)
		if stderr := c.stderr(); !strings.Contains(stderr, want) || c.Exit() != (launch.Exit{Code: 2}) {
			t.Errorf("want %q and status 2, got %+v:\n%s", want, c.Exit(), stderr)
		}
	}
}

func TestBreakpointsCoverOwnLibrariesAndHideInMaps(t *testing.T) {
	t.Parallel()
	program := buildC(t)
	c := start(t, open(t, "auto", "breakpoints", program), program)
	files := map[Feature]bool{}
	for _, f := range c.cover("library") {
		files[f>>32] = true
	}
	if len(files) != 2 {
		t.Errorf("features come from %d files, want the program and its library", len(files))
	}
	plain := start(t, none{}, program)
	plain.ask("a")
	code := func(c client) (lines []string) {
		for line := range strings.Lines(c.Maps()) {
			if m, _ := image.ParseMapping(line); m.Path == program {
				lines = append(lines, fmt.Sprint(m.End-m.Start, strings.Fields(line)[1:5]))
			}
		}
		return lines
	}
	if got, want := code(c), code(plain); len(got) == 0 || !slices.Equal(got, want) {
		t.Errorf("the program is mapped as %q, want %q", got, want)
	}
}

func TestConcurrentTracers(t *testing.T) {
	t.Parallel()
	program := buildC(t)
	source := open(t, "breakpoints", "breakpoints", program)
	found := make([][]Feature, 4)
	var wg sync.WaitGroup
	for worker := range found {
		wg.Go(func() {
			for range 8 {
				child := exec.Command("sh", "-c", "exit 3")
				_ = child.Start()
				start(t, source, program).Kill() // in the middle of being armed
				c := start(t, source, program)
				if got := c.ask("t") + " " + c.ask("f"); got != "67056 42" {
					t.Errorf("replies: %q", got)
				}
				c.Kill()
				found[worker] = append(found[worker], c.Collect()...)
				if err := child.Wait(); child.ProcessState.ExitCode() != 3 {
					t.Errorf("an unrelated child lost its status: %v", err)
				}
			}
		})
	}
	wg.Wait()
	all := slices.Sorted(slices.Values(slices.Concat(found...)))
	if count := len(all); count == 0 || len(slices.Compact(all)) != count {
		t.Errorf("want each feature once, got %x", found)
	}
}

func TestBreakpointsKeepJobControl(t *testing.T) {
	t.Parallel()
	program := buildC(t)
	c := start(t, open(t, "breakpoints", "breakpoints", program), program)
	c.ask("a")
	if err := errors.Join(syscall.Kill(c.PID(), syscall.SIGSTOP), syscall.Kill(c.PID(), syscall.SIGCONT)); err != nil {
		t.Fatal(err)
	}
	if got := c.ask("b"); got != "3" {
		t.Errorf("after a stop: %q", got)
	}
	c.Abort()
	if got := c.Exit().Signal; got != "SIGABRT" {
		t.Errorf("ended by %q", got)
	}
}

func TestRebuiltServerIsRefused(t *testing.T) {
	t.Parallel()
	program := buildC(t)
	source := open(t, "breakpoints", "breakpoints", program)
	if err := os.Rename(buildC(t, "-O2"), program); err != nil {
		t.Fatal(err)
	}
	if _, _, err := source.Start(launch.Spec{Command: []string{program}}); err == nil || !strings.Contains(err.Error(), "changed during") {
		t.Errorf("Start = %v", err)
	}
	if open(t, "breakpoints", "breakpoints", program).Build() == source.Build() {
		t.Error("two builds have one identity")
	}
}

func TestOpenErrors(t *testing.T) {
	t.Parallel()
	shell := script(t, "read line")
	for _, test := range []struct {
		mode, program, want string
	}{
		{"auto", "no-such-server", "not found"},
		{"breakpoints", shell, "breakpoints need native code"},
		{"counters", buildGo(t), "has no coverage counters: rebuild it with -cover"},
		{"counters", realtool.Need(t, "cat"), "is not a Go program"},
		{"v8", shell, "runs no script in Node"},
		{"edges", shell, "use one of auto, afl, counters, breakpoints, v8, replies, none"},
	} {
		_, err := Open(t.Context(), test.mode, []string{test.program}, Options{})
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("Open(%s, %s) = %v, want %q", test.mode, test.program, err, test.want)
		}
	}
	if source, err := Open(t.Context(), "auto", []string{shell}, Options{}); err != nil || source.Mode() != "replies" {
		t.Errorf("an interpreted server gets %v, %v, want replies", source, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Open(ctx, "auto", []string{shell}, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("Open after cancel = %v", err)
	}
}

// BenchmarkArming compares a short run of clangd with breakpoints, once its
// blocks have been seen, and without.
func BenchmarkArming(b *testing.B) {
	command := []string{realtool.Need(b, "clangd"), "--version"}
	armed, err := Open(b.Context(), "breakpoints", command, Options{})
	if err != nil {
		b.Fatal(err)
	}
	defer armed.Close()
	runTime := func(source Source) time.Duration {
		begin := time.Now()
		p, _, err := source.Start(launch.Spec{Command: command})
		if err != nil {
			b.Fatal(err)
		}
		defer p.Close()
		<-p.Done()
		return time.Since(begin)
	}
	runTime(armed)
	var with, without time.Duration
	for b.Loop() {
		with, without = with+runTime(armed), without+runTime(none{})
	}
	b.ReportMetric(float64(with)/float64(without), "x-none")
}
