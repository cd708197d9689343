package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/lspproxy/lspproxy/internal/hub"
	"github.com/lspproxy/lspproxy/internal/timeline"
	"github.com/lspproxy/lspproxy/recorder"
)

func newSessionsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "sessions [PATH | HUB]...",
		Short: "List recorded sessions",
		Long:  "List the sessions in the given files, folders and hubs, or else in the sessions folder.",
		Example: `  lspproxy sessions
  lspproxy sessions nats://hub.example.com
  lspproxy sessions --json | jq -r '.[-1].path'    the newest one`,
		RunE: listSessions,
	}
}

func listSessions(cmd *cobra.Command, args []string) error {
	list, paths, advice := []timeline.Summary{}, []string(nil), "have your editor start its server as lspproxy -- SERVER"
	for _, arg := range args {
		if !hub.Is(arg) {
			paths = append(paths, arg)
			continue
		}
		shared, err := hub.Summaries(cmd.Context(), arg, logger(cmd))
		if err != nil {
			return err
		}
		list, advice = append(list, shared...), "share some with lspproxy harvest"
	}
	if len(paths) > 0 || len(args) == 0 {
		local, err := summarize(cmd, paths)
		if err != nil {
			return err
		}
		list = append(list, local...)
	}
	return printResult(cmd, list, func(w io.Writer) {
		if len(list) == 0 {
			warn(cmd, "no sessions yet: "+advice)
			return
		}
		fmt.Fprintln(w, "STARTED\tLENGTH\tSERVER\tEDITOR\tMESSAGES\tMARKS\tEXIT\tPATH")
		for _, s := range list {
			length := time.Duration(s.Seconds * float64(time.Second)).Round(time.Second)
			fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%d\t%d\t%s\t%s\n", s.Started.Local().Format("2006-01-02 15:04"),
				length, s.Server, cmp.Or(s.Editor, "-"), s.Messages, s.Marks, orDash("%d", s.Exit), s.Path)
		}
	})
}

func summarize(cmd *cobra.Command, paths []string) (list []timeline.Summary, err error) {
	files, err := findSessions(cmd, paths)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		session, err := timeline.Read(file, nil)
		switch {
		case err == nil:
			warn(cmd, session.Warnings...)
			list = append(list, session.Summary)
		case slices.Contains(paths, file):
			return nil, err
		default:
			warn(cmd, err.Error())
		}
	}
	return list, nil
}

// findSessions lists the sessions at paths, or with none those in the sessions
// folder, which need not exist yet.
func findSessions(cmd *cobra.Command, paths []string) ([]string, error) {
	if len(paths) > 0 {
		return recorder.Find(paths...)
	}
	dir, err := sessionsDir(cmd)
	if err != nil {
		return nil, err
	}
	files, err := recorder.Find(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return files, err
}

func orDash[T any](format string, value *T) string {
	if value == nil {
		return "-"
	}
	return fmt.Sprintf(format, *value)
}
