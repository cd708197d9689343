package executor

import (
	"strings"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/testcase"
)

func TestOutcomes(t *testing.T) {
	raw := func(s string) testcase.Step { return testcase.Step{Op: testcase.OpRaw, Bytes: []byte(s)} }
	exit := testcase.Step{Op: testcase.OpNotify, Method: "exit"}
	for _, tt := range []struct {
		name      string
		c         *testcase.Case
		opts      Options
		outcome   Outcome
		signature string
		step      int
	}{
		{name: "healthy", c: editing("fine", hover(0)), outcome: OK},
		{name: "panic in a request", c: editing("BOOM", about("test/echo", "a.txt"), hover(0)), outcome: Crash, signature: "hover", step: 2},
		{name: "panic with no request", c: editing("LOADCRASH"), outcome: Crash, signature: "load", step: -1},
		{name: "panic before a close", c: editing("LOADCRASH", testcase.Step{Op: testcase.OpClose, Path: "a.txt"}), outcome: Crash, signature: "load", step: -1},
		{name: "silent exit", c: editing("QUIT", hover(0)), outcome: Crash, signature: "exited with status 3 during textDocument/hover", step: 1},
		{name: "hang", c: editing("SPIN", hover(0)), opts: Options{HangTimeout: time.Second}, outcome: Hang, signature: "h", step: 1},
		{name: "memory", c: editing("HOG", hover(0)), opts: Options{MemoryLimit: 300 << 20}, outcome: Memory, signature: "memory", step: 1},
		{name: "asked to exit", c: editing("fine", request("shutdown", nil), exit), outcome: OK},
		{name: "left waiting for bytes", c: editing("fine", raw("Content-Length: 9999\r\n\r\n{")), outcome: OK},
		{name: "panic despite raw bytes", c: editing("LOADCRASH", raw("noise")), outcome: Crash, signature: "load", step: -1},
	} {
		t.Run(tt.name, func(t *testing.T) {
			got := mustRun(t, open(t, tt.opts).Replay, tt.c)
			if got.Outcome != tt.outcome || !strings.Contains(got.Signature, tt.signature) || got.Step != tt.step {
				t.Errorf("got %s, %q at step %d; want %s, %q at step %d", got.Outcome, got.Signature, got.Step, tt.outcome, tt.signature, tt.step)
			}
			if strings.HasPrefix(tt.name, "panic") && !strings.Contains(got.Stderr, "panic: cannot") {
				t.Errorf("the server's stderr was lost: %q", got.Stderr)
			}
		})
	}
}

func TestTheJournalRepeatsWhatLedToAFailure(t *testing.T) {
	runner := newRunner(t, Options{})
	dependent := request("test/echo", []any{testcase.Ref{Step: 1, Fallback: "none"}})
	var last *Result
	for _, content := range []string{"first", "ARM", "between", "FIRE"} {
		last = mustRun(t, runner.Run, editing(content, dependent))
	}
	journal := runner.Journal()
	if last.Outcome != Crash || journal.Len() != 4 {
		t.Fatalf("got %s after %d cases, want a crash after 4", last.Outcome, journal.Len())
	}
	for n, want := range []Outcome{1: OK, 2: OK, 3: Crash, 4: Crash} {
		if n > 0 {
			if got := mustRun(t, runner.target.Replay, journal.Last(n)).Outcome; got != want {
				t.Errorf("the last %d cases give %s, want %s", n, got, want)
			}
		}
	}
	if got := mustRun(t, runner.Run, editing("FIRE")).Outcome; got != OK {
		t.Errorf("after a crash the runner gave %s, want a fresh process", got)
	}
}
