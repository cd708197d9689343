// Package cover measures what a set of inputs reaches in a server, and finds few
// of them that reach as much.
package cover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/casename"
	"github.com/lspproxy/lspproxy/internal/outdir"
	"github.com/lspproxy/lspproxy/internal/servers"
	"github.com/lspproxy/lspproxy/internal/triage"
	"github.com/lspproxy/lspproxy/seedgen"
	"github.com/lspproxy/lspproxy/testcase"
)

// Each pass of a reduction drops far fewer cases than the one before.
const maxPasses = 3

// Options say what to measure.
type Options struct {
	Paths  []string
	Server executor.Options
	// Functions asks for the list of functions.
	Functions bool
	// OverTime takes a campaign's corpus in the order in which it was found.
	OverTime bool
	// Out, if set, is an empty folder for the smallest corpus.
	Out string
	// Progress, if set, is told after each case how many of a pass have run.
	Progress func(pass, done, total int)
}

// Result is the coverage of the inputs.
type Result struct {
	Mode  string `json:"mode"`
	Total int    `json:"total"`
	Cases int    `json:"cases"`
	// Failed counts the cases that brought the server down.
	Failed    int                 `json:"failed"`
	Functions []executor.Function `json:"functions,omitempty"`
	// Kept counts the cases that were written.
	Kept int `json:"kept,omitempty"`
	// Over time, Idle is the part of Total that a server reaches by starting and
	// stopping. Seeds and Curve are beyond that.
	Idle  int     `json:"idle,omitempty"`
	Seeds int     `json:"seeds,omitempty"`
	Curve []Point `json:"curve,omitempty"`
}

// Measure runs each input once, and more often to find the smallest corpus.
func Measure(ctx context.Context, opts Options) (Result, error) {
	if entries, err := os.ReadDir(opts.Out); len(entries) > 0 || err != nil && !os.IsNotExist(err) {
		return Result{}, fmt.Errorf("%s is not an empty folder: name a new folder with --out", opts.Out)
	}
	cases, found, err := read(ctx, &opts)
	if err != nil {
		return Result{}, err
	}
	target, release, err := open(ctx, opts.Server)
	if err != nil {
		return Result{}, err
	}
	defer release()
	coverage := target.Coverage()
	if opts.Functions {
		if _, err := coverage.Functions(); err != nil {
			return Result{}, err // before the work is done
		}
	}
	r := Result{Mode: coverage.Mode(), Cases: len(cases)}
	if opts.OverTime {
		if r.Idle, err = runIdle(ctx, target); err != nil {
			return Result{}, err
		}
	}
	first, err := run(ctx, target, cases, 1, opts.Progress)
	if err != nil {
		return Result{}, err
	}
	r.Total, r.Failed = coverage.Total(), first.failed
	if err := r.trace(ctx, opts.Server, found, cases, first.gains); err != nil {
		return Result{}, err
	}
	if opts.Functions {
		if r.Functions, err = coverage.Functions(); err != nil {
			return Result{}, err
		}
	}
	if opts.Out != "" {
		r.Kept, err = reduce(ctx, target, first, opts)
	}
	return r, err
}

// open gives the server an empty build cache, because what one holds changes the
// code that runs, and so would make a measurement depend on those before it.
func open(ctx context.Context, opts executor.Options) (_ *executor.Target, release func(), err error) {
	opts.Coverage = cmp.Or(opts.Coverage, "auto")
	opts.NoOracles = []executor.Outcome{executor.Panic, executor.Protocol, executor.Desync}
	if opts.CacheDir, err = os.MkdirTemp("", "lspproxy-cover-"); err != nil {
		return nil, nil, fmt.Errorf("cannot make a scratch folder: %w: set TMPDIR to a writable one", err)
	}
	target, err := executor.Open(ctx, opts)
	if err != nil {
		return nil, nil, errors.Join(err, os.RemoveAll(opts.CacheDir))
	}
	return target, func() { target.Close(); os.RemoveAll(opts.CacheDir) }, nil
}

// read returns the cases in the order in which to run them.
func read(ctx context.Context, opts *Options) (cases []*testcase.Case, found []outdir.Discovery, err error) {
	if opts.OverTime {
		cases, found, err = readCampaign(opts)
	} else {
		var inputs []seedgen.Input
		inputs, err = seedgen.Seeds(ctx, opts.Paths, opts.Server.Log)
		cases = triage.CasesOf(inputs)
	}
	if err != nil {
		return nil, nil, err
	}
	if len(cases) == 0 {
		return nil, nil, errors.New("there is nothing to measure: the paths hold no session, case or source file")
	}
	choice, err := servers.Choose(opts.Server.Command, cases, opts.Server.Log)
	if opts.Server.Command = choice.Command; err != nil || opts.OverTime {
		return cases, found, err
	}
	cases = slices.DeleteFunc(cases, func(c *testcase.Case) bool { return !choice.Suits(c) })
	arrange(cases)
	return cases, nil, nil
}

// A pass is the cases that reached something first, and what each did.
type pass struct {
	cases    []*testcase.Case
	features [][]uint64
	failed   int
	// gains has a count for every case that ran.
	gains []int
}

func run(ctx context.Context, target *executor.Target, cases []*testcase.Case, number int, progress func(pass, done, total int)) (p pass, err error) {
	runner := target.NewRunner()
	defer runner.Close()
	for i, c := range cases {
		result, err := runPatiently(ctx, runner, c)
		if err != nil {
			return p, err
		}
		if result.Outcome.Fatal() {
			p.failed++
		}
		if p.gains = append(p.gains, len(result.Features)); len(result.Features) > 0 {
			p.cases, p.features = append(p.cases, c), append(p.features, result.Features)
		}
		if progress != nil {
			progress(number, i+1, len(cases))
		}
	}
	return p, nil
}

// runPatiently gives a case that seems to hang the longer limit of a new process.
func runPatiently(ctx context.Context, runner *executor.Runner, c *testcase.Case) (*executor.Result, error) {
	first, err := runner.Run(ctx, c)
	if err != nil || first.Outcome != executor.Hang || runner.Journal().Len() == 1 {
		return first, err
	}
	again, err := runner.Run(ctx, c)
	if err == nil {
		again.Features = append(again.Features, first.Features...)
	}
	return again, err
}

// reduce runs the cases in the opposite order, and drops those that then add
// nothing, until none goes. Sources tell only what is new, so that is the way to
// learn that a case is not needed.
func reduce(ctx context.Context, target *executor.Target, p pass, opts Options) (kept int, err error) {
	for number, before := 2, 0; number <= maxPasses && len(p.cases) != before; number++ {
		before = len(p.cases)
		target.Coverage().Forget(slices.Concat(p.features...))
		slices.Reverse(p.cases)
		if p, err = run(ctx, target, p.cases, number, opts.Progress); err != nil {
			return 0, err
		}
	}
	for _, c := range p.cases {
		if len(c.Origin.Command) == 0 {
			c.Origin.Command = opts.Server.Command
		}
	}
	if _, err := casename.Saver(opts.Out)(p.cases); err != nil {
		return 0, fmt.Errorf("cannot write the corpus: %w", err)
	}
	return len(p.cases), nil
}
