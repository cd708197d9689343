package executor

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/lspproxy/lspproxy/executor/internal/conn"
	"github.com/lspproxy/lspproxy/internal/preset"
	"github.com/lspproxy/lspproxy/testcase"
)

// A StartError means that a server did not get through initialize.
type StartError struct {
	message string
	// crash is set if the server did not refuse, but died.
	crash *Result
}

func (e *StartError) Error() string { return e.message }

func (s *server) startError(cause error) error {
	if errors.Is(cause, context.Canceled) || errors.Is(cause, context.DeadlineExceeded) {
		return cause
	}
	e, reason, stderr := &StartError{}, cause.Error(), ""
	if errors.Is(cause, conn.ErrClosed) {
		outcome, failure := (&play{server: s}).died()
		exit := s.process.Exit()
		reason, stderr = "it "+describeExit(exit), failure.Stderr
		if outcome == Crash && (failure.Stack != "" || exit.Signal != "") {
			e.crash = &Result{Outcome: Crash, Failure: failure}
		}
	}
	e.message = fmt.Sprintf("%s did not start: %s. Check that the command speaks LSP on standard input and output",
		preset.ProgramName(s.target.opts.Command), reason)
	if lines := strings.Split(strings.TrimSpace(stderr+s.kill()), "\n"); lines[0] != "" {
		e.message += fmt.Sprintf(". Its last words:\n%.2000s", strings.Join(lines[max(0, len(lines)-8):], "\n"))
	}
	return e
}

// failedStart makes a result of a crash that a case's profile or files have
// caused. A server that does not start without them is badly set up.
func (t *Target) failedStart(ctx context.Context, err error) (*Result, error) {
	e, ok := errors.AsType[*StartError](err)
	if !ok || e.crash == nil {
		return nil, err
	}
	if !t.starts.Load() {
		plain, plainErr := t.start(ctx, &testcase.Case{Profile: testcase.Profile{Initialize: []byte(`{"capabilities":{}}`)}}, false)
		if plainErr != nil {
			return nil, err
		}
		plain.close()
	}
	return e.crash, nil
}
