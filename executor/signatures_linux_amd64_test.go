package executor

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/internal/cserver"
	"github.com/lspproxy/lspproxy/internal/realtool"
)

// signing returns what a hover over a word leads to, once a replay and a runner
// have agreed on it.
func signing(t *testing.T, command []string, coverage string) func(word string, want Outcome) *Result {
	hasty := open(t, Options{Command: command, Coverage: coverage, HangTimeout: 500 * time.Millisecond})
	patient := open(t, Options{Command: command, Coverage: coverage})
	return func(word string, want Outcome) *Result {
		t.Helper()
		target := patient
		if want == Hang {
			target = hasty
		}
		runner := target.NewRunner()
		defer runner.Close()
		if want == Hang {
			mustRun(t, runner.Run, editing("")) // A process's first case gets several times as long.
		}
		fresh, covered := mustRun(t, target.Replay, editing(word, hover(0))), mustRun(t, runner.Run, editing(word, hover(0)))
		if fresh.Outcome != want || covered.Outcome != want || fresh.Signature != covered.Signature {
			t.Errorf("%s: want %s, got %s, %q in a replay and %s, %q in a runner", word, want, fresh.Outcome, fresh.Signature, covered.Outcome, covered.Signature)
		}
		return fresh
	}
}

func TestNativeFaultsAreSignedByTheirPlace(t *testing.T) {
	for name, form := range map[string]cserver.Form{"named": cserver.Plain, "stripped": cserver.Plain.With("-s -fomit-frame-pointer")} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sign, seen := signing(t, []string{form.Build(t)}, "breakpoints"), map[string]string{}
			for _, fault := range []struct {
				word    string
				outcome Outcome
				title   string
			}{
				{"@crash", Crash, "segmentation fault in crash"},
				{"@divide", Crash, "arithmetic fault in divide"},
				{"@abort", Crash, "abort in give_up"},
				{"@assert", Crash, "assertion failure in insist"},
				{"@recurse", Crash, "stack overflow in ascend"},
				{"@guarded", Crash, "stack overflow in tumble"},
				{"@spin", Hang, "hang in spin"},
				{"@churn", Hang, "hang in churn"},
				{"@lock", Hang, "hang in lock_twice"},
			} {
				got := sign(fault.word, fault.outcome)
				if what, _, _ := strings.Cut(fault.title, " in "); name == "stripped" {
					fault.title = what + " in cserver+0x"
				}
				if !strings.HasPrefix(got.Title, fault.title) || seen[got.Signature] != "" {
					t.Errorf("%s: got %q, want %q; the signature was also that of %q\n%s", fault.word, got.Title, fault.title, seen[got.Signature], got.Stack)
				}
				if strings.Contains(got.Stack, "directives.c:") != (name == "named") {
					t.Errorf("%s: source lines are wrongly there or missing in:\n%s", fault.word, got.Stack)
				}
				seen[got.Signature] = fault.word
			}
		})
	}
}

func TestScriptFaultsAreSignedByTheirPlace(t *testing.T) {
	for program, file := range map[string]string{"node": "server.cjs", "python3": "server.py"} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			script, _ := filepath.Abs(filepath.Join("testdata", "scripts", file))
			sign := signing(t, []string{realtool.Need(t, program), script}, "replies")
			for _, fault := range []struct {
				word      string
				outcome   Outcome
				signature string
			}{
				{"lookup", Crash, file + ":lookup"},
				{"descend", Crash, "stack overflow in " + file + ":ascend"},
				{"fold", Hang, "hang in " + file + ":fold"},
				{"rank", Hang, "hang in " + file + ":rank"},
			} {
				if got := sign(fault.word, fault.outcome); got.Signature != fault.signature {
					t.Errorf("%s: got %q, want %q\n%.2000s", fault.word, got.Signature, fault.signature, got.Stderr)
				}
			}
		})
	}
}
