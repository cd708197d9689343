package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/lspproxy/lspproxy/internal/config"
	"github.com/lspproxy/lspproxy/internal/control"
	"github.com/lspproxy/lspproxy/internal/probe"
	"github.com/lspproxy/lspproxy/internal/retain"
	"github.com/lspproxy/lspproxy/internal/trust"
	"github.com/lspproxy/lspproxy/proxy"
	"github.com/lspproxy/lspproxy/recorder"
)

const (
	// defaultSnapshotSize holds about 200,000 lines of source.
	defaultSnapshotSize = 8 << 20
	// defaultKeepSize holds about 10 GB of sessions, once they are compressed.
	defaultKeepSize = 1 << 30
	defaultKeepDays = 90
)

func newRelayCommand() *cobra.Command {
	settings := config.Recording{Record: true, SnapshotSize: defaultSnapshotSize}
	keep := retain.Limits{Size: defaultKeepSize, Days: defaultKeepDays}
	cmd := &cobra.Command{
		Use:   "lspproxy [flags] -- SERVER [ARG...]",
		Short: "Record how an editor uses a language server, then fuzz the server from that",
		Example: `  lspproxy setup nvim         how to make your editor record
  lspproxy -- clangd          what it then runs in place of the server
  lspproxy fuzz --time 10m    once you have done some editing
  lspproxy findings           the bugs, each with a report to file`,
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
				return relay(cmd, server, &settings, &keep)
			}
		},
	}
	settings.Bind(cmd.Flags())
	cmd.Flags().Var((*config.Size)(&keep.Size), "keep-size", "remove the oldest sessions above this total; 0 is no limit")
	cmd.Flags().UintVar(&keep.Days, "keep-days", keep.Days, "remove sessions after this many `days`, unless marked or crashed; 0 is no limit")
	return cmd
}

func unknownCommand(cmd *cobra.Command, word string) error {
	if word == "false" || word == "true" {
		return fmt.Errorf("a switch takes its value after =, as in --record=%s", word)
	}
	if word == "version" {
		return errors.New(`unknown command "version": did you mean --version?`)
	}
	if near := cmd.SuggestionsFor(word); len(near) > 0 {
		return fmt.Errorf("unknown command %q: did you mean %q?", word, near[0])
	}
	return fmt.Errorf("unknown command %q: to relay a server of that name, run lspproxy -- %[2]s", word, word)
}

func relay(cmd *cobra.Command, server []string, settings *config.Recording, keep *retain.Limits) error {
	server, shimmed, err := probe.Enter(server)
	if err != nil {
		return err
	}
	var rec *recorder.Recorder
	var tidied func()
	r := proxy.Relay{Command: server, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Signals: proxy.NotifySignals()}
	// The editor gets its server whatever is wrong with the settings.
	options, err := recorderOptions(cmd, settings)
	if err != nil || !settings.Record {
		reason := "recording is turned off in the settings"
		if err != nil {
			reason = err.Error()
			warn(cmd, "not recording: "+reason)
		}
		defer control.UserFolder().ListenOff(server, reason)()
	} else {
		kinds := [...]recorder.Kind{proxy.FromClient: recorder.Client, proxy.FromServer: recorder.Server, proxy.Stderr: recorder.Stderr}
		options.Command = server
		// Without the entry, replay asks for the command, so a failure needs no word.
		options.Created = func() { _ = trust.Remember(server) }
		r.Started = func() { rec, tidied = recorder.Start(options), keep.Start(options.Dir, options.Warn) }
		r.Tap = func(stream proxy.Stream, data []byte) { rec.Record(kinds[stream], data) }
	}
	exit, err := probe.Run(cmd.Context(), r, shimmed)
	if err != nil {
		return err
	}
	if rec != nil {
		if exit.Dismissed {
			rec.Dismiss()
		}
		rec.Finish(exit.Status, exit.Signal)
		if session, crashed := rec.Crashed(); crashed {
			session, _ = filepath.Abs(session) // The user reads this in another folder.
			folder := strings.TrimSuffix(filepath.Base(session), filepath.Ext(session)) + "-report/"
			warn(cmd, "the server crashed. For a small bug report, run: "+shellWords([]string{"lspproxy", "minimize", session, "--out", folder}))
		}
		tidied()
	}
	return exitStatus(exit.Status)
}

// recorderOptions applies the settings, and narrows them by the files around the
// working directory now and by those around each document once that is known.
func recorderOptions(cmd *cobra.Command, settings *config.Recording) (recorder.Options, error) {
	var said sync.Map
	warnOnce := func(warnings ...string) {
		for _, warning := range warnings {
			if _, again := said.LoadOrStore(warning, true); !again {
				warn(cmd, warning)
			}
		}
	}
	scope := func(r config.Recording) recorder.Scope {
		return recorder.Scope{Skip: !r.Record, SnapshotSize: int64(r.SnapshotSize), Exclude: r.Exclude}
	}
	if err := config.Apply(cmd); err != nil {
		return recorder.Options{}, err
	}
	cwd, _ := os.Getwd()
	narrowed, warnings, narrowErr := settings.Narrow(cmd, cwd)
	*settings = narrowed
	warnOnce(warnings...)
	dir, err := sessionsDir(cmd)
	return recorder.Options{
		Dir: dir, ControlDir: string(control.UserFolder()), Scope: scope(narrowed),
		Warn: func(message string) { warn(cmd, message) },
		Narrow: func(dir string) (recorder.Scope, error) {
			allowed, warnings, err := config.InFolder(cmd, dir)
			if warnOnce(warnings...); err != nil {
				warnOnce(fmt.Sprintf("not recording under %s: %v", dir, err))
			}
			return scope(allowed), err
		},
	}, cmp.Or(err, narrowErr)
}
