package cover

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/outdir"
	"github.com/lspproxy/lspproxy/testcase"
)

// A Point is the coverage that a campaign's corpus had at some moment.
type Point struct {
	Seconds  float64 `json:"seconds"`
	Coverage int     `json:"coverage"`
}

// readCampaign returns a campaign's corpus in the order in which it was found.
func readCampaign(opts *Options) (cases []*testcase.Case, found []outdir.Discovery, err error) {
	if len(opts.Paths) != 1 || opts.Out != "" {
		return nil, nil, errors.New("--over-time takes the folder of one campaign, and no --out")
	}
	if found, err = outdir.Discoveries(opts.Paths[0]); err != nil {
		return nil, nil, err
	}
	folder := testcase.NewFolder(filepath.Join(opts.Paths[0], "corpus"))
	for _, d := range found {
		c, err := folder.Load(d.Hash + ".json")
		if err != nil {
			return nil, nil, err
		}
		cases = append(cases, c)
	}
	return cases, found, nil
}

// runIdle counts what a server reaches when it only starts and stops.
func runIdle(ctx context.Context, target *executor.Target) (int, error) {
	idle := &testcase.Case{Steps: []testcase.Step{{Op: testcase.OpRequest, Method: "shutdown"}, {Op: testcase.OpNotify, Method: "exit"}}}
	_, err := run(ctx, target, []*testcase.Case{idle}, 0, nil)
	return target.Coverage().Total(), err
}

// trace fills in when each feature was found. Gains are those of the cases.
func (r *Result) trace(ctx context.Context, server executor.Options, found []outdir.Discovery, cases []*testcase.Case, gains []int) (err error) {
	var seeds []*testcase.Case
	total, late := 0, false
	for i, d := range found {
		if total += gains[i]; d.Seed {
			late = late || i > len(seeds)
			seeds, r.Seeds = append(seeds, cases[i]), r.Seeds+gains[i]
		}
		if gains[i] > 0 {
			r.Curve = append(r.Curve, Point{d.Seconds, total})
		}
	}
	if late { // Mutants that ran before a seed have taken some of its features.
		r.Seeds, err = alone(ctx, server, seeds)
	}
	return err
}

// alone counts what some cases reach beyond an idle server.
func alone(ctx context.Context, server executor.Options, cases []*testcase.Case) (int, error) {
	target, release, err := open(ctx, server)
	if err != nil {
		return 0, err
	}
	defer release()
	if _, err := runIdle(ctx, target); err != nil {
		return 0, err
	}
	p, err := run(ctx, target, cases, 0, nil)
	return len(slices.Concat(p.features...)), err
}
