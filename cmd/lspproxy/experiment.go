package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lspproxy/lspproxy/internal/config"
	"github.com/lspproxy/lspproxy/internal/experiment"
)

func newExperimentCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "experiment PATH... -- SERVER ARGS... [-- SERVER ARGS...]",
		Short: "Compare the strategies on some servers, at equal processor time",
		Long: "Run each arm on each server several times, and write a table and plots of coverage over time.\n" +
			"Ctrl-C stops it, and the same command goes on with the trials that are left.",
		Example: "  lspproxy experiment sessions/ -- clangd -- gopls\n  lspproxy experiment sessions/ --arm full,lspfuzz --trials 1 --time 1m -- clangd",
	}
	var opts experiment.Options
	flags := cmd.Flags()
	flags.StringVar(&opts.Out, "out", "lspproxy-experiment", "`folder` for the trials and the results")
	flags.StringSliceVar(&opts.Arms, "arm", nil, "run only the arms of these `names`: "+strings.Join(experiment.Arms(), ", "))
	flags.IntVar(&opts.Trials, "trials", 3, "how often each arm runs on each server")
	flags.DurationVar(&opts.Time, "time", 5*time.Minute, "length of a trial")
	flags.IntVar(&opts.Jobs, "jobs", 0, "how many trials run at once (default: one on each core)")
	for _, name := range []string{"out", "time", "jobs"} {
		config.OwnSetting(cmd, name)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var words []string
		opts.Paths, words = splitServer(cmd, args)
		for dash := slices.Index(words, "--"); dash >= 0; dash = slices.Index(words, "--") {
			opts.Servers, words = append(opts.Servers, words[:dash]), words[dash+1:]
		}
		opts.Servers, opts.Log = append(opts.Servers, words), logger(cmd)
		if opts.Program, err = os.Executable(); err != nil {
			return err
		}
		ctx, stop := interruptible(cmd)
		defer stop()
		results, err := experiment.Run(ctx, opts)
		if err != nil {
			return err
		}
		return printResult(cmd, results, func(w io.Writer) {
			if len(results.Servers) > 0 {
				results.Write(w)
				fmt.Fprintf(w, "\nThe whole table and the plots are in %s\n", filepath.Join(opts.Out, "results.md"))
			}
		})
	}
	return cmd
}
