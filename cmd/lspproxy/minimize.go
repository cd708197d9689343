package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/lspproxy/lspproxy/internal/config"
	"github.com/lspproxy/lspproxy/internal/dashboard"
	"github.com/lspproxy/lspproxy/internal/harvest"
	"github.com/lspproxy/lspproxy/internal/triage"
	"github.com/lspproxy/lspproxy/internal/writeup"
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
		Example: "  lspproxy minimize crashed.jsonl --out bug/    a report to file\n  lspproxy minimize case.json --out small.json --time 1m -- clangd-19\n  lspproxy minimize lspproxy-out/findings/NAME --anonymize --out public/",
	}
	server := bindServerFlags(cmd)
	out := cmd.Flags().String("out", "", "`file` for the small case, or a folder, ending in /, for a whole finding")
	config.OwnSetting(cmd, "out")
	limit := cmd.Flags().Duration("time", 0, "stop after this long with the best so far (default: no limit)")
	anonymize := cmd.Flags().Bool("anonymize", false, "also rename identifiers and blank comments and strings, and check that it still fails")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		opts := server()
		var paths []string
		paths, opts.Command = splitServer(cmd, args)
		if err := checkMinimize(paths, *out, *limit); err != nil {
			return usageError(cmd, err)
		}
		ctx, stop := interruptible(cmd)
		defer stop()
		lab, e, err := triage.Reproduce(ctx, paths[0], opts)
		if err != nil {
			return err
		}
		defer lab.Close()
		warn(cmd, headline(e.Result.Outcome, e.Result.Title), "from "+sizeOfCase(e.Case))
		var m triage.Minimized
		if *anonymize {
			m, err = harvest.MinimizeAnonymous(ctx, lab, e, *out, *limit, config.StateDir())
		} else {
			m, err = lab.MinimizeTo(ctx, e, *out, *limit, showProgress(cmd))
		}
		if err != nil {
			return err
		}
		if !m.Finished {
			again := []string{"lspproxy", "minimize", *out, "--out", *out}
			if *anonymize { // In place, it would write this machine's paths into the result.
				again = []string{"lspproxy", "minimize", *out, "--anonymize", "--out", "NEW"}
			}
			warn(cmd, "stopped early. To go on: "+shellWords(withServer(again, opts)))
		}
		result := minimizeResult{*out, m.Result.Signature, m.Result.Title, m.Case.Bytes(), len(m.Case.Steps), m.Finished}
		return printResult(cmd, result, func(w io.Writer) {
			fmt.Fprintf(w, "%s: %s\n  %s\n", *out, sizeOfCase(m.Case), dashboard.Printable(result.Title))
			if triage.IsFolder(*out) {
				fmt.Fprintf(w, "  The report to file is %s\n", filepath.Join(*out, writeup.ReportFile))
			}
		})
	}
	return cmd
}

func showProgress(cmd *cobra.Command) func(*testcase.Case) {
	var shown time.Time
	return func(c *testcase.Case) {
		if time.Since(shown) >= time.Second {
			warn(cmd, "now "+sizeOfCase(c))
			shown = time.Now()
		}
	}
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
	return nil
}

func sizeOfCase(c *testcase.Case) string { return size(c.Bytes(), len(c.Steps)) }
