package fuzzcore

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/casename"
	"github.com/lspproxy/lspproxy/internal/outdir"
	"github.com/lspproxy/lspproxy/testcase"
)

// resumed returns the saved status, or nil for a new campaign.
func (c *campaign) resumed() *Status {
	if c.earlier.Corpus == 0 {
		return nil
	}
	return &c.earlier
}

// resume restores what this build of the server has reached, and queues the
// inputs and saved cases that it has not run.
func (c *campaign) resume(inputs []*testcase.Case, saved []string) error {
	coverage := c.target.Coverage()
	c.status.Coverage.Mode, c.status.Coverage.Build = coverage.Mode(), coverage.Build()
	records, err := c.store.OpenLog(coverage.Mode() + " " + coverage.Build())
	if err != nil {
		return fmt.Errorf("cannot record coverage: %w", err)
	}
	ran := map[string]bool{}
	for _, r := range records {
		coverage.Mark(r.Features)
		if c.credit(r); r.Seed {
			c.status.Coverage.Seeds += len(r.Features)
		}
		_, exists := slices.BinarySearch(saved, r.Hash)
		if exists && !ran[r.Hash] {
			c.enter(r)
		}
		ran[r.Hash] = !r.Kept || exists
	}
	// The inputs come first, because their saved copies have no marks and no editor.
	names := casename.Namer{}
	for _, in := range inputs {
		c.queue(in, names.Name(in), ran)
	}
	for _, hash := range saved {
		c.queue(nil, hash, ran)
	}
	if c.opts.takesIn() {
		c.intake = newIntake(ran, c.seeds)
	} else if len(c.seeds)+c.schedule.Len() == 0 && c.engine.Language != nil {
		c.seeds = make([]seed, generatedSeeds)
		c.log.Info("starting from generated programs in " + c.engine.Language.Name)
	}
	return nil
}

// recheckFindings asks another build of the server which findings it still has.
func (c *campaign) recheckFindings(ctx context.Context) error {
	if c.status.Coverage.Build == c.earlier.Coverage.Build {
		return nil
	}
	for i, f := range c.findings.List() {
		if i == 0 {
			c.log.Info("the server has changed, so its findings are run again")
		}
		input, err := testcase.Load(filepath.Join(f.Path, outdir.CaseFile))
		if err != nil {
			continue // The user may have damaged it, and the worker that minimises warns.
		}
		e, err := c.lab.Recheck(ctx, input, f)
		switch e.Minimized = f.Minimized; {
		case err != nil:
		case e.Result.Outcome != executor.OK:
			err = c.findings.Replace(f.Signature, e)
		case f.Confirmed:
			c.findings.MarkFixed(f.Signature)
			delete(c.inherited, f.Path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *campaign) queue(in *testcase.Case, hash string, ran map[string]bool) {
	if !ran[hash] {
		ran[hash] = true
		c.seeds = append(c.seeds, seed{c: in, hash: hash})
	}
}
