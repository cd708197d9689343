package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/lspproxy/lspproxy/internal/dashboard"
	"github.com/lspproxy/lspproxy/internal/triage"
	"github.com/lspproxy/lspproxy/testcase"
)

type minimizeResult struct {
	Path      string `json:"path"`
	Signature string `json:"signature"`
	Title     string `json:"title"`
	Bytes     int    `json:"bytes"`
	Steps     int    `json:"steps"`
	Finished  bool   `json:"finished"`
}

func newMinimizeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "minimize PATH --out FILE [-- SERVER ARGS...]",
		Short:   "Shrink a failing session, case or finding",
		Example: "  lspproxy minimize crashed.jsonl --out small.json\n  lspproxy minimize case.json --out small.json --time 1m -- clangd-19",
	}
	server := bindServerFlags(cmd)
	out := cmd.Flags().String("out", "", "`file` to write the small case to")
	limit := cmd.Flags().Duration("time", 0, "stop after this long with the best so far (default: no limit)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		opts := server()
		var paths []string
		paths, opts.Command = splitServer(cmd, args)
		if err := checkMinimize(paths, *out, *limit); err != nil {
			return usageError(cmd, err)
		}
		ctx, stop := interruptible(cmd)
		defer stop()
		m, err := triage.Reproduce(ctx, paths[0], &opts)
		if err != nil {
			return err
		}
		// Saving now finds a bad --out before the work is done.
		if err := m.Case.Save(*out); err != nil {
			return fmt.Errorf("cannot write the case: %w: choose another --out", err)
		}
		warn(cmd, fmt.Sprintf("%s: %s", m.Result.Outcome, dashboard.Printable(m.Result.Title)), "from "+sizeOfCase(m.Case))
		if *limit > 0 {
			ctx, stop = context.WithTimeout(ctx, *limit)
			defer stop()
		}
		var shown time.Time
		m, err = m.WithProgress(func(c *testcase.Case) {
			if time.Since(shown) >= time.Second {
				warn(cmd, "now "+sizeOfCase(c))
				shown = time.Now()
			}
		}).Resume(ctx, opts)
		if err = errors.Join(err, m.Case.Save(*out)); err != nil {
			return err
		}
		if !m.Finished {
			warn(cmd, "stopped early: minimize "+*out+" to go on")
		}
		result := minimizeResult{*out, m.Result.Signature, m.Result.Title, m.Case.Bytes(), len(m.Case.Steps), m.Finished}
		return printResult(cmd, result, func(w io.Writer) {
			fmt.Fprintf(w, "%s: %s\n  %s\n", *out, sizeOfCase(m.Case), dashboard.Printable(result.Title))
		})
	}
	return cmd
}

func checkMinimize(paths []string, out string, limit time.Duration) error {
	switch {
	case len(paths) != 1:
		return errors.New("minimize needs the PATH of one session, case or finding")
	case out == "":
		return errors.New("minimize needs --out FILE for the small case")
	case limit < 0:
		return errors.New("--time cannot be negative")
	}
	to, err := os.Stat(out)
	if err != nil {
		return nil
	}
	if to.IsDir() {
		return fmt.Errorf("--out %s is a folder: name a file, such as %s", out, filepath.Join(out, "small.json"))
	}
	if from, err := os.Stat(paths[0]); err == nil && os.SameFile(from, to) && filepath.Ext(out) != ".json" {
		return fmt.Errorf("--out %s would overwrite the recording: name another file", out)
	}
	return nil
}

func sizeOfCase(c *testcase.Case) string {
	return fmt.Sprintf("%d bytes of text, %d files, %d steps", c.Bytes(), len(c.Files), len(c.Steps))
}
