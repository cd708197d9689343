package main

import (
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lspproxy/lspproxy/internal/experiment"
	"github.com/lspproxy/lspproxy/internal/syntax"
)

func newCompletionCommand() *cobra.Command {
	shells := map[string]func(*cobra.Command, io.Writer) error{
		"bash":       func(root *cobra.Command, w io.Writer) error { return root.GenBashCompletionV2(w, true) },
		"fish":       func(root *cobra.Command, w io.Writer) error { return root.GenFishCompletion(w, true) },
		"powershell": (*cobra.Command).GenPowerShellCompletionWithDesc,
		"zsh":        (*cobra.Command).GenZshCompletion,
	}
	return &cobra.Command{
		Use:   "completion bash|zsh|fish|powershell",
		Short: "Print the script that completes commands in a shell",
		Example: `  source <(lspproxy completion bash)    in ~/.bashrc, with the package bash-completion
  source <(lspproxy completion zsh)     in ~/.zshrc, after compinit
  lspproxy completion fish > ~/.config/fish/completions/lspproxy.fish
  lspproxy completion powershell | Out-String | Invoke-Expression`,
		PersistentPreRun:  ignoreSettings,
		ValidArgsFunction: oneOf(slices.Sorted(maps.Keys(shells))...),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 || shells[args[0]] == nil {
				return usageError(cmd, errors.New("name one shell: bash, zsh, fish or powershell"))
			}
			var script strings.Builder
			if err := shells[args[0]](cmd.Root(), &script); err != nil {
				return err
			}
			return printText(cmd, map[string]string{"text": script.String()}, script.String())
		},
	}
}

// oneOf completes a command's only argument.
func oneOf(words ...string) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return words, cobra.ShellCompDirectiveNoFileComp
	}
}

// flagValues lists the values of the flags that have only a few.
func flagValues() map[string][]string {
	values := map[string][]string{
		"coverage":  {"auto", "afl", "counters", "breakpoints", "v8", "replies", "none"},
		"no-oracle": {"panic", "memory", "protocol", "desync"},
		"strategy":  strategies,
		"arm":       experiment.Arms(),
	}
	for _, language := range syntax.Languages() {
		values["language"] = append(values["language"], language.Name)
	}
	return values
}

// completeFlags tells the shell what each flag of cmd and beneath it takes: one of
// its values, or else what its help calls the value.
func completeFlags(cmd *cobra.Command, values map[string][]string) {
	directives := map[string]cobra.ShellCompDirective{
		"file": cobra.ShellCompDirectiveDefault, "path": cobra.ShellCompDirectiveDefault, "folder": cobra.ShellCompDirectiveFilterDirs,
	}
	register := func(flag *pflag.Flag) {
		placeholder, _ := pflag.UnquoteUsage(flag)
		directive, isPath := directives[placeholder]
		if !isPath {
			directive = cobra.ShellCompDirectiveNoFileComp
		}
		// It fails only for a flag that has a completion of its own.
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(values[flag.Name], directive))
	}
	cmd.Flags().VisitAll(register)
	cmd.PersistentFlags().VisitAll(register)
	for _, child := range cmd.Commands() {
		completeFlags(child, values)
	}
}
