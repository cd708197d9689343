package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// groupCommands sorts the commands of the root's help under headings.
func groupCommands(root *cobra.Command) {
	for _, group := range []struct{ title, commands string }{
		{"Set up:", "setup shim doctor completion help"},
		{"Record:", "status pause resume mark sessions show import"},
		{"Fuzz:", "fuzz seeds cover experiment"},
		{"Report:", "findings replay minimize report"},
		{"Share:", "harvest hub"},
	} {
		for _, cmd := range root.Commands() {
			if !slices.Contains(strings.Fields(group.commands), cmd.Name()) {
				continue
			}
			if cmd.GroupID = group.title; !root.ContainsGroup(group.title) {
				root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
			}
		}
	}
}

// newHelpCommand replaces cobra's, which exits with 0 for an unknown command.
func newHelpCommand() *cobra.Command {
	return &cobra.Command{
		Use:              "help [COMMAND]",
		Short:            "Explain a command",
		Example:          "  lspproxy help fuzz",
		PersistentPreRun: ignoreSettings,
		ValidArgsFunction: func(cmd *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
			for _, other := range cmd.Root().Commands() {
				if !other.Hidden {
					names = append(names, cobra.CompletionWithDesc(other.Name(), other.Short))
				}
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			topic, rest, _ := cmd.Root().Find(args) // The root takes any words.
			if !topic.HasParent() && len(rest) > 0 {
				return unknownCommand(topic, rest[0])
			}
			topic.InitDefaultHelpFlag()
			topic.InitDefaultVersionFlag()
			return topic.Help()
		},
	}
}

// ignoreSettings keeps a command working while the settings file is broken.
func ignoreSettings(*cobra.Command, []string) {}
