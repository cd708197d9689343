package crashtest

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/testserver"
	"github.com/lspproxy/lspproxy/internal/triage"
	"github.com/lspproxy/lspproxy/testcase"
)

// session opens a text, types a few letters, hovers after each, and formats.
func session(content string) *testcase.Case {
	c := &testcase.Case{Files: []testcase.File{{Path: "a.txt", Text: content}, {Path: "b.txt", Text: "idle"}}}
	document := map[string]any{"uri": testcase.URI("a.txt")}
	c.Append(testcase.Step{Op: testcase.OpOpen, Path: "a.txt", Language: "text"})
	for i := range 5 {
		c.Append(testcase.Step{Op: testcase.OpEdit, Path: "a.txt", Edits: []testcase.Edit{{Start: i, End: i, Text: "x"}}},
			testcase.Step{Op: testcase.OpRequest, Method: "textDocument/hover", Params: map[string]any{"textDocument": document, "position": testcase.Place{Path: "a.txt"}}})
	}
	c.Append(testcase.Step{Op: testcase.OpRequest, Method: "textDocument/formatting", Params: map[string]any{
		"textDocument": document, "options": map[string]any{"tabSize": 2, "insertSpaces": true},
	}})
	return c
}

func outline(c *testcase.Case) string {
	s := ""
	for _, f := range c.Files {
		s += f.Text + ":"
	}
	for _, step := range c.Steps {
		s += fmt.Sprint(" ", step.Op, strings.TrimPrefix(step.Method, "textDocument"))
	}
	return s
}

func planted(t *testing.T) executor.Options {
	return executor.Options{Command: testserver.Command(), CacheDir: t.TempDir()}
}

func TestEveryKindOfFailureIsMinimised(t *testing.T) {
	for _, tt := range []struct {
		name, words string
		outcome     executor.Outcome
		want        string
	}{
		{"a crash", "BOOM", executor.Crash, "BOOM: open request/hover"},
		{"a crash that would get flaky without its edit", "FLAKY", executor.Crash, "FLAKY: open edit"},
		{"a silent exit", "QUIT", executor.Crash, "QUIT: open request/hover"},
		{"a crash that a used process would have sooner", "ARM FIRE", executor.Crash, "ARM FIRE: open edit"},
		{"the first of two failures", "RECOVER OVERLAP", executor.Panic, "RECOVER: open request/hover"},
		{"the second of two failures", "RECOVER OVERLAP", executor.Protocol, "OVERLAP: open request/formatting"},
		{"a desync", "DRIFT", executor.Desync, "DRIFT: open edit"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			if got := outline(minimized(t, planted(t), session(" one "+tt.words+" two"), tt.outcome)); got != tt.want {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

func TestAFlakyCrashIsMinimised(t *testing.T) {
	t.Parallel()
	c := session(" one FLAKY two").Fold(1)
	if got := outline(minimized(t, planted(t), c, executor.Crash)); got != "FLAKY: open" {
		t.Errorf("got %q", got)
	}
}

func TestAStoppedMinimisationGivesAFailingCaseAndGoesOn(t *testing.T) {
	t.Parallel()
	opts, c := planted(t), session(" one two BOOM three")
	m := triage.Minimized{Case: c, Result: failure(t, opts, c, executor.Crash)}
	for slice := time.Nanosecond; !m.Finished; slice = 2*slice + 20*time.Millisecond {
		ctx, cancel := context.WithTimeout(t.Context(), slice)
		var err error
		m, err = m.Resume(ctx, opts)
		if cancel(); err != nil || slice == time.Nanosecond && m.Finished {
			t.Fatalf("after %s: finished: %t, error: %v", slice, m.Finished, err)
		}
		failure(t, opts, m.Case, executor.Crash)
	}
	if got := outline(m.Case); got != "BOOM: open request/hover" {
		t.Errorf("got %q", got)
	}
}

func TestACaseThatNoLongerFailsIsLeftAlone(t *testing.T) {
	t.Parallel()
	opts, healthy := planted(t), session(" fine")
	m, err := triage.Minimize(t.Context(), opts, healthy, failure(t, opts, session(" BOOM"), executor.Crash))
	if err != nil || !m.Finished || m.Case != healthy {
		t.Errorf("got %q, finished: %t, error: %v", outline(m.Case), m.Finished, err)
	}
}
