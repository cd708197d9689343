package coverage

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/lspproxy/lspproxy/executor/internal/breakpoints"
	"github.com/lspproxy/lspproxy/executor/internal/counters"
	"github.com/lspproxy/lspproxy/executor/internal/launch"
)

// mode is one value of --coverage.
type mode struct {
	name string
	open func(context.Context, server) (Source, error)
	// automatic modes are what "auto" tries, in the order of the table.
	automatic bool
}

func modes() []mode {
	return []mode{
		{"auto", openBest, false},
		{"counters", openCounters, true},
		{"breakpoints", openBreakpoints, true},
		{"none", func(context.Context, server) (Source, error) { return none{}, nil }, false},
	}
}

// Modes lists the modes that Open accepts.
func Modes() []string {
	var names []string
	for _, m := range modes() {
		names = append(names, m.name)
	}
	return names
}

// server is what a mode is opened for.
type server struct {
	Options
	program string                             // as the command names it
	target  func() (breakpoints.Target, error) // what that turns into when it runs
}

// Open returns the source of the given mode for the server that command
// starts. It may run the command once, fenced in, to see through wrappers.
func Open(ctx context.Context, name string, command []string, opts Options) (Source, error) {
	i := slices.Index(Modes(), name)
	if i < 0 {
		return nil, fmt.Errorf("unknown coverage mode %q: use one of %s", name, strings.Join(Modes(), ", "))
	}
	program, err := launch.Program(command)
	if err != nil {
		return nil, err
	}
	if opts.Log == nil {
		opts.Log = slog.New(slog.DiscardHandler)
	}
	target := sync.OnceValues(func() (breakpoints.Target, error) { return breakpoints.Inspect(ctx, command) })
	return modes()[i].open(ctx, server{opts, program, target})
}

func openBest(ctx context.Context, s server) (Source, error) {
	var reason error
	for _, m := range modes() {
		if !m.automatic {
			continue
		}
		source, err := m.open(ctx, s)
		if err == nil {
			return source, nil
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		s.Log.Debug("coverage mode passed over", "mode", m.name, "reason", err)
		reason = err
	}
	return nil, fmt.Errorf("%w: %w", ErrNoSource, reason)
}

func openCounters(_ context.Context, s server) (Source, error) {
	source, err := counters.Open(s.program)
	if err != nil {
		if target, inspectErr := s.target(); inspectErr == nil && !target.Interpreted() {
			source, err = counters.Open(target.Program)
		}
	}
	if err != nil {
		return nil, err
	}
	return source, nil
}

func openBreakpoints(ctx context.Context, s server) (Source, error) {
	target, err := s.target()
	if err != nil {
		return nil, err
	}
	if target.Interpreted() {
		return nil, fmt.Errorf("%s runs in %s, and breakpoints need native code: exec a native server, or use --coverage replies",
			s.program, target.Program)
	}
	source, err := breakpoints.Open(ctx, target, s.CacheDir, s.Log)
	if err != nil {
		return nil, err
	}
	return source, nil
}
