package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/outdir"
	"github.com/lspproxy/lspproxy/internal/redact"
	"github.com/lspproxy/lspproxy/internal/triage"
	"github.com/lspproxy/lspproxy/internal/writeup"
	"github.com/lspproxy/lspproxy/testcase"
)

const (
	// There are few findings, so all servers' are in one log.
	findingsLog = "findings"
	// maxWait bounds how long another's finding can make a replay wait.
	maxWait = 10 * time.Minute
)

// A Finding is one version of a finding, as a worker shared it.
type Finding struct {
	// Server is the name of its program, which is the same for all builds.
	Server  string         `json:"server"`
	Summary triage.Finding `json:"summary"`
	// Proof is the object with its case, and what the server said.
	Proof Sum `json:"proof"`
}

// A proof has no script, and none of the messages that one is made from. Those would
// run outside any fence.
type proof struct {
	Case   json.RawMessage `json:"case"`
	Stack  string          `json:"stack,omitempty"`
	Stderr string          `json:"stderr,omitempty"`
}

// Improves reports whether a is better evidence of a fault than b.
func Improves(a, b triage.Finding) bool {
	rank := func(f triage.Finding) int {
		return slices.Index([]bool{f.Confirmed && f.Minimized, f.Confirmed, true}, true)
	}
	return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Bytes, b.Bytes), cmp.Compare(a.Steps, b.Steps)) < 0
}

// Same reports whether two findings have had a signature in common.
func Same(a, b triage.Finding) bool {
	return a.Has(b.Signature) || slices.ContainsFunc(b.Aliases, a.Has)
}

// Merge adds a version to a list that has the best of each fault, under all the
// signatures that it has had.
func Merge(best []Finding, f Finding) []Finding {
	signatures, count := f.Summary.Aliases, f.Summary.Count
	signatures = append(slices.Clone(signatures), f.Summary.Signature)
	added := f
	best = slices.DeleteFunc(best, func(old Finding) bool {
		if old.Server != added.Server || !Same(old.Summary, added.Summary) {
			return false
		}
		signatures, count = slices.Concat(signatures, old.Summary.Aliases, []string{old.Summary.Signature}), max(count, old.Summary.Count)
		if !Improves(f.Summary, old.Summary) {
			f = old
		}
		return true
	})
	slices.Sort(signatures)
	f.Summary.Aliases = slices.DeleteFunc(slices.Compact(signatures), func(s string) bool { return s == f.Summary.Signature })
	f.Summary.Count = count
	return append(best, f)
}

// PutFinding shares the finding in a folder.
func (h *Hub) PutFinding(ctx context.Context, server string, f triage.Finding) (shared Finding, err error) {
	read := func(name string) string {
		data, _ := os.ReadFile(filepath.Join(f.Path, name)) // Only a case is needed.
		return string(data)
	}
	p := proof{Stack: withoutHome(read(writeup.StackFile)), Stderr: withoutHome(read(writeup.StderrFile))}
	if p.Case, err = withOrigin([]byte(read(outdir.CaseFile)), server); err != nil {
		return shared, err
	}
	f.Path, f.Place, f.Detail = "", nil, withoutHome(f.Detail)
	// A server logs its arguments and its environment, which are the worker's own.
	redact.Texts(redact.Local(), &p.Stack, &p.Stderr, &f.Detail, &f.Title)
	shared = Finding{Server: server, Summary: f}
	if shared.Proof, err = h.putJSON(ctx, p); err != nil {
		return shared, err
	}
	return shared, h.announce(ctx, findingsLog, shared)
}

// withoutHome shortens the paths of toolchains and module caches in a stack.
func withoutHome(text string) string {
	if home, _ := os.UserHomeDir(); len(home) > 1 {
		return strings.ReplaceAll(text, filepath.Clean(home)+string(filepath.Separator), "~"+string(filepath.Separator))
	}
	return text
}

// ReadFindings visits every version that was shared after a cursor. With follow, it
// goes on until ctx ends.
func (h *Hub) ReadFindings(ctx context.Context, at Cursor, follow bool, visit func(Finding)) error {
	return items(ctx, h, findingsLog, at, follow, func(f Finding) error {
		s := &f.Summary
		if s.Signature == "" || f.Server == "" || !triage.IsFailure(s.Outcome) || !slices.Contains([]writeup.Phase{"", writeup.Load, writeup.Operation}, s.Phase) {
			return fmt.Errorf("%w: a finding has no server, signature or outcome", ErrDamaged)
		}
		s.Path, s.Place, s.Known, s.Fixed, s.Confirmed = "", nil, false, false, s.Phase != ""
		f.Server, s.Title, s.Server, s.Count = Plain(f.Server), Plain(s.Title), Plain(s.Server), bounded(s.Count)
		s.Limits.HangSeconds = max(0, min(s.Limits.HangSeconds, maxWait.Seconds()))
		s.Limits.MemoryBytes = max(0, min(s.Limits.MemoryBytes, executor.DefaultMemoryLimit))
		visit(f)
		return nil
	})
}

// Evidence returns a finding's valid case, and the failure that its worker saw.
func (h *Hub) Evidence(ctx context.Context, f Finding) (e triage.Evidence, err error) {
	var p proof
	if err := h.getJSON(ctx, f.Proof, &p); err != nil {
		return e, err
	}
	dir, err := os.MkdirTemp("", "lspproxy-finding-")
	if err != nil {
		return e, err
	}
	defer os.RemoveAll(dir)
	file := filepath.Join(dir, outdir.CaseFile)
	if err := os.WriteFile(file, p.Case, 0o600); err != nil {
		return e, err
	}
	if e.Case, err = testcase.Load(file); err != nil {
		return e, fmt.Errorf("%w: %s", ErrDamaged, strings.TrimPrefix(err.Error(), file+": "))
	}
	s := f.Summary
	e.Server.Command, e.Phase, e.Failed, e.Runs, e.Minimized = []string{f.Server}, s.Phase, s.Failed, s.Runs, s.Minimized
	e.Server.HangTimeout, e.Server.MemoryLimit = time.Duration(s.Limits.HangSeconds*float64(time.Second)), s.Limits.MemoryBytes
	e.Case.Origin = testcase.Origin{Command: e.Server.Command}
	e.Result = &executor.Result{Outcome: s.Outcome, Server: &executor.ServerInfo{Version: s.Server}, Failure: executor.Failure{
		Signature: s.Signature, Title: s.Title, Detail: s.Detail, Step: -1, Stack: writeup.Visible(p.Stack), Stderr: writeup.Visible(p.Stderr),
	}}
	return e, nil
}
