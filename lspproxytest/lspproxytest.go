// Package lspproxytest replays findings, cases and sessions from a Go test:
//
//	func TestFindings(t *testing.T) {
//		lspproxytest.Replay(t, "testdata/findings", "./bin/myserver", "serve")
//	}
package lspproxytest

import (
	"testing"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/triage"
)

// Replay runs each input at path in a fresh process of the server, and fails the
// test for each that crashes it, hangs it or trips an oracle. A path without
// inputs fails too, so that a folder that has moved does not pass in silence.
func Replay(tb testing.TB, path string, server ...string) {
	tb.Helper()
	ReplayWith(tb, path, executor.Options{Command: server})
}

// ReplayWith is [Replay] with options, such as a longer hang timeout.
func ReplayWith(tb testing.TB, path string, opts executor.Options) {
	tb.Helper()
	replayed, err := triage.ReplayAll(tb.Context(), []string{path}, opts)
	switch {
	case err != nil:
		tb.Errorf("cannot replay: %v", err)
	case len(replayed) == 0:
		tb.Errorf("%s holds no session, case or finding", path)
	}
	for _, r := range replayed {
		if r.Outcome != executor.OK {
			tb.Errorf("%s: %s: %s\n%s%s", r.Path, r.Outcome, r.Title, r.Detail, r.Stack)
		}
	}
}
