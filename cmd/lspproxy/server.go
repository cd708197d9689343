package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/config"
)

// bindServerFlags declares the flags of every command that runs cases, and
// returns a function that reads them.
func bindServerFlags(cmd *cobra.Command) func() executor.Options {
	flags := cmd.Flags()
	hangTimeout := flags.Duration("hang-timeout", 10*time.Second, "how long a reply may take before it is a hang")
	allowed := flags.StringSlice("allow-command", nil, "let workspace/executeCommand name this `command` too")
	memory := config.Size(4 << 30)
	flags.Var(&memory, "memory-limit", "most memory that a server may use")
	return func() executor.Options {
		return executor.Options{
			HangTimeout: *hangTimeout, MemoryLimit: int64(memory), AllowCommands: *allowed, Log: slog.New(messageHandler{cmd}),
		}
	}
}

// interruptible returns a context that the first Ctrl-C ends. A second one ends
// the program.
func interruptible(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
