package triage

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/servers"
	"github.com/lspproxy/lspproxy/seedgen"
	"github.com/lspproxy/lspproxy/testcase"
)

// Replayed is what one input did in a fresh process. After the outcome ok, the
// other strings are empty.
type Replayed struct {
	Path      string           `json:"path"`
	Outcome   executor.Outcome `json:"outcome"`
	Phase     Phase            `json:"phase"`
	Signature string           `json:"signature"`
	Title     string           `json:"title"`
	Stack     string           `json:"stack"`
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
	var cases []*testcase.Case
	for _, in := range inputs {
		cases = append(cases, in.Cases...)
	}
	choice, err := servers.Choose(opts.Command, cases)
	if err != nil {
		return nil, err
	}
	opts.Command = choice.Command
	target, err := executor.Open(ctx, opts)
	if err != nil {
		return nil, err
	}
	defer target.Close()
	for _, in := range inputs {
		for _, c := range in.Cases {
			if !choice.Suits(c) {
				continue
			}
			r, err := replayOne(ctx, target, c)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", in.Path, err)
			}
			r.Path = in.Path
			replayed = append(replayed, r)
		}
	}
	return replayed, nil
}

func replayOne(ctx context.Context, target *executor.Target, c *testcase.Case) (Replayed, error) {
	result, err := target.Replay(ctx, c)
	if err != nil {
		return Replayed{}, err
	}
	r := Replayed{Outcome: result.Outcome, Signature: result.Signature, Title: result.Title, Stack: result.Stack}
	if result.Outcome != executor.OK {
		r.Phase, err = PhaseOf(ctx, target.Replay, c, result)
	}
	return r, err
}
