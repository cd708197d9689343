package fuzzcore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/fuzzcore/internal/corpus"
	"github.com/lspproxy/lspproxy/fuzzcore/internal/mutate"
	"github.com/lspproxy/lspproxy/internal/outdir"
	"github.com/lspproxy/lspproxy/internal/preset"
	"github.com/lspproxy/lspproxy/internal/servers"
	"github.com/lspproxy/lspproxy/internal/triage"
	"github.com/lspproxy/lspproxy/testcase"
)

// open reads the inputs and the folder, and gets the server ready. It writes
// nothing until it knows that there is something to run.
func open(ctx context.Context, opts Options, config mutate.Config) (_ *campaign, err error) {
	c := &campaign{opts: opts, log: opts.Server.Log, judged: map[string]*verdict{}, shrinking: map[string]*shrinking{}, noise: 1.0 / noiseMemory}
	defer func() {
		if err != nil {
			c.close()
		}
	}()
	if outdir.Exists(opts.Out) {
		if c.folder, err = outdir.Lock(opts.Out); err != nil {
			return nil, err
		}
		if err := c.folder.Read(&c.earlier); err != nil {
			return nil, err
		}
	}
	if len(opts.Server.Command) > 0 { // The inputs that it had would not suit another.
		if err := c.checkSame(opts.Server.Command, config.Strategy.Name); err != nil {
			return nil, err
		}
	}
	inputs, err := c.readInputs(ctx)
	if err != nil {
		return nil, err
	}
	if len(inputs) == 0 && len(opts.Paths) > 0 && !opts.Watch {
		return nil, fmt.Errorf("there are no seeds in %s: name sessions, cases or source files", strings.Join(opts.Paths, ", "))
	}
	if info, err := os.Stat(opts.Out); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("--out %s is a file: name a folder", opts.Out)
	}
	var saved []string
	if c.store, saved, err = corpus.Open(opts.Out); err != nil {
		return nil, err
	}
	sample := c.sample(saved)
	origins, err := c.join(ctx, inputs, sample)
	if err != nil {
		return nil, err
	}
	if inputs, err = c.chooseServer(inputs, slices.Concat(sample, origins)); err != nil {
		return nil, err
	}
	config.Preset = preset.For(c.status.Server)
	if err := c.newEngine(ctx, config, inputs, sample); err != nil {
		return nil, err
	}
	if len(inputs)+len(saved) == 0 && c.engine.Language == nil && !opts.takesIn() {
		return nil, errors.New("there are no seeds: name sessions or source files, or a language to generate with --language")
	}
	server := opts.Server
	server.Command, server.CacheDir = c.status.Server, cmp.Or(server.CacheDir, filepath.Join(opts.Out, "cache"))
	if c.target, err = executor.Open(ctx, server); err != nil {
		return nil, err
	}
	server.Harness = c.target.Harness()
	c.lab = triage.NewLab(quiet(server))
	if err := c.openFolder(); err != nil {
		return nil, err
	}
	if !config.Strategy.UsesInputs() {
		inputs = nil
	}
	if err := c.noteInputs(inputs); err != nil {
		return nil, err
	}
	if err := c.resume(inputs, saved); err != nil {
		return nil, err
	}
	return c, c.recheckFindings(ctx)
}

// quiet is for a second target on a server, whose warnings have been given.
func quiet(server executor.Options) executor.Options {
	server.Log = nil
	return server
}

// sample reads some of a corpus, whose entries are much alike.
func (c *campaign) sample(saved []string) (cases []*testcase.Case) {
	const enough = 200
	for _, hash := range saved[:min(len(saved), enough)] {
		if entry, err := c.store.Case(hash); err == nil { // The worker that meets a bad one warns.
			cases = append(cases, entry)
		}
	}
	return cases
}

// openFolder starts the folder, or checks that it holds this campaign.
func (c *campaign) openFolder() (err error) {
	if c.folder == nil {
		if c.folder, err = outdir.Lock(c.opts.Out); err != nil {
			return err
		}
	}
	c.status.Strategy = c.engine.Strategy.Name
	if err := c.checkSame(c.status.Server, c.status.Strategy); err != nil {
		return err
	}
	c.status.Cases, c.status.Curve, c.status.Stability = c.earlier.Cases, c.earlier.Curve, c.earlier.Stability
	c.engine.Resume(c.earlier.Mutators, c.earlier.Methods)
	if c.findings, err = triage.OpenStore(outdir.Findings(c.opts.Out), c.log); err != nil {
		return err
	}
	c.inherited = map[string]bool{}
	for _, f := range c.findings.List() {
		c.inherited[f.Path] = f.Confirmed
	}
	return c.folder.Write(cmp.Or(c.resumed(), &c.status))
}

// checkSame passes a folder without a corpus, as after a start that failed: it has
// nothing to mix up.
func (c *campaign) checkSame(server []string, strategy string) error {
	if was := servers.Name(c.earlier.Server); c.earlier.Corpus > 0 && (was != servers.Name(server) || c.earlier.Strategy != strategy) {
		return fmt.Errorf("%s holds a campaign on %q with the strategy %q: name another folder with --out", c.opts.Out, was, c.earlier.Strategy)
	}
	return nil
}

func (c *campaign) close() {
	if c.team != nil {
		c.team.Leave()
	}
	if c.target != nil {
		c.target.Close()
	}
	if c.lab != nil {
		c.lab.Close()
	}
	if c.store != nil {
		c.store.Close()
	}
	if c.folder != nil {
		c.folder.Unlock()
	}
}
