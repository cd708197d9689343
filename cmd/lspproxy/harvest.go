package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/lspproxy/lspproxy/internal/config"
	"github.com/lspproxy/lspproxy/internal/dashboard"
	"github.com/lspproxy/lspproxy/internal/harvest"
	"github.com/lspproxy/lspproxy/internal/hub"
	"github.com/lspproxy/lspproxy/internal/redact"
)

func newHarvestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "harvest PATH... --to HUB [-- SERVER ARGS...]",
		Short: "Redact sessions, and share them with a team's hub",
		Long: "Mask secrets, e-mail addresses and the names of users and hosts, and share the sessions that are new.\n" +
			"Your code is shared, unless you add --anonymize. Patterns cannot find every secret: look with --dry-run first.\n" +
			"A path is a session, a folder of them, or with --anonymize a finding, which SERVER checks.",
		Example: "  lspproxy harvest ~/.local/state/lspproxy/sessions --dry-run | less\n" +
			"  lspproxy harvest sessions/ --to /mnt/team/hub --redact 'ACME-[0-9a-f]{12}'\n" +
			"  lspproxy harvest sessions/ --to nats://hub.example.com --anonymize --watch",
	}
	opts, flags := harvest.Options{Redact: redact.Local(), State: config.StateDir()}, cmd.Flags()
	flags.StringVar(&opts.To, "to", "", "the `hub`: a folder, or a nats:// URL")
	flags.BoolVar(&opts.Watch, "watch", false, "go on with new and growing sessions until interrupted")
	flags.BoolVar(&opts.Anonymize, "anonymize", false, "also rename identifiers, and blank comments and strings")
	dryRun := flags.Bool("dry-run", false, "share nothing: list what is masked, and write what would leave to a pipe or file")
	patterns := flags.StringArray("redact", nil, "also mask what matches this regular `expression`, or its group named secret (repeatable)")
	config.OwnSetting(cmd, "watch")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		opts.Log, opts.Server.Log = logger(cmd), logger(cmd)
		opts.Paths, opts.Server.Command = splitServer(cmd, args)
		if opts.Redact.Patterns, err = redact.Compile(*patterns); err != nil {
			return fmt.Errorf("--redact: %w", err)
		}
		if err := checkHarvest(opts, *dryRun); err != nil {
			return usageError(cmd, err)
		}
		if *dryRun {
			opts.DryRun = previewWriter(cmd)
		}
		ctx, stop := interruptible(cmd)
		defer stop()
		result, err := harvest.Run(ctx, opts)
		if err != nil {
			return err
		}
		if *dryRun && opts.DryRun != io.Discard {
			cmd.SetOut(cmd.ErrOrStderr())
		}
		if err := printResult(cmd, result, func(w io.Writer) { printHarvest(w, result, opts) }); err != nil || result.Failed == 0 || opts.Watch {
			return err
		}
		return fmt.Errorf("%d of the inputs could not be shared", result.Failed)
	}
	return cmd
}

func checkHarvest(opts harvest.Options, dryRun bool) error {
	switch {
	case len(opts.Paths) == 0:
		return errors.New("harvest needs the PATH of a session, or of a folder of them")
	case dryRun && opts.Watch:
		return errors.New("--dry-run looks once, so it cannot go with --watch")
	case !dryRun && opts.To == "":
		return errors.New("harvest needs --to HUB, or --dry-run")
	}
	return nil
}

// previewWriter keeps megabytes of sessions off a terminal, and out of --json.
func previewWriter(cmd *cobra.Command) io.Writer {
	if file, ok := cmd.OutOrStdout().(*os.File); wantsJSON(cmd) || ok && term.IsTerminal(int(file.Fd())) {
		return io.Discard
	}
	return cmd.OutOrStdout()
}

func printHarvest(w io.Writer, result harvest.Result, opts harvest.Options) {
	for _, p := range result.Previews {
		fmt.Fprintf(w, "%s: %d bytes\n", dashboard.Printable(p.Path), p.Size)
		for _, r := range p.Redactions {
			fmt.Fprintf(w, "  %s\t%d\t%s\n", r.Kind, r.Count, dashboard.Printable(r.Where))
		}
	}
	if opts.DryRun == nil {
		fmt.Fprintf(w, "Shared with %s: %d (%d unchanged). Redactions: %d\n", hub.Name(opts.To), result.Shared, result.Unchanged, result.Redactions)
	} else {
		fmt.Fprintf(w, "Would share: %d. Redactions: %d\n", result.Shared, result.Redactions)
	}
	for _, kind := range slices.Sorted(maps.Keys(result.Kinds)) {
		fmt.Fprintf(w, "  %s\t%d\n", kind, result.Kinds[kind])
	}
	switch {
	case result.Shared+result.Unchanged+result.Failed == 0:
		fmt.Fprintln(w, "There are no sessions there: record one with lspproxy -- SERVER")
	case opts.DryRun == io.Discard:
		fmt.Fprintln(w, "Nothing was shared. To see every byte that would leave, add | less or > FILE")
	}
}
