// Package executor runs cases against a language server and says what happened.
//
// It is an ordinary LSP client over stdio. It waits on replies, never on sleeps.
// Each server process is fenced in, with a scratch workspace and home.
package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/lspproxy/lspproxy/executor/internal/coverage"
	"github.com/lspproxy/lspproxy/executor/internal/launch"
	"github.com/lspproxy/lspproxy/internal/preset"
	"github.com/lspproxy/lspproxy/internal/stack"
	"github.com/lspproxy/lspproxy/testcase"
)

// The limits that apply where [Options] name none.
const (
	DefaultHangTimeout       = 10 * time.Second
	DefaultMemoryLimit int64 = 4 << 30
)

// A process is replaced after this many cases, which keeps its journal short
// enough to replay, and costs about 1% in restarts.
const defaultRestartEvery = 2000

// Options say which server to run, and how. Only Command is required.
type Options struct {
	// Command is the server and its arguments, in which [testcase.Root] stands
	// for the workspace.
	Command []string
	// Coverage names the source of feedback for runners. Empty means "none".
	Coverage string
	// CoverModules narrows coverage to the programs and libraries whose file
	// names match one of these patterns. Empty means the server's own.
	CoverModules []string
	// Harness runs an AFL++ build under its fork server, with each case as one
	// buffer. Builds that are persistent, deferred or libFuzzer targets need not say so.
	Harness bool
	// HangTimeout is how long a reply may take. Zero means 10 seconds.
	HangTimeout time.Duration
	// MemoryLimit bounds the server's memory in bytes. Zero means 4 GiB.
	MemoryLimit int64
	// RestartEvery is how many cases a runner gives one process. Zero means 2,000.
	RestartEvery int
	// NoOracles turns off some of [Panic], [Memory], [Protocol] and [Desync].
	NoOracles []Outcome
	// AllowCommands adds to the commands that workspace/executeCommand may name.
	AllowCommands []string
	// CacheDir is the build cache that the server's processes share. Empty means
	// one in the user's cache folder.
	CacheDir string
	// Log receives warnings. Nil discards them.
	Log *slog.Logger
}

// A Target is a server under test. It is safe for concurrent use.
type Target struct {
	opts     Options
	preset   preset.Preset
	coverage coverage.Source
	stacks   stack.Reader
	scratch  *scratchArea
	// starts is set once a process has got through initialize.
	starts  atomic.Bool
	runners atomic.Int32
}

// Open prepares to run the server. It starts no process yet.
func Open(ctx context.Context, opts Options) (*Target, error) {
	if opts.HangTimeout < 0 || opts.MemoryLimit < 0 || opts.RestartEvery < 0 {
		return nil, errors.New("the hang timeout, the memory limit and the cases per process cannot be negative: use 0 for the default")
	}
	if 0 < opts.MemoryLimit && opts.MemoryLimit < 1<<20 {
		return nil, fmt.Errorf("the memory limit is %d bytes: give it a unit, as in 512MB", opts.MemoryLimit)
	}
	for _, name := range opts.NoOracles {
		if !slices.Contains(oracles, name) {
			return nil, fmt.Errorf("there is no oracle %q to turn off: choose from %s", name, strings.Trim(fmt.Sprint(oracles), "[]"))
		}
	}
	program, err := launch.Program(opts.Command)
	if err != nil {
		return nil, err
	}
	t := &Target{preset: preset.For(opts.Command)}
	if _, err := exec.LookPath(t.preset.Needs); err != nil && t.preset.Needs != "" {
		return nil, fmt.Errorf("%s analyses nothing without %s, and would seem to have no bugs: put that on PATH", t.preset.Name(), t.preset.Needs)
	}
	opts.Command = t.preset.Adapt(opts.Command)
	opts.Command[0] = program
	opts.AllowCommands = slices.Concat(opts.AllowCommands, t.preset.Commands)
	opts.HangTimeout = cmp.Or(opts.HangTimeout, DefaultHangTimeout)
	opts.MemoryLimit = cmp.Or(opts.MemoryLimit, DefaultMemoryLimit)
	opts.RestartEvery = cmp.Or(opts.RestartEvery, defaultRestartEvery)
	opts.Log = cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	t.opts = opts

	if t.scratch, err = newScratchArea(); err != nil {
		return nil, fmt.Errorf("cannot make a scratch folder: %w: set TMPDIR to a writable one", err)
	}
	if err := t.openCoverage(ctx); err != nil {
		t.scratch.remove()
		return nil, err
	}
	t.opts.Harness = t.isHarness()
	if missing := FenceGaps(); len(missing) > 0 {
		opts.Log.Warn("this system cannot fully fence the server in: " + strings.Join(missing, "; "))
	}
	return t, nil
}

func (t *Target) openCoverage(ctx context.Context) (err error) {
	userCache := t.userCache()
	if t.opts.CacheDir, err = filepath.Abs(cmp.Or(t.opts.CacheDir, filepath.Join(userCache, "build"))); err != nil {
		return err
	}
	mode := cmp.Or(t.opts.Coverage, "none")
	t.coverage, err = coverage.Open(ctx, mode, t.opts.Command, coverage.Options{
		CacheDir: filepath.Join(userCache, "blocks"), Modules: t.opts.CoverModules, Log: t.opts.Log,
	})
	return err
}

// userCache falls back on the scratch area where the user has no cache folder.
func (t *Target) userCache() string {
	if dir, err := os.UserCacheDir(); err == nil {
		if dir = filepath.Join(dir, "lspproxy"); os.MkdirAll(dir, 0o700) == nil {
			return dir
		}
	}
	return t.scratch.dir
}

// FenceGaps lists what this system cannot keep a server from doing.
func FenceGaps() []string { return launch.Unenforced() }

// Close removes the scratch folders. Close the target's runners first.
func (t *Target) Close() {
	t.coverage.Close()
	t.scratch.remove()
}

// Replay runs a case in a fresh process, without coverage. An error means that
// the case could not be run; what the server did is in the result.
func (t *Target) Replay(ctx context.Context, c *testcase.Case) (*Result, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	if t.opts.Harness {
		return t.replayHarness(ctx, c)
	}
	s, err := t.start(ctx, c, false)
	if err != nil {
		return t.failedStart(ctx, err)
	}
	defer s.close()
	return s.run(ctx, c, t.opts.HangTimeout, func(p *play) error {
		if p.misled {
			return nil
		}
		if p.watches(Protocol) || p.watches(Panic) {
			// What follows the last reply, such as another, must be read too.
			if err := p.await(p.request(p.barrier, p.barrierParams(p.anyDocument()), -1).answered); err != nil {
				return err
			}
		}
		p.collectPanics(true)
		return p.findDesync(c)
	})
}
