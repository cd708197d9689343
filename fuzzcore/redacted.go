package fuzzcore

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/lspproxy/lspproxy/internal/harvest"
	"github.com/lspproxy/lspproxy/internal/redact"
	"github.com/lspproxy/lspproxy/recorder"
	"github.com/lspproxy/lspproxy/seedgen"
	"github.com/lspproxy/lspproxy/testcase"
)

// readInputs returns the cases at the campaign's paths. Whatever a worker starts from
// ends up in what it shares, so it never sees a session that is not redacted.
func (c *campaign) readInputs(ctx context.Context) (cases []*testcase.Case, err error) {
	paths := c.inputPaths()
	switch {
	case len(paths) == 0 && c.opts.Watch:
		return nil, errors.New("there is nothing to watch: name a folder of sessions")
	case len(paths) == 0 || c.opts.Hub == "":
		return readCases(ctx, paths, c.log)
	}
	inputs, err := seedgen.Seeds(ctx, paths, c.log)
	for i := 0; i < len(inputs) && err == nil; i++ {
		in := inputs[i]
		if recorder.IsSession(in.Path) {
			in.Cases, err = c.redactedEpisodes(ctx, in.Path)
		}
		cases = append(cases, in.Cases...)
	}
	return cases, err
}

func (c *campaign) redactedEpisodes(ctx context.Context, session string) ([]*testcase.Case, error) {
	copied, err := os.CreateTemp("", "lspproxy-redacted-*.jsonl")
	if err != nil {
		return nil, err
	}
	defer os.Remove(copied.Name())
	result, err := harvest.Run(ctx, harvest.Options{Paths: []string{session}, Redact: redact.Local(), DryRun: copied, Log: c.log})
	if err := errors.Join(err, copied.Close()); err != nil {
		return nil, fmt.Errorf("cannot redact %s: %w", session, err)
	}
	if result.Shared == 0 {
		return nil, nil
	}
	return readCases(ctx, []string{copied.Name()}, nil)
}
