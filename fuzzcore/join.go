package fuzzcore

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lspproxy/lspproxy/fuzzcore/internal/mutate"
	"github.com/lspproxy/lspproxy/fuzzcore/internal/team"
	"github.com/lspproxy/lspproxy/internal/hub"
	"github.com/lspproxy/lspproxy/testcase"
)

func (o *Options) takesIn() bool { return o.Hub != "" || o.Watch }

// checkIntake checks the options for inputs that arrive while a campaign runs.
func (o *Options) checkIntake(strategy mutate.Strategy) error {
	if i := slices.IndexFunc(o.Paths, hub.IsURL); i >= 0 {
		return fmt.Errorf("%s is not a path: to work on that hub, put --hub before it", hub.Name(o.Paths[i]))
	}
	switch {
	case !o.takesIn():
	case !strategy.UsesInputs():
		return fmt.Errorf("the strategy %s makes all its own inputs: leave out --hub and --watch, or choose another", strategy.Name)
	case o.Hub != "" && o.Watch:
		return errors.New("--watch with --hub would share editing as it is: run `lspproxy harvest --watch` beside this worker, and leave out --watch here")
	case o.Hub != "" && absolute(o.Hub) == absolute(o.Out):
		return errors.New("a campaign's folder cannot be its hub: name another with --out")
	}
	return nil
}

func absolute(path string) string {
	path, _ = filepath.Abs(path)
	return path
}

// join connects to the hub, if there is one. If nothing else says which server to
// run, it returns what the hub does.
func (c *campaign) join(ctx context.Context, inputs, corpus []*testcase.Case) (origins []*testcase.Case, err error) {
	if c.opts.Hub == "" {
		return nil, nil
	}
	if c.store.IsPrivate() {
		return nil, fmt.Errorf("%s was fuzzed from recordings that were not redacted, which --hub would share: name a new folder with --out", c.opts.Out)
	}
	hasInputs := len(inputs)+len(corpus) > 0 || c.opts.Language != ""
	if c.team, err = team.Connect(ctx, c.opts.Hub, c.opts.Out, hasInputs, c.log); err != nil {
		return nil, err
	}
	c.status.Hub = hub.Name(c.opts.Hub)
	if own := slices.Concat(c.status.Inputs, c.opts.Fragments); len(own) > 0 {
		c.log.Info(fmt.Sprintf("sharing code from %s on the hub %s: sessions are redacted first, and other files are not", strings.Join(own, ", "), c.status.Hub))
	}
	if c.opts.Seed != 0 {
		// Workers that run the same command must not make the same choices.
		id := fnv.New64a()
		id.Write([]byte(c.team.ID()))
		c.opts.Seed ^= id.Sum64()
	}
	if len(c.opts.Server.Command) > 0 || slices.ContainsFunc(slices.Concat(inputs, corpus), isRecorded) {
		return nil, nil
	}
	return c.awaitOrigins(ctx)
}

// awaitOrigins counts its wait towards the run's time.
func (c *campaign) awaitOrigins(ctx context.Context) ([]*testcase.Case, error) {
	limited, began := ctx, time.Now()
	if c.opts.Time > 0 {
		var cancel func()
		limited, cancel = context.WithTimeout(ctx, c.opts.Time)
		defer cancel()
		defer func() { c.opts.Time = max(c.opts.Time-time.Since(began), time.Second) }()
	}
	origins, err := c.team.Origins(limited)
	if limited.Err() != nil {
		return origins, ctx.Err()
	}
	return origins, err
}
