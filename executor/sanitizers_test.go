package executor

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/internal/cserver"
	"github.com/lspproxy/lspproxy/internal/realtool"
	"github.com/lspproxy/lspproxy/internal/stack"
	"github.com/lspproxy/lspproxy/testcase"
)

func TestSanitizerReportsAreCrashes(t *testing.T) {
	exit := testcase.Step{Op: testcase.OpNotify, Method: "exit"}
	for name, test := range map[string]struct {
		form        cserver.Form
		text, title string
	}{
		"ASan":          {cserver.ASan, "(((((((", "heap-buffer-overflow in check_brackets"},
		"ASan by GCC":   {cserver.Plain.With("-fsanitize=address").Shared(), "(((((((", "heap-buffer-overflow in check_brackets"},
		"ASan with AFL": {cserver.AFL.With("-fsanitize=address"), "@crash", "crash in crash"},
		"UBSan":         {cserver.UBSan, "99999999999", "signed integer overflow in number_value"},
		"TSan":          {cserver.TSan, "@race", "data race in race"},
		"MSan":          {cserver.MSan, "@unset", "use-of-uninitialized-value in read_unset"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runner := newRunner(t, Options{Command: []string{test.form.Build(t)}, Coverage: "auto", MemoryLimit: 300 << 20})
			for _, run := range []func(context.Context, *testcase.Case) (*Result, error){runner.Run, runner.target.Replay} {
				// A traced server that exits is where LeakSanitizer would fail.
				if got := mustRun(t, run, editing("fine", hover(0), request("shutdown", nil), exit)); got.Outcome != OK {
					t.Errorf("a healthy case gives %s: %s", got.Outcome, got.Stderr)
				}
				if got := mustRun(t, run, editing(test.text, hover(0))); got.Outcome != Crash || got.Title != test.title {
					t.Errorf("got %s and %q, want %q:\n%s", got.Outcome, got.Title, test.title, got.Stderr)
				}
			}
		})
	}
}

func TestLimitsHoldUnderASan(t *testing.T) {
	t.Parallel()
	command := []string{cserver.ASan.Build(t)}
	limited := open(t, Options{Command: command, MemoryLimit: 100 << 20, HangTimeout: time.Minute})
	if got := mustRun(t, limited.Replay, editing("@hoard", hover(0))); got.Outcome != Memory {
		t.Errorf("hoarding gives %s", got.Outcome)
	}
	hasty := open(t, Options{Command: command, HangTimeout: time.Second})
	if got := mustRun(t, hasty.Replay, editing("@spin", hover(0))); got.Outcome != Hang || !strings.Contains(got.Stack, " spin ") {
		t.Errorf("spinning gives %s, and the stack %q", got.Outcome, got.Stack)
	}
}

func TestTheUsersSanitizerOptionsWin(t *testing.T) {
	realtool.Need(t, "llvm-symbolizer")
	command := []string{cserver.ASan.With("-fsanitize=undefined").Build(t)}
	t.Setenv("ASAN_OPTIONS", "symbolize=1:log_path=asan.log")
	t.Setenv("UBSAN_OPTIONS", "halt_on_error=0")
	target := open(t, Options{Command: command, HangTimeout: time.Minute})
	if got := mustRun(t, target.Replay, editing("99999999999", hover(0))); got.Outcome == Crash {
		t.Errorf("undefined behaviour that should be let pass gives %q", got.Title)
	}
	got := mustRun(t, target.Replay, editing("(((((((", hover(0)))
	if got.Signature != "check_brackets" || !strings.Contains(got.Stack, "analysis.c:") {
		t.Errorf("got %q, and want source lines in:\n%s", got.Signature, got.Stack)
	}
}

func TestSuppressionsKeepTheSymbolizer(t *testing.T) {
	for own, want := range map[string]bool{"TSAN_OPTIONS=suppressions=known.txt": false, "TSAN_OPTIONS=verbosity=1": true} {
		env := strings.Join(withSanitizerOptions([]string{own}), "\n")
		if strings.Contains(env, "symbolize=0") != want || strings.Count(env, "TSAN_OPTIONS=") != 1 {
			t.Errorf("%s gives:\n%s", own, env)
		}
	}
}

func TestAGoRaceEndsTheServer(t *testing.T) {
	t.Parallel()
	realtool.Need(t, "cc")
	program := filepath.Join(t.TempDir(), "race")
	build := exec.Command(realtool.Need(t, "go"), "build", "-race", "-buildvcs=false", "-o", program, "./testdata/race")
	build.Env = append(os.Environ(), "CGO_ENABLED=1")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	for _, args := range [][]string{nil, {"swapped"}} {
		cmd := exec.Command(program, args...)
		cmd.Env = withSanitizerOptions(nil)
		stderr, _ := cmd.CombinedOutput() // It is meant to fail.
		report, _ := new(stack.Reader).Parse(string(stderr), "")
		if report.Title != "data race in main.evict" || strings.Contains(string(stderr), "Found 1 data race") {
			t.Errorf("with %v: got %q from:\n%s", args, report.Title, stderr)
		}
	}
}
