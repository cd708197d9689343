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
	Memory Outcome = "memory" // the server passed the memory limit

	Panic    Outcome = "panic"    // it recovered from a panic or an exception
	Protocol Outcome = "protocol" // it broke the protocol
	Desync   Outcome = "desync"   // after edits, it differs from a fresh server
)

// Fatal reports whether the outcome ends the server's process.
func (o Outcome) Fatal() bool { return o == Crash || o == Hang || o == Memory }

// oracles are the outcomes that can be turned off.
var oracles = []Outcome{Panic, Memory, Protocol, Desync}

// A Result says what a server did with a case.
type Result struct {
	Outcome Outcome
	// Failure is set unless the outcome is OK. See also [Result.Failures].
	Failure
	// Replies has an entry for each of the case's requests that was reached.
	Replies []Reply
	// Features is the coverage that no earlier case reached.
	Features []uint64
	// CPU is the processor time that the server took, its start included.
	CPU time.Duration
	// Server is what the server said about itself.
	Server *ServerInfo

	faults  []fault
	observe func() []testcase.Observation
}

// Failures returns a result for each distinct failure, of which a server that
// survives can have several in one case. The result's own comes first.
func (r *Result) Failures() []*Result {
	if r.Outcome.Fatal() {
		return []*Result{r}
	}
	var all []*Result
	for _, f := range r.faults {
		one := *r
		one.Outcome, one.Failure, one.faults = f.outcome, f.Failure, []fault{f}
		all = append(all, &one)
	}
	return all
}

// A Failure describes what went wrong.
type Failure struct {
	// Signature is the failure's location, the same for all its occurrences.
	Signature string
	Title     string
	// Detail explains an oracle's failure: a sentence, and after an empty line
	// what the server said.
	Detail string
	// Stack has a line for each frame, and StackHash tells stacks apart.
	Stack, StackHash string
	Stderr           string
	// Step is the index of the request at fault, or of the oldest unanswered one, or -1.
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
