package fuzzcore

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lspproxy/lspproxy/fuzzcore/internal/mutate"
	"github.com/lspproxy/lspproxy/internal/habits"
	"github.com/lspproxy/lspproxy/internal/servers"
	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/internal/workspace"
	"github.com/lspproxy/lspproxy/testcase"
)

const (
	// The pool is full long before this much source has been parsed, in some seconds.
	maxMinedBytes = 16 << 20
	// Larger sources are generated tables, and hold nothing new.
	maxMinedFile = 1 << 20
)

// newEngine learns habits and fragments from the inputs, or from the corpus when
// a campaign resumes without them.
func (c *campaign) newEngine(ctx context.Context, config mutate.Config, inputs, corpus []*testcase.Case) (err error) {
	if len(inputs) == 0 {
		inputs = corpus
	}
	if config.Language, err = chooseLanguage(c.opts.Language, inputs, config.Preset.Languages); err != nil {
		return err
	}
	if config.Language == nil && !config.Strategy.UsesInputs() {
		return fmt.Errorf("the strategy %s generates its programs: name their language with --language", config.Strategy.Name)
	}
	parser := syntax.NewParser()
	defer parser.Close()
	config.Habits = habits.Learn(inputs, parser)
	c.engine = mutate.NewEngine(config)

	m := newMiner(c.engine, parser)
	m.addDocuments(inputs)
	for _, root := range c.opts.Fragments {
		if err := m.addFolder(ctx, root); err != nil {
			return fmt.Errorf("cannot read fragments: %w", err)
		}
	}
	m.addFiles(inputs)
	return ctx.Err()
}

// chooseLanguage returns the named language, else the inputs' commonest, else
// the server's main one. It may be nil.
func chooseLanguage(name string, inputs []*testcase.Case, served []string) (*syntax.Language, error) {
	if name != "" {
		if lang := syntax.ByName(name); lang != nil && len(served) > 0 && !slices.Contains(served, lang.ID) {
			return nil, fmt.Errorf("the server's languages are %s, and not %s: choose another --language", strings.Join(served, ", "), name)
		} else if lang != nil {
			return lang, nil
		}
		var names []string
		for _, lang := range syntax.Languages() {
			names = append(names, lang.Name)
		}
		return nil, fmt.Errorf("there is no grammar for %q: choose one of %s, or give a recording or source files instead", name, strings.Join(names, ", "))
	}
	counts, commonest := map[string]int{}, ""
	for _, in := range inputs {
		for _, id := range servers.Languages(in) {
			if counts[id]++; counts[id] > counts[commonest] {
				commonest = id
			}
		}
	}
	if commonest == "" && len(served) > 0 {
		commonest = served[0]
	}
	return syntax.ByID(commonest), nil
}

// A miner hands each distinct source text to the engine, within a budget.
type miner struct {
	engine *mutate.Engine
	parser *syntax.Parser
	seen   map[string]bool
	// extensions are those of the documents being fuzzed, with a grammar or not.
	extensions map[string]bool
	bytes      int
}

func newMiner(engine *mutate.Engine, parser *syntax.Parser) *miner {
	return &miner{engine: engine, parser: parser, seen: map[string]bool{}, extensions: map[string]bool{}}
}

// addDocuments takes those that were worked on.
func (m *miner) addDocuments(cases []*testcase.Case) {
	for _, c := range cases {
		if _, document, ok := mutate.Focus(c); ok {
			m.extensions[path.Ext(document.Path)] = true
			m.add(document.Path, document.Text)
		}
	}
}

func (m *miner) addFiles(cases []*testcase.Case) {
	for _, c := range cases {
		for _, f := range c.Files {
			m.add(f.Path, f.Text)
		}
	}
}

func (m *miner) wants(name string, size int64) bool {
	lang := syntax.ByPath(name)
	served := lang != nil && (lang == m.engine.Language || slices.Contains(m.engine.Preset.Languages, lang.ID))
	return m.bytes < maxMinedBytes && size <= maxMinedFile &&
		(m.extensions[path.Ext(name)] || served && !workspace.IsProjectFile(name))
}

func (m *miner) add(name, text string) {
	if !m.wants(name, int64(len(text))) || m.seen[text] || !utf8.ValidString(text) {
		return
	}
	m.seen[text] = true
	m.bytes += len(text)
	m.engine.AddFragments(syntax.ByPath(name), text, m.parser)
}

func (m *miner) addFolder(ctx context.Context, root string) error {
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return err
	}
	found := false
	err = filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		if info, err := entry.Info(); err != nil || !m.wants(filepath.ToSlash(name), info.Size()) {
			return err
		}
		data, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		found = true
		m.add(filepath.ToSlash(name), strings.TrimPrefix(string(data), "\ufeff"))
		return ctx.Err()
	})
	if err == nil && !found && m.bytes < maxMinedBytes {
		return fmt.Errorf("%s holds no source file in the campaign's language", root)
	}
	return err
}
