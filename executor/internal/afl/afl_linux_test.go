package afl

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/executor/internal/launch"
	"github.com/lspproxy/lspproxy/internal/cserver"
	"github.com/lspproxy/lspproxy/internal/realtool"
)

func open(t *testing.T, program string) *Source {
	t.Helper()
	source, err := Open(t.Context(), []string{program}, program, nil)
	if err != nil {
		t.Fatal(err)
	}
	return source
}

func started(t *testing.T, start func(launch.Spec) (*Harness, error), spec launch.Spec) *Harness {
	t.Helper()
	h, err := start(spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(h.Close)
	return h
}

func command(words ...string) launch.Spec { return launch.Spec{Command: words} }

func run(t *testing.T, h *Harness, input []byte, limit time.Duration) Run {
	t.Helper()
	result, err := h.Run(t.Context(), input, limit)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// hover checks that the harness answers for this word, and nothing else.
func hover(t *testing.T, h *Harness, word string) {
	t.Helper()
	r := run(t, h, cserver.Hover(word), time.Minute)
	if !bytes.HasPrefix(r.Stdout, []byte("Content-Length")) || bytes.Count(r.Stdout, []byte("Content-Length")) != 2 ||
		!bytes.Contains(r.Stdout, []byte(`word `+word+`"`)) || r.Exit != (launch.Exit{}) || r.Hung || r.Stderr != "" {
		t.Fatalf("a hover over %s gives %+v, hung %v, stdout %.300q and stderr %.300q", word, r.Exit, r.Hung, r.Stdout, r.Stderr)
	}
}

func TestHarnesses(t *testing.T) {
	looping := Build{Instrumented: true, Persistent: true, Deferred: true}
	for name, test := range map[string]struct {
		form   cserver.Form
		want   Build
		shared bool
	}{
		"fork server":    {cserver.AFL.Shared(), Build{Instrumented: true}, false},
		"deferred":       {cserver.Deferred, Build{Instrumented: true, Deferred: true}, false},
		"persistent":     {cserver.Persistent.With("-s"), looping, true},
		"persistent LTO": {cserver.AFLLTO.With("-DPERSISTENT"), looping, true},
		"driver":         {cserver.Driver, Build{Instrumented: true, Persistent: true, Deferred: true, Driver: true}, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			program := test.form.Build(t)
			if got := Inspect(program); got != test.want {
				t.Fatalf("Inspect = %+v, want %+v", got, test.want)
			}
			source := open(t, program)
			h := started(t, source.StartHarness, command(program))
			if h.server.sharedInput != test.shared {
				t.Errorf("shared input is %v", h.server.sharedInput)
			}
			checkCoverage(t, source, h)
			checkFailures(t, h)

			blind := started(t, StartHarness, command(program))
			for i := range 120 { // A persistent child is replaced after 100.
				hover(t, blind, fmt.Sprint("w", 120-i))
			}
			if features := blind.Collect(); features != nil {
				t.Errorf("got %v without coverage", features)
			}
		})
	}
}

func checkCoverage(t *testing.T, source *Source, h *Harness) {
	cover := func(word string) []uint64 {
		hover(t, h, word)
		return h.Collect()
	}
	first := append(cover("ab"), cover("ab")...)
	if again := cover("ab"); len(first) == 0 || len(again) != 0 {
		t.Fatalf("got %d features, and then %v again", len(first), again)
	}
	// A longer word takes the same edges more often.
	longer := cover(strings.Repeat("ab", 20))
	if !slices.ContainsFunc(longer, func(f uint64) bool {
		return slices.ContainsFunc(first, func(g uint64) bool { return f/buckets == g/buckets })
	}) {
		t.Errorf("no edge has a new bucket among %v", longer)
	}
	source.Forget(append(longer, ^uint64(0)))
	if early, again := cover("ab"), cover(strings.Repeat("ab", 20)); len(early) != 0 || !slices.Equal(again, longer) {
		t.Errorf("after Forget: %v and %v, want nothing and %v", early, again, longer)
	}
	if source.Total() != len(first)+len(longer) {
		t.Errorf("the total is %d, want %d", source.Total(), len(first)+len(longer))
	}
}

func checkFailures(t *testing.T, h *Harness) {
	r := run(t, h, cserver.Hover("@crash"), time.Minute)
	if r.Exit.Signal != "SIGSEGV" || !strings.Contains(r.Maps, "/cserver\n") || len(h.Collect()) == 0 {
		t.Errorf("a crash gives %+v, and the maps %q", r.Exit, r.Maps)
	}
	hover(t, h, "crashed")
	if r = run(t, h, cserver.Hover("@spin"), 50*time.Millisecond); !r.Hung || r.Exit.Signal != "SIGABRT" {
		t.Errorf("a hang gives %+v, hung %v", r.Exit, r.Hung)
	}
	hover(t, h, "hung")
	r = run(t, h, cserver.Hover("@flood"), time.Minute)
	if r.Hung || len(r.Stdout) != maxStdout || len(r.Stderr) < 2*stderrEnd || len(r.Stderr) > 2*stderrEnd+10 {
		t.Errorf("a flood gives %d and %d bytes, hung %v", len(r.Stdout), len(r.Stderr), r.Hung)
	}
	if _, err := h.Run(t.Context(), make([]byte, MaxInput+1), time.Minute); !errors.Is(err, ErrTooLarge) {
		t.Errorf("a huge input gives %v", err)
	}
	if r = run(t, h, nil, time.Minute); len(r.Stdout) != 0 || r.Exit != (launch.Exit{}) {
		t.Errorf("an empty input gives %+v and %.100q", r.Exit, r.Stdout)
	}
	hover(t, h, "flooded")
}

func TestAHarnessWithASan(t *testing.T) {
	t.Parallel()
	program := cserver.Driver.With("-fsanitize=address").Build(t)
	// The shell stays, so the fork server is not the first process.
	spec := command("sh", "-c", `"$0" -; exit`, program)
	spec.Env, spec.MemoryLimit = []string{"ASAN_OPTIONS=handle_abort=1:abort_on_error=1:symbolize=0:detect_leaks=0"}, 200<<20
	h := started(t, open(t, program).StartHarness, spec)
	if r := run(t, h, cserver.Hover("((((((("), time.Minute); !strings.Contains(r.Stderr, "heap-buffer-overflow") || !strings.Contains(r.Maps, program) {
		t.Errorf("an overflow gives %+v, %q and the maps %q", r.Exit, r.Stderr, r.Maps)
	}
	if r := run(t, h, cserver.Hover("@spin"), 200*time.Millisecond); !r.Hung || !strings.Contains(r.Stderr, "#0 0x") {
		t.Errorf("a hang gives %+v and %q", r.Exit, r.Stderr)
	}
	if r := run(t, h, cserver.Hover("@hoard"), time.Minute); !r.Exit.OutOfMemory {
		t.Errorf("hoarding gives %+v", r.Exit)
	}
	hover(t, h, "restarted")
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := h.Run(ctx, cserver.Hover("@spin"), time.Hour); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a cancelled run gives %v", err)
	}
	hover(t, h, "cancelled")
}

func TestTheNewHandshakeAndALargeMap(t *testing.T) {
	t.Parallel()
	program := filepath.Join(t.TempDir(), "mock")
	if output, err := exec.Command(realtool.Need(t, "cc"), "-o", program, "testdata/forkserver.c").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	h := started(t, open(t, program).StartHarness, command(program))
	for input, want := range map[string]uint64{"\x00": 2999999 * buckets, "\x09four": 2999990*buckets + 3} {
		r := run(t, h, []byte(input), time.Minute)
		if got := h.Collect(); string(r.Stdout) != input || !slices.Equal(got, []uint64{want}) {
			t.Errorf("%q gives %q and %v, want %d", input, r.Stdout, got, want)
		}
	}
}

func TestProgramsThatAreNoHarness(t *testing.T) {
	t.Parallel()
	self, _ := os.Executable()
	for _, program := range []string{self, realtool.Need(t, "cat"), "testdata/forkserver.c"} {
		if _, err := Open(t.Context(), []string{program}, program, nil); err == nil || !strings.Contains(err.Error(), "not an AFL++ build") {
			t.Errorf("Open(%s) = %v", program, err)
		}
	}
	libFuzzer := cserver.Form{Compiler: "clang", Flags: "-DLIBFUZZER -fsanitize=fuzzer"}.Build(t)
	for want, spec := range map[string]launch.Spec{
		"it ended first":        command("true"),
		"last words:\nno luck":  command("sh", "-c", "echo no luck >&2"),
		"linked with libFuzzer": command(libFuzzer),
	} {
		if _, err := StartHarness(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("StartHarness(%v) = %v, want %q", spec.Command, err, want)
		}
	}
}

func TestASegmentGoesWithItsLastUser(t *testing.T) {
	s, err := newSegment(4096)
	if err != nil {
		t.Fatal(err)
	}
	mode := func() string {
		table, _ := os.ReadFile("/proc/sysvipc/shm")
		for line := range strings.Lines(string(table)) {
			if fields := strings.Fields(line); fields[1] == fmt.Sprint(s.id) {
				return fields[2]
			}
		}
		return "gone"
	}
	// The leading 1 is the kernel's mark for removal, which a kill cannot undo.
	inUse := mode()
	if s.close(); inUse != "1600" || mode() != "gone" {
		t.Errorf("its mode is %s, and then %s", inUse, mode())
	}
}
