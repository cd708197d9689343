package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/lspproxy/lspproxy/internal/casename"
	"github.com/lspproxy/lspproxy/internal/config"
	"github.com/lspproxy/lspproxy/internal/habits"
	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/seedgen"
	"github.com/lspproxy/lspproxy/testcase"
)

func newSeedsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "seeds PATH... --out DIR",
		Short: "Cut sessions into seeds, and show the habits in them",
		Long: "Cut sessions into short episodes, and write each as a case file named by its content.\n" +
			"A path is a session, a case, a source file, or a folder of any of them.",
		Example: `  lspproxy seeds sessions/ --out seeds/
  lspproxy seeds sessions/ --out seeds/ --watch    follow the editing as it goes on`,
		RunE: writeSeeds,
	}
	cmd.Flags().String("out", "", "`folder` to write the seeds into")
	config.OwnSetting(cmd, "out")
	cmd.Flags().Bool("watch", false, "go on with new and growing sessions until interrupted")
	return cmd
}

// seedsResult counts all the seeds in the inputs, and those that were not yet written.
type seedsResult struct {
	Seeds  int            `json:"seeds"`
	New    int            `json:"new"`
	Habits *habits.Habits `json:"habits"`
}

func writeSeeds(cmd *cobra.Command, paths []string) error {
	out, _ := cmd.Flags().GetString("out")
	if len(paths) == 0 || out == "" {
		return usageError(cmd, errors.New("seeds needs a PATH to read and --out DIR to write"))
	}
	var cases []*testcase.Case
	var result seedsResult
	save := casename.Saver(out)
	err := eachInput(cmd, paths, func(in seedgen.Input) (int, error) {
		added, err := save(in.Cases)
		if err != nil {
			return 0, fmt.Errorf("cannot write seeds: %w: name another folder with --out", err)
		}
		cases, result.New = append(cases, in.Cases...), result.New+added
		return added, nil
	})
	if err != nil {
		return err
	}
	if len(cases) == 0 {
		warn(cmd, "found no editing and no source files: record a session with lspproxy -- SERVER")
	}
	parser := syntax.NewParser()
	defer parser.Close()
	result.Seeds, result.Habits = len(cases), habits.Learn(cases, parser)
	return printResult(cmd, result, func(w io.Writer) {
		fmt.Fprintf(w, "Seeds in %s: %d (%d new)\n", out, result.Seeds, result.New)
		result.Habits.Describe(w)
	})
}

// eachInput saves the seeds at paths, and under --watch those that follow.
func eachInput(cmd *cobra.Command, paths []string, save func(seedgen.Input) (added int, err error)) error {
	log := logger(cmd)
	if watch, _ := cmd.Flags().GetBool("watch"); !watch {
		inputs, err := seedgen.Seeds(cmd.Context(), paths, log)
		for i := 0; i < len(inputs) && err == nil; i++ {
			_, err = save(inputs[i])
		}
		return err
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	warn(cmd, "watching for sessions: press Ctrl-C to stop")
	var failure error
	err := seedgen.Watch(ctx, paths, log, func(in seedgen.Input) {
		if added, err := save(in); err != nil {
			failure = err
			stop()
		} else if added > 0 {
			warn(cmd, fmt.Sprintf("%s: %d new", in.Path, added))
		}
	})
	return errors.Join(err, failure)
}

// A messageHandler prints log records as warn does. Their messages are whole
// sentences, so it leaves out attributes.
type messageHandler struct{ cmd *cobra.Command }

func (messageHandler) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelInfo
}
func (h messageHandler) WithAttrs([]slog.Attr) slog.Handler { return h }
func (h messageHandler) WithGroup(string) slog.Handler      { return h }

func (h messageHandler) Handle(_ context.Context, r slog.Record) error {
	warn(h.cmd, r.Message)
	return nil
}
