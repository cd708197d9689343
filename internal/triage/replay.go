package triage

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"path/filepath"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/outdir"
	"github.com/lspproxy/lspproxy/internal/servers"
	"github.com/lspproxy/lspproxy/internal/writeup"
	"github.com/lspproxy/lspproxy/seedgen"
	"github.com/lspproxy/lspproxy/testcase"
)

// flakyReplays show a failure that comes one time in three in 98 tries of 100.
const flakyReplays = 10

// A Status says what has become of a finding.
type Status string

// The statuses.
const (
	Fixed   Status = "fixed"
	Remains Status = "remains"
	Changed Status = "changed" // its case fails with another signature
)

// Replayed is what one input did in a fresh process. After the outcome ok, the
// strings that describe a failure are empty.
type Replayed struct {
	Path      string           `json:"path"`
	Outcome   executor.Outcome `json:"outcome"`
	Phase     writeup.Phase    `json:"phase"`
	Signature string           `json:"signature"`
	Title     string           `json:"title"`
	Stack     string           `json:"stack"`
	Detail    string           `json:"detail,omitempty"`
	// Status is set if the input is a finding.
	Status Status `json:"status,omitempty"`
	Known  bool   `json:"known,omitempty"`
}

// ReplayAll runs each session, case and finding at paths that is for the server.
// Without a command in opts, that is the one that they were recorded with.
func ReplayAll(ctx context.Context, paths []string, opts executor.Options) ([]Replayed, error) {
	inputs, err := seedgen.Whole(ctx, paths, opts.Log)
	if err != nil {
		return nil, err
	}
	replayed := []Replayed{}
	if len(inputs) == 0 {
		cmp.Or(opts.Log, slog.Default()).Warn("there is nothing to replay: the paths hold no session, case or finding")
		return replayed, nil
	}
	choice, err := servers.Choose(opts.Command, CasesOf(inputs))
	if err != nil {
		return nil, err
	}
	opts.Command = choice.Command
	lab := NewLab(opts)
	defer lab.Close()
	if _, err := lab.target(ctx, ""); err != nil {
		return nil, err // It is about the server, and not about an input.
	}
	for _, in := range inputs {
		for _, c := range in.Cases {
			if !choice.Suits(c) {
				continue
			}
			r, err := lab.replay(ctx, in.Path, c)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", in.Path, err)
			}
			replayed = append(replayed, r)
		}
	}
	return replayed, nil
}

// CasesOf returns the cases of all inputs.
func CasesOf(inputs []seedgen.Input) (cases []*testcase.Case) {
	for _, in := range inputs {
		cases = append(cases, in.Cases...)
	}
	return cases
}

// findingAt returns the finding whose folder or case is at path, or the zero value.
func findingAt(path string) (Finding, error) {
	if filepath.Base(path) == outdir.CaseFile {
		path = filepath.Dir(path)
	}
	if !outdir.IsFinding(path) {
		return Finding{}, nil
	}
	return ReadFinding(path)
}

func (l *Lab) replay(ctx context.Context, path string, c *testcase.Case) (Replayed, error) {
	was, err := findingAt(path)
	if err != nil {
		return Replayed{}, err
	}
	runs := 1
	if was.Flaky {
		runs = flakyReplays
	}
	e, err := l.failure(ctx, c, was, runs)
	r := Replayed{Path: path, Outcome: executor.OK}
	if err == nil && e.Result != nil {
		e, err = l.Measure(ctx, e, 1)
		r = Replayed{path, e.Result.Outcome, e.Phase, e.Result.Signature, e.Result.Title, e.Result.Stack, e.Result.Detail, "", false}
	}
	switch {
	case was.Signature == "":
	case r.Outcome == executor.OK:
		r.Status = Fixed
	case was.Has(r.Signature):
		r.Status = Remains
	default:
		r.Status = Changed
	}
	return r, err
}

// failure runs a case until it fails, with only the oracle of the finding that it
// was, if any. Of several failures it takes that finding's.
func (l *Lab) failure(ctx context.Context, c *testcase.Case, was Finding, runs int) (Evidence, error) {
	for run := 1; run <= runs; run++ {
		e, err := l.Run(ctx, c, was.Outcome)
		if err != nil {
			return Evidence{}, err
		}
		if e.Result = cmp.Or(Want{was.Outcome, was.Signature}.in(e.Result), Want{}.in(e.Result)); e.Result != nil {
			e.Failed, e.Runs = 1, run
			return e, nil
		}
	}
	return Evidence{}, nil
}
