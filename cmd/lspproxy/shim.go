package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/lspproxy/lspproxy/internal/config"
	"github.com/lspproxy/lspproxy/internal/preset"
	"github.com/lspproxy/lspproxy/internal/shim"
)

func newShimCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "shim NAME --out DIR",
		Short: "Make a stand-in for a server that records it",
		Long: "Make an executable named like the server, for editors that take only a path.\n" +
			"It records when an editor speaks LSP to it. Any other use, such as --version, passes through.",
		Example: `  lspproxy shim gopls --out ~/shims
  lspproxy shim clangd --out ~/shims --server /usr/lib/llvm-19/bin/clangd`,
		ValidArgsFunction: oneOf(preset.Names()...),
	}
	var s shim.Shim
	out := cmd.Flags().String("out", "", "`folder` for the shim")
	cmd.Flags().StringVar(&s.Server, "server", "", "`path` of the real server (default the next NAME on PATH that is not a shim)")
	config.OwnSetting(cmd, "out")
	config.OwnSetting(cmd, "server")
	pinned := pinSessions(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if len(args) != 1 || *out == "" {
			return usageError(cmd, errors.New("name one server, and a folder with --out"))
		}
		if s.Relay, err = shim.Self(); err != nil {
			return err
		}
		s.Sessions = pinned()
		path, err := shim.Write(*out, args[0], s)
		if err != nil {
			return err
		}
		if _, err := shim.LookPath(path); err != nil {
			warn(cmd, errors.Unwrap(err).Error())
		}
		return printText(cmd, map[string]string{"path": path}, path+"\n")
	}
	return cmd
}

// pinSessions returns a function that gives the sessions folder if an editor's relay
// would not find it by itself, as it does the one in the user's settings file.
func pinSessions(cmd *cobra.Command) func() string {
	var pinned string
	cmd.PersistentPreRunE = func(cmd *cobra.Command, args []string) error {
		flags := cmd.Flags()
		passing := flags.Changed("sessions") || flags.Changed("config") || os.Getenv("LSPPROXY_SESSIONS")+os.Getenv("LSPPROXY_CONFIG") != ""
		err := applySettings(cmd, args)
		if passing {
			pinned, _ = flags.GetString("sessions")
		}
		return err
	}
	return func() string { return pinned }
}
