package executor

import (
	"encoding/json"
	"time"

	"github.com/lspproxy/lspproxy/testcase"
)

// An Outcome is how a case ended.
type Outcome string

// The outcomes.
const (
	OK     Outcome = "ok"
	Crash  Outcome = "crash"
	Hang   Outcome = "hang"
	Memory Outcome = "memory"
)

// A Result says what a server did with a case.
type Result struct {
	Outcome Outcome
	// Failure is set unless the outcome is OK.
	Failure
	// Replies has an entry for each of the case's requests that was reached.
	Replies []Reply
	// Features is the coverage that no earlier case reached.
	Features []uint64
	// CPU is the processor time that the server took, its start included.
	CPU time.Duration
	// Server is what the server said about itself.
	Server *ServerInfo

	observe func() []testcase.Observation
}

// A Failure describes a crash, a hang or a breach of the memory limit.
type Failure struct {
	// Signature is the failure's location, the same for all its occurrences.
	Signature string
	Title     string
	// Stack has a line for each frame, and StackHash tells stacks apart.
	Stack, StackHash string
	Stderr           string
	// Step is the index of the oldest unanswered request, or -1.
	Step int
}

// A Reply is the fate of one request.
type Reply struct {
	// Step is the request's index in the case.
	Step int
	// Result is nil if the request failed or was not answered.
	Result json.RawMessage
	// Error is the server's message, or with Skipped the reason.
	Error string
	// Skipped is set if the request was not sent.
	Skipped bool
	Elapsed time.Duration
}

// ServerInfo is what a server has declared. A new declaration makes a new value.
type ServerInfo struct {
	Name, Version string
	Capabilities  json.RawMessage
	// Registered lists the methods that were registered dynamically.
	Registered []string
}

// Observations returns the symbols, diagnostics and offered edits that the
// server reported for the text at the end of the case.
func (r *Result) Observations() []testcase.Observation {
	if r.observe == nil {
		return nil
	}
	return r.observe()
}
