package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lspproxy/lspproxy/internal/config"
	"github.com/lspproxy/lspproxy/internal/logimport"
)

func newImportCommand() *cobra.Command {
	var opts logimport.Options
	cmd := &cobra.Command{
		Use:   "import LOG... --out DIR",
		Short: "Turn an editor's or a server's own log into sessions",
		Long: `Turn an editor's or a server's own log into sessions, one for each run of a server.
The log can be pasted from an issue, and - reads standard input. To get one:

  Neovim    vim.lsp.log.set_level("debug"), then lsp.log
  VS Code   the extension's trace.server setting at "verbose", then its output channel
  clangd    --log=verbose, or --input-mirror-file=FILE
  gopls     -rpc.trace -logfile=FILE
  Any       a copy of the bytes in one direction or both`,
		Example: `  lspproxy import issue.md --out bug/ && lspproxy minimize bug/ --out small/
  lspproxy import lsp.log --out sessions/ --workspace ~/src/project
  lspproxy import client.bin server.bin --out sessions/`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 || opts.Out == "" {
				return usageError(cmd, errors.New("import needs a LOG, or - for standard input, and --out DIR for the sessions"))
			}
			opts.Logs, opts.Stdin = args, cmd.InOrStdin()
			result, err := logimport.Import(cmd.Context(), opts)
			warn(cmd, result.Warnings...)
			if len(result.Sessions) == 0 {
				return err
			}
			for _, s := range result.Sessions {
				for _, note := range s.Missing {
					warn(cmd, s.Path+": "+note)
				}
			}
			return cmp.Or(printResult(cmd, result.Sessions, func(w io.Writer) { printImported(w, result.Sessions) }), err)
		},
	}
	cmd.Flags().StringVar(&opts.Out, "out", "", "`folder` for the sessions")
	cmd.Flags().StringVar(&opts.Workspace, "workspace", "", "`folder` with a copy of the project, for the files that the log lacks")
	config.OwnSetting(cmd, "out")
	config.OwnSetting(cmd, "workspace")
	return cmd
}

func printImported(w io.Writer, sessions []logimport.Session) {
	fmt.Fprintln(w, "SESSION\tFORMAT\tSERVER\tMESSAGES\tNOTE")
	for _, s := range sessions {
		note := s.Crash
		if s.Existed {
			note = "(imported before) " + note
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%d\t%s\n", s.Path, s.Format, cmp.Or(s.Server, "-"), s.Messages, note)
	}
	crashed := slices.IndexFunc(sessions, func(s logimport.Session) bool { return s.Replayable && s.Crash != "" })
	first := slices.IndexFunc(sessions, func(s logimport.Session) bool { return s.Replayable })
	if first < 0 {
		return
	}
	s := sessions[first]
	next := []string{"lspproxy", "replay", s.Path}
	if crashed >= 0 {
		s = sessions[crashed]
		next = []string{"lspproxy", "minimize", s.Path, "--out", "bug/"}
	}
	if !s.HasPreset {
		next = append(next, "--", "SERVER")
	}
	fmt.Fprintf(w, "\nNext: %s\n", shellWords(next))
}
