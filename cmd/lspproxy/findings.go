package main

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lspproxy/lspproxy/internal/dashboard"
	"github.com/lspproxy/lspproxy/internal/outdir"
	"github.com/lspproxy/lspproxy/internal/triage"
)

func newFindingsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "findings [OUT]",
		Short: "List a campaign's findings",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			findings, err := readFindings(append(args, defaultOut)[0])
			if err != nil {
				return err
			}
			return verdict(printResult(cmd, findings, func(w io.Writer) { printFindings(w, findings) }), len(findings) > 0)
		},
	}
}

func readFindings(out string) ([]triage.Finding, error) {
	if err := outdir.Check(out); err != nil {
		return nil, err
	}
	store, err := triage.OpenStore(outdir.Findings(out))
	if err != nil {
		return nil, err
	}
	return store.List(), nil
}

func printFindings(w io.Writer, findings []triage.Finding) {
	if len(findings) == 0 {
		fmt.Fprintln(w, "No findings.")
	}
	for _, f := range findings {
		how := string(f.Phase)
		if !f.Confirmed {
			how = "not confirmed"
		}
		fmt.Fprintf(w, "%s (%s, seen %d×): %s\n  %s\n", f.Outcome, how, f.Count, dashboard.Printable(f.Title), f.Path)
	}
}

// verdict returns the error that gives a command its exit status.
func verdict(err error, found bool) error {
	if err == nil && found {
		return errFindings
	}
	return err
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// shellWords returns a command line that is safe to paste.
func shellWords(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
