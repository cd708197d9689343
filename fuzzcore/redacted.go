package fuzzcore

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/lspproxy/lspproxy/fuzzcore/internal/corpus"
	"github.com/lspproxy/lspproxy/internal/harvest"
	"github.com/lspproxy/lspproxy/internal/outdir"
	"github.com/lspproxy/lspproxy/internal/redact"
	"github.com/lspproxy/lspproxy/testcase"
)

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
