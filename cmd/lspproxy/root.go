package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/lspproxy/lspproxy/internal/config"
	"github.com/lspproxy/lspproxy/internal/version"
)

// newRootCommand returns the relay with every other command beneath it. Each
// command has a file of its own, and each of its flags is also a setting.
func newRootCommand() *cobra.Command {
	root := newRelayCommand()
	root.AddCommand(
		newSessionsCommand(),
		newShowCommand(),
		newStatusCommand(),
		newPauseCommand(),
		newResumeCommand(),
		newMarkCommand(),
		newReplayCommand(),
		newFuzzCommand(),
		newFindingsCommand(),
		newMinimizeCommand(),
		newReportCommand(),
		newSeedsCommand(),
		newHarvestCommand(),
		newImportCommand(),
		newCoverCommand(),
		newExperimentCommand(),
		newDoctorCommand(),
		newShimCommand(),
		newSetupCommand(),
		newCompletionCommand(),
	)
	root.SilenceErrors, root.SilenceUsage = true, true
	root.Version = version.String()
	root.SetHelpCommand(newHelpCommand())
	root.InitDefaultHelpCmd()
	root.PersistentPreRunE = applySettings
	root.SetFlagErrorFunc(usageError)
	flags := root.PersistentFlags()
	flags.Bool("json", false, "print the result as JSON")
	flags.String("config", "", "settings `file` (default ~/.config/lspproxy/lspproxy.toml)")
	flags.String("sessions", "", "`folder` of recorded sessions (default ~/.local/state/lspproxy/sessions)")
	groupCommands(root)
	completeFlags(root, flagValues())
	return root
}

func applySettings(cmd *cobra.Command, _ []string) error {
	if !cmd.HasParent() {
		return nil // The relay applies them itself, because it outlives a bad one.
	}
	if cmd.Name() == cobra.ShellCompRequestCmd {
		return nil
	}
	if dir, err := os.Getwd(); err == nil {
		_, ignored, _ := config.Recording{}.Narrow(cmd, dir)
		warn(cmd, ignored...)
	}
	return config.Apply(cmd)
}

// usageError adds the next step to a mistake on the command line.
func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w: see %s --help", err, cmd.CommandPath())
}

// splitServer returns the arguments before "--" and the server's command after it.
func splitServer(cmd *cobra.Command, args []string) (paths, server []string) {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		return args[:dash], args[dash:]
	}
	return args, nil
}

// sessionsDir returns the folder that the relay records into.
func sessionsDir(cmd *cobra.Command) (string, error) {
	if dir, _ := cmd.Flags().GetString("sessions"); dir != "" {
		return dir, nil
	}
	if state := config.StateDir(); state != "" {
		return filepath.Join(state, "sessions"), nil
	}
	return "", errors.New("there is no home folder for sessions: name one with --sessions")
}

func wantsJSON(cmd *cobra.Command) bool {
	wanted, _ := cmd.Flags().GetBool("json")
	return wanted
}

// printResult prints result under --json. Otherwise it calls plain, and aligns
// the columns that plain separates with tabs.
func printResult(cmd *cobra.Command, result any, plain func(w io.Writer)) error {
	if wantsJSON(cmd) {
		encoder := json.NewEncoder(cmd.OutOrStdout())
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(result)
	}
	w := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	plain(w)
	return w.Flush()
}

// printText is printResult for text whose tabs must stay.
func printText(cmd *cobra.Command, result any, text string) error {
	if wantsJSON(cmd) {
		return printResult(cmd, result, nil)
	}
	_, err := io.WriteString(cmd.OutOrStdout(), text)
	return err
}

// warn prints each message on a line of stderr.
func warn(cmd *cobra.Command, messages ...string) {
	for _, message := range messages {
		fmt.Fprintln(cmd.ErrOrStderr(), "lspproxy:", message)
	}
}
