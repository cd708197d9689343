package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lspproxy/lspproxy/internal/preset"
	"github.com/lspproxy/lspproxy/internal/setup"
	"github.com/lspproxy/lspproxy/internal/shim"
)

func newSetupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "setup " + strings.Join(setup.Editors(), "|") + " [SERVER...]",
		Short: "Print the configuration that makes an editor record",
		Long: "Print the configuration that makes an editor record all its servers, or the named ones.\n" +
			"It changes none of your files. Shims, and the Neovim plugin if it is not installed, go in ~/.local/share/lspproxy.",
		Example: `  lspproxy setup nvim
  lspproxy setup helix clangd gopls >> ~/.config/helix/languages.toml
  lspproxy setup vscode /usr/bin/clangd-19 --sessions ~/lsp-sessions`,
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return setup.Editors(), cobra.ShellCompDirectiveNoFileComp
			}
			return preset.Names(), cobra.ShellCompDirectiveDefault
		},
	}
	pinned := pinSessions(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return usageError(cmd, errors.New("name an editor, one of "+strings.Join(setup.Editors(), ", ")))
		}
		if dash := cmd.ArgsLenAtDash(); dash >= 0 && len(args) > dash+1 {
			return usageError(cmd, errors.New("name servers without their arguments, which the editor supplies"))
		}
		relay, err := shim.Self()
		if err != nil {
			return err
		}
		c, err := setup.Write(args[0], setup.Request{Relay: relay, Sessions: pinned(), Servers: args[1:]})
		if err != nil {
			return err
		}
		if err = printText(cmd, c, c.Text); !wantsJSON(cmd) {
			cmd.PrintErrln("\n" + strings.Join(c.Notes, "\n"))
		}
		return err
	}
	return cmd
}
