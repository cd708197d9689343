package triage

import (
	"context"
	"errors"
	"fmt"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/servers"
	"github.com/lspproxy/lspproxy/seedgen"
	"github.com/lspproxy/lspproxy/testcase"
)

// Reproduce reads the one session, case or finding at path, and runs it until it
// fails. Without a command in opts, it sets the one that was recorded.
func Reproduce(ctx context.Context, path string, opts *executor.Options) (Minimized, error) {
	inputs, err := seedgen.Whole(ctx, []string{path}, opts.Log)
	if err != nil {
		return Minimized{}, err
	}
	var cases []*testcase.Case
	for _, in := range inputs {
		cases = append(cases, in.Cases...)
	}
	if len(cases) != 1 {
		return Minimized{}, fmt.Errorf("%s holds %d inputs: name one session, case or finding", path, len(cases))
	}
	choice, err := servers.Choose(opts.Command, cases)
	if err != nil {
		return Minimized{}, err
	}
	c := cases[0].Clone()
	if len(c.Origin.Command) == 0 || len(opts.Command) > 0 {
		c.Origin = choice.Origin // The result must find the server that it fails on.
	}
	opts.Command = choice.Command
	target, err := executor.Open(ctx, *opts)
	if err != nil {
		return Minimized{}, err
	}
	defer target.Close()
	const runs = 3 // enough for a failure that comes every other time
	for range runs {
		result, err := target.Replay(ctx, c)
		if errors.Is(err, context.Canceled) {
			err = errors.New("interrupted before it had failed, so nothing was written")
		}
		if err != nil {
			return Minimized{}, fmt.Errorf("%s: %w", path, err)
		}
		if result.Outcome != executor.OK {
			return Minimized{Case: c, Result: result}, nil
		}
	}
	return Minimized{}, fmt.Errorf("%s does not make %s fail in %d runs, so there is nothing to minimise: name the server that fails after --",
		path, servers.Name(choice.Command), runs)
}

// WithProgress returns m, whose Resume tells progress of each smaller case.
func (m Minimized) WithProgress(progress func(*testcase.Case)) Minimized {
	m.progress = progress
	return m
}
