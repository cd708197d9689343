package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lspproxy/lspproxy/internal/timeline"
)

func newShowCommand() *cobra.Command {
	var filesDir string
	cmd := &cobra.Command{
		Use:   "show SESSION",
		Short: "Print a session's timeline and the latency of each method",
		Example: `  lspproxy show session.jsonl
  lspproxy show session.jsonl --files last/    the documents as the editor left them`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return usageError(cmd, errors.New("name one session"))
			}
			return show(cmd, args[0], filesDir)
		},
	}
	cmd.Flags().StringVar(&filesDir, "files", "", "write each document's last text under this new `folder`, in place of the timeline")
	return cmd
}

func show(cmd *cobra.Command, path, filesDir string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder: pick a session from lspproxy sessions %[1]s", path)
	}
	out := bufio.NewWriter(cmd.OutOrStdout())
	var printLine func(timeline.Line)
	if !wantsJSON(cmd) && filesDir == "" {
		printLine = func(l timeline.Line) {
			fmt.Fprintf(out, "%9.3f  %-6s  %s\n", l.At.Seconds(), l.Kind, strings.TrimSpace(l.What+"  "+l.Detail))
		}
	}
	session, err := timeline.Read(path, printLine)
	if err = cmp.Or(err, out.Flush()); err != nil {
		return err
	}
	warn(cmd, session.Warnings...)
	if filesDir != "" {
		if err := session.WriteDocuments(filesDir); err != nil {
			return err
		}
		warn(cmd, fmt.Sprintf("documents written under %s: %d", filesDir, len(session.Documents)))
	}
	return printResult(cmd, session, func(w io.Writer) { printMethods(w, session) })
}

func printMethods(w io.Writer, s *timeline.Session) {
	fmt.Fprintf(w, "\n%d messages between %s and %s in %.1f s\n\n", s.Messages, cmp.Or(s.Editor, "an editor"), s.Server, s.Seconds)
	fmt.Fprintln(w, "METHOD\tCOUNT\tERRORS\tUNANSWERED\tp50 ms\tp95 ms")
	for _, name := range slices.Sorted(maps.Keys(s.Methods)) {
		m := s.Methods[name]
		fmt.Fprintf(w, "%s\t%d\t%d\t%d\t%s\t%s\n", name, m.Count, m.Errors, m.Unanswered, orDash("%.1f", m.P50), orDash("%.1f", m.P95))
	}
}
