package coverage

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/lspproxy/lspproxy/executor/internal/breakpoints"
	"github.com/lspproxy/lspproxy/executor/internal/feature"
	"github.com/lspproxy/lspproxy/executor/internal/launch"
	"github.com/lspproxy/lspproxy/executor/internal/modules"
	"github.com/lspproxy/lspproxy/executor/internal/replies"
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
		{"afl", openAFL, true},
		{"counters", openCounters, true},
		{"breakpoints", openBreakpoints, true},
		{"v8", openV8, true},
		{"replies", openReplies, false},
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
	command []string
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
	return modes()[i].open(ctx, server{opts, command, program, target})
}

func openReplies(_ context.Context, s server) (Source, error) {
	if len(s.Modules) > 0 {
		return nil, errors.New("--cover-module cannot narrow the shapes of replies: drop it, or choose another --coverage")
	}
	return replies.New(), nil
}

// openBest falls back on the shapes of replies.
func openBest(ctx context.Context, s server) (Source, error) {
	reasons := map[string]error{}
	var refusal error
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
		if errors.Is(err, feature.ErrEmpty) {
			s.Log.Warn(err.Error())
		}
		s.Log.Debug("coverage mode passed over", "mode", m.name, "reason", err)
		// An interpreter's own files may be refused where its scripts are meant.
		if reasons[m.name] = err; errors.As(err, new(modules.Refusal)) {
			refusal = err
		}
	}
	if refusal != nil {
		return nil, refusal
	}
	// Breakpoints take any native server, so their reason says the most.
	s.Log.Info(fmt.Sprintf("using the shapes of replies as coverage, because %v", reasons["breakpoints"]))
	return openReplies(ctx, s)
}
