// Package v8 covers Node servers with V8's precise block coverage.
//
// NODE_OPTIONS loads a small agent into each of a server's processes and worker
// threads. It asks its own V8 for coverage, and reports over a Unix socket in a
// scratch folder, so it needs no network and leaves the standard streams alone.
package v8

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/lspproxy/lspproxy/executor/internal/feature"
	"github.com/lspproxy/lspproxy/executor/internal/launch"
	"github.com/lspproxy/lspproxy/executor/internal/modules"
)

const (
	// version changes whenever the same script would give other features.
	version = 1
	// trialPatience bounds the wait for a server that outlives its input.
	trialPatience = 10 * time.Second
)

// Source is one campaign's coverage. A feature is a hash of a script's text in
// its high half, and the offset of a block in that text in its low half.
type Source struct {
	build   string
	log     *slog.Logger
	filter  modules.Filter
	initial []*script // those that the server loads without input
	running sync.WaitGroup

	feature.Set
	scripts map[string]*script // by path
	refused map[string]bool    // paths that have had their warning
}

func newSource(log *slog.Logger) *Source {
	return &Source{log: log, scripts: map[string]*script{}, refused: map[string]bool{}, Set: feature.Set{Seen: map[feature.Feature]bool{}}}
}

// Open runs the command once, fenced in and without input, to see whether it
// starts Node and which scripts that loads. Patterns narrow the coverage.
func Open(ctx context.Context, command, patterns []string, log *slog.Logger) (*Source, error) {
	loaded, err := trial(ctx, command, log)
	if err != nil {
		return nil, err
	}
	if len(loaded) == 0 {
		return nil, fmt.Errorf("%s runs no script in Node, or drops NODE_OPTIONS: use another --coverage", command[0])
	}
	s := newSource(log)
	if s.filter, err = modules.NewFilter(patterns, slices.Collect(maps.Keys(loaded))); err != nil {
		return nil, err
	}
	s.initial = slices.SortedFunc(maps.Values(loaded), func(a, b *script) int { return bytes.Compare(a.digest[:], b.digest[:]) })
	build := sha256.New()
	fmt.Fprintln(build, "v8", version, patterns)
	for _, script := range s.initial {
		build.Write(script.digest[:])
		if s.covers(script.path) {
			s.scripts[script.path] = script
		}
	}
	s.build = fmt.Sprintf("%x", build.Sum(nil)[:16])
	return s, nil
}

func trial(ctx context.Context, command []string, log *slog.Logger) (map[string]*script, error) {
	spec, cleanUp, err := launch.Trial(command)
	if err != nil {
		return nil, err
	}
	defer cleanUp()
	s := newSource(log)
	defer s.Close()
	process, probe, err := s.Start(spec)
	if err != nil {
		return nil, err
	}
	defer process.Close()
	process.Starve()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-process.Done():
	case <-time.After(trialPatience):
	}
	probe.Collect()
	s.Lock()
	defer s.Unlock()
	loaded := map[string]*script{}
	for path, script := range s.scripts {
		loaded[path] = script.clone() // A late report may still change the original.
	}
	return loaded, nil
}

func (s *Source) covers(path string) bool { return s.filter.Empty() || s.filter.Selects(path) }

// view returns the script of an agent's first report on it, and the zero view
// for one that is not covered. The caller holds mu.
func (s *Source) view(first scriptReport) (v view) {
	if !s.covers(first.Path) {
		return v
	}
	var err error
	script := s.scripts[first.Path]
	if script == nil || script.changed() {
		script, err = readScript(first.Path)
	}
	if err == nil {
		v, err = newView(script, first)
	}
	if err == nil {
		s.scripts[first.Path] = script
	} else if !s.refused[first.Path] && !os.IsNotExist(err) { // Generated code may claim any name.
		s.refused[first.Path] = true
		s.log.Warn("a script of the server is not covered", "error", err)
	}
	return v
}

// Mode returns "v8".
func (s *Source) Mode() string { return "v8" }

// Build identifies the scripts that the server loads at its start. A later one
// that changes simply has other features.
func (s *Source) Build() string { return s.build }

// Close waits until the sockets of the ended processes are gone.
func (s *Source) Close() { s.running.Wait() }

// Functions lists the named functions that V8 has told of. The blocks of those
// without a name, and of those inside one that never ran, count for the named
// function around them.
func (s *Source) Functions() ([]feature.Function, error) {
	s.Lock()
	defer s.Unlock()
	var list []feature.Function
	for _, path := range slices.Sorted(maps.Keys(s.scripts)) {
		script := s.scripts[path]
		for _, f := range script.namedFunctions() {
			entry := feature.Function{Name: f.name, Module: filepath.Base(path), Blocks: len(f.blocks)}
			for _, block := range f.blocks {
				if _, reached := s.Seen[script.feature(block)]; reached {
					entry.Reached++
				}
			}
			list = append(list, entry)
		}
	}
	return list, nil
}
