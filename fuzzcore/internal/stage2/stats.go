package stage2

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/profile"
	"github.com/lspproxy/lspproxy/testcase"
)

// MethodStats counts what became of one method's requests.
type MethodStats struct {
	Method     string `json:"method"`
	Advertised bool   `json:"advertised"`
	Sent       int    `json:"sent"`
	// Useful counts successful replies that hold something.
	Useful  int `json:"useful"`
	Empty   int `json:"empty"`
	Errors  int `json:"errors"`
	Skipped int `json:"skipped"`
	// Seconds is the time spent waiting for its replies.
	Seconds float64 `json:"seconds"`
	// LastProblem is the latest error, or reason for skipping.
	LastProblem string `json:"lastProblem,omitempty"`
}

const (
	// avoidance is added to the tries of a pair that brought the server down, so
	// that any other pair wins against it.
	avoidance = 1 << 20
	// A method that answers at more signatures than this needs no help in aiming.
	maxFruitful = 2048
	// fairTrial is how many requests it takes to judge a method that never answers.
	fairTrial = 200
)

// Declare takes note of the methods that a server advertises.
func (d *Dispatcher) Declare(server *executor.ServerInfo) {
	capabilities := profile.Object(server.Capabilities)
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, m := range d.methods {
		value := profile.Section(capabilities, m.capability)
		declared := m.capability != "" && value != nil && value != false
		// Semantic tokens are registered under the name that their methods start with.
		registered := slices.ContainsFunc(server.Registered, func(name string) bool { return strings.HasPrefix(m.Name, name) })
		m.stats.Advertised = m.stats.Advertised || declared || registered
	}
}

// Learn takes the result of a case, whose requests were aimed at pairs.
func (d *Dispatcher) Learn(c *testcase.Case, pairs map[int]Pair, result *executor.Result) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, step := range c.Steps {
		if m := d.byName[step.Method]; m != nil && step.Op == testcase.OpNotify {
			m.stats.Sent++
		}
	}
	for _, reply := range result.Replies {
		if reply.Step >= 0 {
			if m := d.byName[c.Steps[reply.Step].Method]; m != nil {
				m.learn(reply, pairs[c.Steps[reply.Step].ID].signature)
			}
		}
	}
	if result.Outcome.Fatal() && result.Step >= 0 {
		if pair, ok := pairs[c.Steps[result.Step].ID]; ok {
			d.tried[pair] += avoidance
		}
	}
}

func (m *method) learn(reply executor.Reply, signature uint64) {
	// The server's own words say more than a reason for not asking it.
	if reply.Error != "" && (!reply.Skipped || m.stats.Errors == 0) {
		m.stats.LastProblem = fmt.Sprintf("%.120s", reply.Error)
	}
	if reply.Skipped {
		m.stats.Skipped++
		return
	}
	m.stats.Sent++
	m.stats.Seconds += reply.Elapsed.Seconds()
	switch {
	case reply.Error != "":
		m.stats.Errors++
	case isEmpty(reply.Result):
		m.stats.Empty++
	default:
		m.stats.Useful++
		if len(m.fruitful) < maxFruitful {
			m.fruitful[signature] = true
		}
	}
	m.unsupported = m.stats.Sent >= fairTrial && m.stats.Errors == m.stats.Sent
	// The mean of logarithms shrugs off the request that waits for a parse.
	m.logCost += (math.Log(float64(reply.Elapsed+1)) - m.logCost) / float64(min(m.stats.Sent, 50))
}

// isEmpty reports whether a result has nothing to show, such as {"items":[]}.
func isEmpty(result json.RawMessage) bool {
	const longestEmpty = 120
	if len(result) > longestEmpty {
		return false
	}
	if result = bytes.TrimSpace(result); len(result) == 0 || result[0] != '{' {
		return slices.Contains([]string{"", "null", "[]", `""`}, string(result))
	}
	for key, value := range profile.Object(result) {
		list, isList := value.([]any)
		if value != nil && (!isList || len(list) > 0) && !slices.Contains([]string{"resultId", "kind", "isIncomplete", "activeSignature", "activeParameter"}, key) {
			return false
		}
	}
	return true
}

// Stats returns the counts of each method that is advertised or was sent.
func (d *Dispatcher) Stats() []MethodStats {
	d.mu.Lock()
	defer d.mu.Unlock()
	var all []MethodStats
	for _, m := range d.methods {
		if m.stats.Advertised || m.stats.Sent > 0 {
			all = append(all, m.stats)
		}
	}
	return all
}

// Resume continues from saved counts.
func (d *Dispatcher) Resume(saved []MethodStats) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, stats := range saved {
		if m := d.byName[stats.Method]; m != nil {
			m.stats = stats
		}
	}
}
