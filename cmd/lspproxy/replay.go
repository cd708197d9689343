package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/dashboard"
	"github.com/lspproxy/lspproxy/internal/triage"
)

// shownFrames is enough to recognise a stack; --json has all of it.
const shownFrames = 8

func newReplayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "replay PATH... [-- SERVER ARGS...]",
		Short:   "Run sessions, cases or findings, each in a fresh server",
		Example: "  lspproxy replay lspproxy-out\n  lspproxy replay sessions/ -- ./build/bin/clangd",
	}
	server := bindServerFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		opts := server()
		var paths []string
		if paths, opts.Command = splitServer(cmd, args); len(paths) == 0 {
			return usageError(cmd, errors.New("replay needs the PATH of a session, a case or a finding"))
		}
		ctx, stop := interruptible(cmd)
		defer stop()
		replayed, err := triage.ReplayAll(ctx, paths, opts)
		if err != nil {
			return err
		}
		failed := slices.ContainsFunc(replayed, func(r triage.Replayed) bool { return r.Outcome != executor.OK })
		return verdict(printResult(cmd, replayed, func(w io.Writer) { printReplayed(w, replayed) }), failed)
	}
	return cmd
}

func printReplayed(w io.Writer, replayed []triage.Replayed) {
	for _, r := range replayed {
		if r.Outcome == executor.OK {
			fmt.Fprintf(w, "ok: %s\n", r.Path)
			continue
		}
		fmt.Fprintf(w, "%s (%s): %s\n  %s\n", r.Outcome, r.Phase, r.Path, dashboard.Printable(r.Title))
		frames := slices.Collect(strings.Lines(r.Stack))
		for _, frame := range frames[:min(len(frames), shownFrames)] {
			fmt.Fprintf(w, "    %s\n", strings.TrimSpace(dashboard.Printable(frame)))
		}
	}
}
