// Package fuzzcore runs a fuzzing campaign against a language server:
//
//	status, err := fuzzcore.Run(ctx, fuzzcore.Options{
//		Paths:  []string{"sessions"},
//		Out:    "lspproxy-out",
//		Server: executor.Options{Command: []string{"gopls"}},
//		Time:   10 * time.Minute,
//	})
//
// A campaign lives in its folder. Whatever ends it, running it again resumes it.
package fuzzcore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/fuzzcore/internal/mutate"
)

const (
	// defaultFragmentRate is the paper's.
	defaultFragmentRate  = 0.2
	defaultMinimizeShare = 0.2
	// Each job runs several servers, so more than this cannot be meant.
	maxJobs = 1024
)

// Options describe a campaign. Only Out is required.
type Options struct {
	// Paths are sessions, cases, source files, or folders of any of them.
	Paths []string
	// Out is the campaign's folder.
	Out string
	// Server says how to run the server. An empty Command means the one that the
	// sessions were recorded with, an empty Coverage means "auto", and an empty
	// CacheDir means one in Out.
	Server executor.Options

	// Hub is a folder or NATS URLs. The campaign takes in the sessions that are shared
	// there, and exchanges its corpus and findings with the other workers. Sessions
	// among Paths are redacted first, and all other inputs are shared as they are.
	Hub string
	// Watch takes in what is added to Paths while the campaign runs.
	Watch bool

	// Time and Cases end this run of the campaign. Zero is no limit.
	Time  time.Duration
	Cases int
	// UntilCrash ends it once it has confirmed and minimised a new crash.
	UntilCrash bool
	// MinimizeShare is the most of its time that goes to minimising. Nil means 0.2.
	MinimizeShare *float64
	// Known lists the signatures of findings that are counted, and not minimised.
	Known []string
	// Jobs is the number of cases that run at once. Zero means one.
	Jobs int
	// Seed starts the random choices. Zero means a random one.
	Seed uint64

	// Strategy names the seeds and mutators to use. Empty means "full".
	Strategy string
	// Language is that of generated programs. Empty means that of the inputs, or
	// of the server.
	Language string
	// Fragments are more files or folders to take ingredients from.
	Fragments []string
	// FragmentRate is the chance that new code comes from a fragment and not from
	// the grammar. Nil means 0.2.
	FragmentRate *float64
	// Havoc, Operators and Splice are the probabilities of the grammar-free
	// mutators. They sum to 1. All zero means a third each.
	Havoc, Operators, Splice float64

	// Progress, if set, is called a few times a second, never concurrently.
	Progress func(Status)
}

// Run runs or resumes a campaign until a limit is reached or ctx ends, neither
// of which is an error. Warnings go to the server's Log.
func Run(ctx context.Context, opts Options) (Status, error) {
	config, err := opts.check()
	if err != nil {
		return Status{}, err
	}
	c, err := open(ctx, opts, config)
	if err != nil {
		return Status{}, err
	}
	defer c.close()
	return c.run(ctx)
}

// check applies the defaults, and returns the part that the engine needs.
func (o *Options) check() (config mutate.Config, err error) {
	o.Jobs = cmp.Or(o.Jobs, 1)
	o.Server.Coverage = cmp.Or(o.Server.Coverage, "auto")
	o.Server.Log = cmp.Or(o.Server.Log, slog.New(slog.DiscardHandler))
	config.FragmentRate = *cmp.Or(o.FragmentRate, new(defaultFragmentRate))
	o.MinimizeShare = cmp.Or(o.MinimizeShare, new(defaultMinimizeShare))
	switch {
	case o.Out == "":
		return config, errors.New("a campaign needs a folder: name one with --out")
	case o.Jobs < 0 || o.Jobs > maxJobs:
		return config, fmt.Errorf("the number of jobs is %d: it must be from 1 to %d", o.Jobs, maxJobs)
	case o.Time < 0 || o.Cases < 0:
		return config, errors.New("a limit on time or cases cannot be negative: use 0 for none")
	case !(*o.MinimizeShare >= 0 && *o.MinimizeShare <= 1):
		return config, fmt.Errorf("the share of time for minimising is %v: it must be from 0 to 1", *o.MinimizeShare)
	case !(config.FragmentRate >= 0 && config.FragmentRate <= 1):
		return config, fmt.Errorf("the fragment rate is %v: it must be from 0 to 1", config.FragmentRate)
	}
	if config.Strategy, err = mutate.StrategyNamed(o.Strategy); err != nil {
		return config, err
	}
	if err := o.checkIntake(config.Strategy); err != nil {
		return config, err
	}
	if config.Strategy.FreshProcess {
		o.Server.RestartEvery = cmp.Or(o.Server.RestartEvery, 1)
	}
	config.Strategy.FreshProcess = o.Server.RestartEvery == 1
	config.Mix, err = mutate.Mix{Havoc: o.Havoc, Operators: o.Operators, Splice: o.Splice}.Check()
	return config, err
}
