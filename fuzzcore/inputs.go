package fuzzcore

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/lspproxy/lspproxy/internal/preset"
	"github.com/lspproxy/lspproxy/internal/servers"
	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/internal/triage"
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

// inputPaths returns the given paths, or else those of the last run that are
// still there, which may hold more by now.
func (c *campaign) inputPaths() []string {
	paths := c.opts.Paths
	if len(paths) == 0 {
		paths = slices.DeleteFunc(slices.Clone(c.earlier.Inputs), func(path string) bool {
			_, err := os.Stat(path)
			return err != nil && !recorder.IsSession(path) // It may have been compressed.
		})
	}
	c.status.Inputs = []string{}
	for _, path := range paths {
		absolute, _ := filepath.Abs(path)
		c.status.Inputs = append(c.status.Inputs, absolute)
	}
	return paths
}

func readCases(ctx context.Context, paths []string, log *slog.Logger) ([]*testcase.Case, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	inputs, err := seedgen.Seeds(ctx, paths, log)
	return triage.CasesOf(inputs), err
}

func isRecorded(in *testcase.Case) bool { return len(in.Origin.Command) > 0 }

// chooseServer returns the inputs that are for the chosen server.
func (c *campaign) chooseServer(inputs, sample []*testcase.Case) ([]*testcase.Case, error) {
	evidence := inputs
	if !slices.ContainsFunc(inputs, isRecorded) {
		evidence = slices.Concat(inputs, sample)
	}
	choice, err := servers.Choose(c.opts.Server.Command, evidence, c.log)
	if err != nil {
		return nil, err
	}
	c.status.Server, c.origin = choice.Command, choice.Origin
	c.origin.Marked = false
	return slices.DeleteFunc(inputs, func(in *testcase.Case) bool { return !choice.Suits(in) }), nil
}

// noteInputs remembers what the inputs say about the server, and what they mean for
// sharing the corpus later.
func (c *campaign) noteInputs(inputs []*testcase.Case) error {
	c.languages = preset.For(c.status.Server).Languages
	if lang := syntax.ByName(c.opts.Language); lang != nil {
		c.languages = append(c.languages, lang.ID)
	}
	for _, in := range inputs {
		c.languages = append(c.languages, servers.Languages(in)...)
		if c.team != nil && !slices.ContainsFunc(c.profiles, func(p testcase.Profile) bool {
			return slices.Equal(p.Initialize, in.Profile.Initialize) && slices.Equal(p.Settings, in.Profile.Settings)
		}) {
			c.profiles = append(c.profiles, in.Profile)
		}
	}
	c.languages = slices.Compact(slices.Sorted(slices.Values(c.languages)))
	if c.team == nil && (c.opts.Watch || slices.ContainsFunc(inputs, isRecorded)) {
		return c.store.MarkPrivate()
	}
	return nil
}

// suits reports whether an input that arrives is for the campaign's server.
func (c *campaign) suits(in *testcase.Case) bool {
	return len(c.languages) == 0 || servers.Name(in.Origin.Command) == servers.Name(c.status.Server) ||
		slices.ContainsFunc(servers.Languages(in), func(id string) bool { return slices.Contains(c.languages, id) })
}
