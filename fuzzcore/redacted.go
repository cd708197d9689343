package fuzzcore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/lspproxy/lspproxy/fuzzcore/internal/corpus"
	"github.com/lspproxy/lspproxy/internal/harvest"
	"github.com/lspproxy/lspproxy/internal/outdir"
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
	named := slices.Clone(c.opts.Fragments)
	for _, in := range inputs {
		named = append(named, in.Path)
	}
	if err = cmp.Or(err, refusePrivate(named)); err != nil {
		return nil, err
	}
	for i := 0; i < len(inputs) && err == nil; i++ {
		in := inputs[i]
		// One that has been removed since it was read cannot be told from a case.
		if _, gone := os.Stat(in.Path); gone != nil || recorder.IsSession(in.Path) {
			in.Cases, err = c.redactedEpisodes(ctx, in.Path)
		}
		cases = append(cases, in.Cases...)
	}
	return cases, err
}

// refusePrivate returns an error if a path lies in a campaign that may not join a hub.
func refusePrivate(paths []string) error {
	seen := map[string]bool{}
	for _, path := range paths {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			path = target
		}
		for dir := absolute(path); !seen[dir]; dir = filepath.Dir(dir) {
			if seen[dir] = true; !outdir.Exists(dir) {
				continue
			}
			if store, _, err := corpus.Open(dir); err == nil && store.IsPrivate() {
				return fmt.Errorf("%s was fuzzed from recordings that were not redacted, which --hub would share: name those sessions instead", dir)
			}
		}
	}
	return nil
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
