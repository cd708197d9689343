package triage

import (
	"os"
	"testing"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/testserver"
	"github.com/lspproxy/lspproxy/testcase"
)

func TestMain(m *testing.M) {
	testserver.ServeIfAsked()
	os.Exit(m.Run())
}

func TestOnASlowServerTooACertainFailureDoesNotEndFlaky(t *testing.T) {
	target, err := executor.Open(t.Context(), executor.Options{Command: testserver.Command(), CacheDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer target.Close()
	opening := func(text string) *testcase.Case {
		return &testcase.Case{Files: []testcase.File{{Path: "a.txt", Text: text}}, Steps: []testcase.Step{{Op: testcase.OpOpen, Path: "a.txt"}}}
	}
	failed, err := target.Replay(t.Context(), opening("LOADCRASH"))
	if err != nil {
		t.Fatal(err)
	}
	slow := &trial{best: Minimized{Result: failed}, plan: plan{patience: 1, cost: 2 * cheapRun}}
	for text, holds := range map[string]bool{"LOADCRASH": true, "FLAKY": false} {
		if got, err := slow.verify(t.Context(), target, opening(text), true); err != nil || (got != nil) != holds {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
}
