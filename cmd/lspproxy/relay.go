package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lspproxy/lspproxy/internal/config"
	"github.com/lspproxy/lspproxy/internal/probe"
	"github.com/lspproxy/lspproxy/internal/trust"
	"github.com/lspproxy/lspproxy/proxy"
	"github.com/lspproxy/lspproxy/recorder"
)

// defaultSnapshotSize holds about 200,000 lines of source.
const defaultSnapshotSize = 8 << 20

func newRelayCommand() *cobra.Command {
	settings := config.Recording{Record: true, SnapshotSize: defaultSnapshotSize}
	cmd := &cobra.Command{
		Use:   "lspproxy [flags] -- SERVER [ARG...]",
		Short: "Record how an editor uses a language server, then fuzz the server from that",
		Example: `  lspproxy --sessions sessions -- clangd    as the server command in your editor
  lspproxy fuzz sessions                    once you have done some editing`,
		Args:                       cobra.ArbitraryArgs,
		SuggestionsMinimumDistance: 2,
		DisableFlagsInUseLine:      true,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch words, server := splitServer(cmd, args); {
			case len(words) > 0:
				return unknownCommand(cmd, words[0])
			case len(server) == 0:
				cmd.PrintErrln(cmd.UsageString())
				return errors.New("name a command, or a server after --")
			default:
				return relay(cmd, server, &settings)
			}
		},
	}
	settings.Bind(cmd.Flags())
	return cmd
}

func unknownCommand(cmd *cobra.Command, word string) error {
	if word == "false" || word == "true" {
		return fmt.Errorf("a switch takes its value after =, as in --record=%s", word)
	}
	if near := cmd.SuggestionsFor(word); len(near) > 0 {
		return fmt.Errorf("unknown command %q: did you mean %q?", word, near[0])
	}
	return fmt.Errorf("unknown command %q: to relay a server of that name, run lspproxy -- %[2]s", word, word)
}

func relay(cmd *cobra.Command, server []string, settings *config.Recording) error {
	server, shimmed, err := probe.Enter(server)
	if err != nil {
		return err
	}
	var rec *recorder.Recorder
	r := proxy.Relay{Command: server, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Signals: proxy.NotifySignals()}
	// The editor gets its server whatever is wrong with the settings.
	options, err := recorderOptions(cmd, settings)
	if err != nil {
		warn(cmd, "not recording: "+err.Error())
	} else if settings.Record {
		kinds := [...]recorder.Kind{proxy.FromClient: recorder.Client, proxy.FromServer: recorder.Server, proxy.Stderr: recorder.Stderr}
		options.Command = server
		// Without the entry, replay asks for the command, so a failure needs no word.
		options.Created = func() { _ = trust.Remember(server) }
		r.Started = func() { rec = recorder.Start(options) }
		r.Tap = func(stream proxy.Stream, data []byte) { rec.Record(kinds[stream], data) }
	}
	exit, err := probe.Run(cmd.Context(), r, shimmed)
	if err != nil {
		return err
	}
	if rec != nil {
		rec.Finish(exit.Status, exit.Signal)
		if session, cut := rec.CutShort(); cut && exit.Status != 0 && !exit.Dismissed {
			session, _ = filepath.Abs(session) // The user reads this in another folder.
			folder := strings.TrimSuffix(filepath.Base(session), filepath.Ext(session)) + "-report/"
			warn(cmd, "the server crashed. For a small bug report, run: "+shellWords([]string{"lspproxy", "minimize", session, "--out", folder}))
		}
	}
	return exitStatus(exit.Status)
}

// recorderOptions applies the settings, and narrows them by the files around the
// working directory now and by those around the workspace once that is known.
func recorderOptions(cmd *cobra.Command, settings *config.Recording) (recorder.Options, error) {
	var said []string
	narrow := func(dir string) (err error) {
		var warnings []string
		*settings, warnings, err = settings.Narrow(cmd, dir)
		for _, warning := range warnings {
			if !slices.Contains(said, warning) {
				said = append(said, warning)
				warn(cmd, warning)
			}
		}
		return err
	}
	cwd, _ := os.Getwd()
	if err := config.Apply(cmd); err != nil {
		return recorder.Options{}, err
	}
	dir, err := sessionsDir(cmd)
	return recorder.Options{
		Dir:  dir,
		Warn: func(message string) { warn(cmd, message) },
		Scope: func(root string) (recorder.Scope, error) {
			err := narrow(root)
			return recorder.Scope{Skip: !settings.Record, SnapshotSize: int64(settings.SnapshotSize), Exclude: settings.SnapshotExclude}, err
		},
	}, cmp.Or(err, narrow(cwd))
}
