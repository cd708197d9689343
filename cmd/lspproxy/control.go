package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/lspproxy/lspproxy/internal/config"
	"github.com/lspproxy/lspproxy/internal/control"
	"github.com/lspproxy/lspproxy/internal/timeline"
)

func newStatusCommand() *cobra.Command {
	return controlCommand(&cobra.Command{
		Use:     "status",
		Short:   "List the running relays, and whether they record",
		Example: "  lspproxy status\n  lspproxy status --editor 4242 --json    for an editor's status line",
	}, func(f control.Folder, editor int) (control.Status, error) { return f.Status(editor), nil })
}

func newPauseCommand() *cobra.Command {
	return controlCommand(&cobra.Command{
		Use:     "pause",
		Short:   "Store nothing until resume, also for servers that start meanwhile",
		Example: "  lspproxy pause\n  lspproxy pause --editor 4242    only this editor, until it ends",
	}, func(f control.Folder, editor int) (control.Status, error) { return f.SetPaused(editor, true) })
}

func newResumeCommand() *cobra.Command {
	return controlCommand(&cobra.Command{
		Use:     "resume",
		Short:   "Record again, from the documents as they are now",
		Example: "  lspproxy resume\n  lspproxy resume --editor 4242    only this editor",
	}, func(f control.Folder, editor int) (control.Status, error) { return f.SetPaused(editor, false) })
}

func newMarkCommand() *cobra.Command {
	var mark control.Mark
	cmd := controlCommand(&cobra.Command{
		Use:     "mark",
		Short:   "Note that something just went wrong, so that fuzzing starts there",
		Example: "  lspproxy mark --note 'completion hung'\n  lspproxy mark --file src/main.c --line 12 --column 5",
	}, func(f control.Folder, editor int) (control.Status, error) { return f.Mark(editor, mark) })
	flags := cmd.Flags()
	flags.StringVar(&mark.File, "file", "", "the `path` of the document in which it happened")
	flags.IntVar(&mark.Line, "line", 0, "its line, from 1")
	flags.IntVar(&mark.Column, "column", 0, "its column in bytes, from 1")
	flags.StringVar(&mark.Note, "note", "", "what went wrong")
	for _, name := range []string{"file", "line", "column", "note"} {
		config.OwnSetting(cmd, name)
	}
	return cmd
}

// controlCommand completes a command that acts on running relays and lists them.
func controlCommand(cmd *cobra.Command, act func(f control.Folder, editor int) (control.Status, error)) *cobra.Command {
	editor := cmd.Flags().Int("editor", 0, "only the relays of the editor with this process `id`")
	config.OwnSetting(cmd, "editor")
	// A mistake in the settings must not keep anybody from pausing.
	cmd.PersistentPreRun = func(cmd *cobra.Command, _ []string) { _ = config.Apply(cmd) }
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			return usageError(cmd, fmt.Errorf("%s takes only flags, not %q", cmd.Name(), args[0]))
		}
		if *editor <= 0 && cmd.Flags().Changed("editor") {
			return usageError(cmd, errors.New("--editor takes a process id"))
		}
		status, err := act(control.UserFolder(), *editor)
		if err != nil {
			return err
		}
		return printResult(cmd, status, func(w io.Writer) { printRelays(w, status) })
	}
	return cmd
}

func printRelays(w io.Writer, status control.Status) {
	if len(status.Relays) == 0 {
		fmt.Fprintln(w, "No relay is running.")
	} else {
		fmt.Fprintln(w, "PID\tEDITOR\tSERVER\tSTATE\tMARKS\tROOT\tSESSION")
	}
	for _, r := range status.Relays {
		cell := func(s string) string { return cmp.Or(timeline.Printable(s), "-") }
		fmt.Fprintf(w, "%d\t%d\t%s\t%s\t%d\t%s\t%s\n", r.PID, r.Editor, cell(r.Server), r.State, r.Marks, cell(r.Root), cell(cmp.Or(r.Reason, r.Session)))
	}
	if status.Paused {
		fmt.Fprintln(w, "Recording is paused until lspproxy resume.")
	}
}
