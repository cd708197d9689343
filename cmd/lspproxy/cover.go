package main

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/lspproxy/lspproxy/internal/config"
	"github.com/lspproxy/lspproxy/internal/cover"
	"github.com/lspproxy/lspproxy/internal/dashboard"
)

func newCoverCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "cover PATH... [-- SERVER ARGS...]",
		Short:   "Measure what sessions, cases, source files or a campaign reach",
		Example: "  lspproxy cover sessions/ --functions | grep ^missed\n  lspproxy cover lspproxy-out --out smallest/",
	}
	var opts cover.Options
	server := bindCoverageFlags(cmd)
	cmd.Flags().BoolVar(&opts.Functions, "functions", false, "list the covered and the missed functions")
	cmd.Flags().StringVar(&opts.Out, "out", "", "write a smallest corpus with the same coverage to this `folder`")
	cmd.Flags().BoolVar(&opts.OverTime, "over-time", false, "run a campaign's corpus in the order in which it was found, after an idle server")
	config.OwnSetting(cmd, "out")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		opts.Server = server()
		if opts.Paths, opts.Server.Command = splitServer(cmd, args); len(opts.Paths) == 0 {
			return usageError(cmd, errors.New("cover needs the PATH of some inputs"))
		}
		shown := time.Now()
		opts.Progress = func(pass, done, total int) {
			if time.Since(shown) > 5*time.Second {
				warn(cmd, fmt.Sprintf("pass %d: %d of %d cases", pass, done, total))
				shown = time.Now()
			}
		}
		ctx, stop := interruptible(cmd)
		defer stop()
		r, err := cover.Measure(ctx, opts)
		if err != nil {
			return err
		}
		return printResult(cmd, r, func(w io.Writer) { printCoverage(w, r, opts.Out) })
	}
	return cmd
}

func printCoverage(w io.Writer, r cover.Result, out string) {
	covered := 0
	for _, f := range r.Functions {
		word := "missed"
		if f.Reached > 0 {
			word, covered = "covered", covered+1
		}
		fmt.Fprintf(w, "%s\t%d/%d\t%s\t%s\n", word, f.Reached, f.Blocks, f.Module, dashboard.Printable(f.Name))
	}
	fmt.Fprintf(w, "Coverage by %s: %s, from %s cases\n", r.Mode, dashboard.Grouped(r.Total), dashboard.Grouped(r.Cases))
	if r.Idle > 0 {
		fmt.Fprintf(w, "Of that, an idle server reaches %s, and the seeds %s more. The curve is in --json\n", dashboard.Grouped(r.Idle), dashboard.Grouped(r.Seeds))
	}
	if len(r.Functions) > 0 {
		fmt.Fprintf(w, "Functions: %s of %s covered\n", dashboard.Grouped(covered), dashboard.Grouped(len(r.Functions)))
	}
	if r.Failed > 0 {
		fmt.Fprintf(w, "Cases that bring the server down: %d. See them with lspproxy replay\n", r.Failed)
	}
	if out != "" {
		fmt.Fprintf(w, "Cases written to %s: %s\n", out, dashboard.Grouped(r.Kept))
	}
}
