package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/config"
)

// bindServerFlags declares the flags of every command that runs cases, and
// returns a function that reads them.
func bindServerFlags(cmd *cobra.Command) func() executor.Options {
	flags := cmd.Flags()
	hangTimeout := flags.Duration("hang-timeout", executor.DefaultHangTimeout, "how long a reply may take before it is a hang")
	allowed := flags.StringSlice("allow-command", nil, "let workspace/executeCommand name this `command` too")
	memory := config.Size(executor.DefaultMemoryLimit)
	flags.Var(&memory, "memory-limit", "most memory that a server may use")
	harness := flags.Bool("harness", false, "give an AFL++ build each case as one buffer, under its fork server")
	off := flags.StringSlice("no-oracle", nil, "do not look for this `outcome`: panic, memory, protocol or desync")
	return func() executor.Options {
		opts := executor.Options{AllowCommands: *allowed, Harness: *harness, Log: logger(cmd)}
		// Left at zero, a limit can come from the finding that is run.
		if flags.Changed("hang-timeout") {
			opts.HangTimeout = *hangTimeout
		}
		if flags.Changed("memory-limit") {
			opts.MemoryLimit = int64(memory)
		}
		for _, name := range *off {
			opts.NoOracles = append(opts.NoOracles, executor.Outcome(name))
		}
		return opts
	}
}

// bindCoverageFlags is bindServerFlags for the commands that use coverage.
func bindCoverageFlags(cmd *cobra.Command) func() executor.Options {
	server, flags := bindServerFlags(cmd), cmd.Flags()
	coverage := flags.String("coverage", "auto", "`mode` of feedback: auto, afl, counters, breakpoints, v8, replies or none")
	modules := flags.StringSlice("cover-module", nil, "cover only programs and libraries whose file name matches this `pattern`")
	restartEvery := flags.Int("restart-every", 0, "give a server process at most this many cases (default 2000, and 1 for the baselines)")
	return func() executor.Options {
		opts := server()
		opts.Coverage, opts.CoverModules, opts.RestartEvery = *coverage, *modules, *restartEvery
		return opts
	}
}

// withServer adds to a command line what the user said about the server, and a
// finding does not keep.
func withServer(words []string, opts executor.Options) []string {
	for _, name := range opts.AllowCommands {
		words = append(words, "--allow-command", name)
	}
	if len(opts.Command) > 0 {
		words = append(append(words, "--"), opts.Command...)
	}
	return words
}

func logger(cmd *cobra.Command) *slog.Logger { return slog.New(messageHandler{cmd}) }

// interruptible returns a context that the first Ctrl-C ends. A second one ends
// the program.
func interruptible(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
