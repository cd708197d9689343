package triage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"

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
	Unseen  Status = "unseen"  // it was never confirmed, and has not come again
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
	// Server is the name and version of the server that ran it.
	Server string `json:"server"`
	// Status is set if the input is a finding.
	Status Status `json:"status,omitempty"`
	Known  bool   `json:"known,omitempty"`
}

// ReplayAll runs each session, case and finding at paths that is for the server.
// Without a command in opts, that is the one that they were recorded with. After
// an error it returns the results so far.
func ReplayAll(ctx context.Context, paths []string, opts executor.Options) ([]Replayed, error) {
	log := cmp.Or(opts.Log, slog.Default())
	inputs, err := seedgen.Whole(ctx, paths, opts.Log)
	if err != nil {
		return nil, err
	}
	replayed := []Replayed{}
	if len(inputs) == 0 && !slices.ContainsFunc(paths, outdir.Exists) {
		return nil, fmt.Errorf("there is no session, case or finding in %s", strings.Join(paths, ", "))
	}
	if len(inputs) == 0 {
		log.Warn("the campaign has no findings to replay")
		return replayed, nil
	}
	choice, err := servers.Choose(opts.Command, CasesOf(inputs), log)
	if err != nil {
		return nil, err
	}
	opts.Command = choice.Command
	labs := map[Limits]*Lab{{}: NewLab(opts)}
	defer func() {
		for _, lab := range labs {
			lab.Close()
		}
	}()
	if _, err := labs[Limits{}].target(ctx, ""); err != nil {
		return nil, err // It is about the server, and not about an input.
	}
	opts.Log = nil // It has said what it has to about the server.
	for _, in := range inputs {
		if !choice.Suits(in.Cases[0]) {
			log.Warn(fmt.Sprintf("skipped %s, which is in no language of %s", in.Path, servers.Name(opts.Command)))
			continue
		}
		was, err := findingAt(in.Path)
		if err != nil {
			log.Warn("replaying only the case of a finding: " + err.Error())
		}
		if labs[was.Limits] == nil {
			labs[was.Limits] = NewLab(was.Limits.under(opts))
		}
		r, err := labs[was.Limits].replay(ctx, in.Cases[0], was)
		if errors.Is(err, context.Canceled) {
			err = errors.New("interrupted")
		}
		if r.Path = in.Path; err != nil {
			return replayed, fmt.Errorf("%s: %w", in.Path, err)
		}
		replayed = append(replayed, r)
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

func (l *Lab) replay(ctx context.Context, c *testcase.Case, was Finding) (Replayed, error) {
	e, err := l.Recheck(ctx, c, was)
	if err != nil {
		return Replayed{}, err
	}
	r := Replayed{
		Outcome: e.Result.Outcome, Phase: e.Phase, Signature: e.Result.Signature, Title: e.Result.Title,
		Stack: e.Result.Stack, Detail: e.Result.Detail, Server: writeup.Version(e),
	}
	switch {
	case was.Signature == "":
	case r.Outcome == executor.OK && was.Confirmed:
		r.Status = Fixed
	case r.Outcome == executor.OK:
		r.Status = Unseen
	case was.Has(r.Signature), r.Outcome == was.Outcome && mayBe(e.Result, was.Signature):
		r.Status = Remains
	default:
		r.Status = Changed
	}
	return r, nil
}

func (f Finding) runsToShow() int {
	if f.Flaky || f.Signature != "" && !f.Confirmed {
		return flakyReplays
	}
	return 1
}

// Recheck runs a case as often as it takes to see the finding that it was, if any.
// The result may be OK.
func (l *Lab) Recheck(ctx context.Context, c *testcase.Case, was Finding) (Evidence, error) {
	e, err := l.failure(ctx, c, was, was.runsToShow())
	if err != nil || e.Result.Outcome == executor.OK {
		return e, err
	}
	return l.Measure(ctx, e, 1)
}

// failure runs a case until it fails, with only the oracle of the finding that it
// was, if any. Of several failures it takes that finding's.
func (l *Lab) failure(ctx context.Context, c *testcase.Case, was Finding, runs int) (e Evidence, err error) {
	for run := 1; run <= runs; run++ {
		if e, err = l.Run(ctx, c, was.Outcome); err != nil {
			return Evidence{}, err
		}
		if failed := cmp.Or(Want{was.Outcome, was.Signature}.in(e.Result), Want{}.in(e.Result)); failed != nil {
			e.Result, e.Failed, e.Runs = failed, 1, run
			break
		}
	}
	return e, nil
}
