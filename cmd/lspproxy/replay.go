package main

import (
	"cmp"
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
		Example: "  lspproxy replay sessions/\n  lspproxy replay lspproxy-out -- ./build/bin/clangd    which findings are fixed?",
	}
	server, gate := bindServerFlags(cmd), bindGate(cmd)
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
			if !wantsJSON(cmd) {
				printReplayed(cmd.OutOrStdout(), replayed)
			}
			return err
		}
		for i, r := range replayed {
			replayed[i].Known = r.Outcome != executor.OK && slices.Contains(gate.known, r.Signature)
		}
		return cmp.Or(printResult(cmd, replayed, func(w io.Writer) { printReplayed(w, replayed) }), gate.decide(replayed))
	}
	return cmd
}

func printReplayed(w io.Writer, replayed []triage.Replayed) {
	statuses := map[triage.Status]int{}
	for _, r := range replayed {
		if statuses[r.Status]++; r.Outcome == executor.OK {
			fmt.Fprintf(w, "%s: %s\n", cmp.Or(string(r.Status), "ok"), r.Path)
			continue
		}
		facts := string(r.Phase)
		if r.Status != "" {
			facts += ", " + string(r.Status)
		}
		if r.Known {
			facts += ", known"
		}
		fmt.Fprintf(w, "%s (%s): %s\n  %s\n", r.Outcome, facts, r.Path, dashboard.Printable(r.Title))
		lines := slices.Collect(strings.Lines(cmp.Or(r.Stack, strings.ReplaceAll(r.Detail, "\n\n", "\n"))))
		for _, line := range lines[:min(len(lines), shownFrames)] {
			fmt.Fprintf(w, "    %s\n", strings.TrimSpace(dashboard.Printable(line)))
		}
	}
	if len(replayed) > statuses[""] {
		fmt.Fprintf(w, "\nOn %s: %d fixed, %d remaining, %d failing in another way\n",
			dashboard.Printable(replayed[0].Server), statuses[triage.Fixed], statuses[triage.Remains], statuses[triage.Changed])
	}
}
