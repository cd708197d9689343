package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lspproxy/lspproxy/fuzzcore"
	"github.com/lspproxy/lspproxy/internal/config"
	"github.com/lspproxy/lspproxy/internal/dashboard"
	"github.com/lspproxy/lspproxy/internal/outdir"
	"github.com/lspproxy/lspproxy/internal/report"
	"github.com/lspproxy/lspproxy/internal/servers"
	"github.com/lspproxy/lspproxy/internal/triage"
	"github.com/lspproxy/lspproxy/internal/writeup"
	"github.com/lspproxy/lspproxy/recorder"
)

const defaultOut = "lspproxy-out"

var strategies = []string{"full", "text", "lspfuzz", "nc", "2d", "gram", "bin", "unguided", "lspfuzz-seeded"}

func newFuzzCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fuzz [PATH...] [-- SERVER ARGS...]",
		Short: "Run or resume a fuzzing campaign",
		Long: "Fuzz a server from sessions, cases, source files, or folders of them.\n" +
			"Without a path it uses the sessions folder, and without a server the recorded one.\n" +
			"With --hub it is one worker of many, and uses only the paths that are named.\n" +
			"Ctrl-C stops it, and the same command resumes it.",
		Example: "  lspproxy fuzz sessions/ --time 10m\n  lspproxy fuzz src/ -- clangd\n  lspproxy fuzz --language lua -- lua-language-server\n" +
			"  lspproxy fuzz --watch -- gopls\n  lspproxy fuzz --hub nats://hub.example.com -- gopls",
	}
	var opts fuzzcore.Options
	server, gate, flags := bindCoverageFlags(cmd), bindGate(cmd), cmd.Flags()
	flags.StringVar(&opts.Out, "out", defaultOut, "the campaign's `folder`")
	flags.StringVar(&opts.Hub, "hub", "", "share the corpus and findings with other workers at this `address`, a folder or nats:// URL, and take in its sessions")
	flags.BoolVar(&opts.Watch, "watch", false, "take in sessions that are added to the paths while it runs")
	config.OwnSetting(cmd, "watch")
	flags.DurationVar(&opts.Time, "time", 0, "stop after this long, such as 90s or 2h")
	flags.IntVar(&opts.Cases, "cases", 0, "stop after this many cases")
	flags.BoolVar(&opts.UntilCrash, "until-crash", false, "stop once a new crash is confirmed and minimised")
	flags.IntVar(&opts.Jobs, "jobs", 1, "how many cases run at once")
	flags.Uint64Var(&opts.Seed, "seed", 0, "start the random choices from this number")
	flags.StringVar(&opts.Strategy, "strategy", "full", "`name` of the strategy, of which all but the first two are for comparison: "+strings.Join(strategies, ", "))
	flags.StringVar(&opts.Language, "language", "", "`name` of the language to generate programs in")
	flags.StringArrayVar(&opts.Fragments, "fragments", nil, "also take code fragments from this `folder`")
	opts.FragmentRate = flags.Float64("fragment-rate", 0.2, "chance that new code comes from a fragment, not from the grammar")
	flags.Float64Var(&opts.Havoc, "havoc", 0, "probability of havoc; with --operators and --splice it sums to 1 (default a third each)")
	flags.Float64Var(&opts.Operators, "operators", 0, "probability of a string-level operator")
	flags.Float64Var(&opts.Splice, "splice", 0, "probability of splicing")
	opts.MinimizeShare = flags.Float64("minimize-share", 0.2, "most of the time that goes to minimising findings")
	stats := flags.Bool("stats", false, "also print the yield of each mutator and method")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		opts.Server, opts.Known = server(), gate.known
		opts.Paths, opts.Server.Command = splitServer(cmd, args)
		// A worker never reaches for the user's own recordings: only a person shares those.
		if len(opts.Paths) == 0 && opts.Hub == "" && (opts.Language == "" || opts.Watch) {
			opts.Paths = recordedSessions(cmd, opts)
		}
		if err := checkSharing(cmd, opts); err != nil {
			return err
		}
		return fuzz(cmd, opts, gate, *stats)
	}
	return cmd
}

// checkSharing keeps a worker's own sessions from getting round what the user has set for harvest.
func checkSharing(cmd *cobra.Command, opts fuzzcore.Options) error {
	if opts.Hub == "" {
		return nil
	}
	paths := opts.Paths
	if earlier := new(fuzzcore.Status); len(paths) == 0 && outdir.Read(opts.Out, earlier) == nil {
		paths = earlier.Inputs // A campaign that resumes reads them again.
	}
	var sessions []string
	for _, path := range paths {
		found, _ := recorder.Find(path) // The campaign reports a bad path.
		sessions = append(sessions, found...)
	}
	harvest, _, _ := cmd.Root().Find([]string{"harvest"})
	harvest.Flags().AddFlag(cmd.Flag("config"))
	if err := config.Apply(harvest); err != nil || !slices.ContainsFunc(sessions, recorder.IsSession) {
		return err
	}
	if anonymize, _ := harvest.Flags().GetBool("anonymize"); anonymize || harvest.Flags().Changed("redact") {
		return errors.New("your settings for harvest hide more than fuzz --hub would: share those sessions with lspproxy harvest, and name none here, with a new --out")
	}
	return nil
}

// recordedSessions returns the sessions folder, if it holds anything or is to be
// watched. A campaign that has begun without inputs takes it once that has its server.
func recordedSessions(cmd *cobra.Command, opts fuzzcore.Options) []string {
	dir, _ := sessionsDir(cmd)
	if entries, _ := os.ReadDir(dir); len(entries) == 0 && (!opts.Watch || os.MkdirAll(dir, 0o700) != nil) {
		return nil
	}
	var earlier fuzzcore.Status
	if outdir.Exists(opts.Out) && (outdir.Read(opts.Out, &earlier) != nil || len(earlier.Inputs) > 0 || earlier.Hub != "") {
		return nil
	}
	sessions, _ := recorder.Find(dir)
	if earlier.Corpus > 0 && !opts.Watch && !slices.ContainsFunc(sessions, func(path string) bool { return recordedWith(path, earlier.Server) }) {
		return nil
	}
	return []string{dir}
}

func recordedWith(session string, server []string) bool {
	r, err := recorder.Open(session)
	if err != nil {
		return false
	}
	defer r.Close()
	return servers.Name(r.Header.Command) == servers.Name(server)
}

func fuzz(cmd *cobra.Command, opts fuzzcore.Options, gate *gate, stats bool) error {
	ctx, stop := interruptible(cmd)
	defer stop()
	view := dashboard.New(cmd.ErrOrStderr())
	cmd.SetErr(view)
	opts.Progress = view.Update
	status, err := fuzzcore.Run(ctx, opts)
	view.Close()
	if errors.Is(err, context.Canceled) {
		return errors.New("interrupted before the campaign began")
	}
	if err != nil {
		return err
	}
	findings, err := triage.CampaignFindings(opts.Out, logger(cmd))
	if err != nil {
		return err
	}
	gate.known.Mark(findings)
	err = printResult(cmd, status, func(w io.Writer) {
		dashboard.Summary(w, status)
		if stats {
			dashboard.Tables(w, status)
		}
		if len(findings) > 0 {
			fmt.Fprintln(w)
			printFindings(w, findings)
			replay := withServer([]string{"lspproxy", "replay", findings[0].Path}, opts.Server)
			fmt.Fprintf(w, "\nEach folder has a %s. To see one fail again: %s\n", writeup.ReportFile, shellWords(replay))
		}
	})
	return cmp.Or(err, gate.decide(report.Checks(findings)))
}
