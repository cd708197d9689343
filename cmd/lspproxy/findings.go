package main

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/config"
	"github.com/lspproxy/lspproxy/internal/dashboard"
	"github.com/lspproxy/lspproxy/internal/hub"
	"github.com/lspproxy/lspproxy/internal/report"
	"github.com/lspproxy/lspproxy/internal/triage"
	"github.com/lspproxy/lspproxy/internal/writeup"
)

func newFindingsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "findings [OUT | HUB]",
		Short:   "List a campaign's findings, or a whole fleet's",
		Long:    "List a campaign's findings. For a hub, list its workers too, and copy its findings to this machine.",
		Example: "  lspproxy findings --json > known.json\n  lspproxy findings nightly --known known.json --sarif new.sarif\n  lspproxy findings nats://hub.example.com",
		Args:    cobra.MaximumNArgs(1),
	}
	gate, out := bindGate(cmd), bindCampaign(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if hub.Is(out(args)) {
			return listFleet(cmd, out(args), gate)
		}
		findings, err := triage.CampaignFindings(out(args), logger(cmd))
		if err != nil {
			return err
		}
		gate.known.Mark(findings)
		return cmp.Or(printResult(cmd, findings, func(w io.Writer) { printFindings(w, findings) }), gate.decide(report.Checks(findings)))
	}
	return cmd
}

func listFleet(cmd *cobra.Command, address string, gate *gate) error {
	fleet, err := hub.ReadFleet(cmd.Context(), address, logger(cmd))
	if err != nil {
		return err
	}
	gate.known.Mark(fleet.Findings)
	err = printResult(cmd, fleet.Findings, func(w io.Writer) {
		dashboard.Fleet(w, fleet)
		fmt.Fprintln(w)
		if printFindings(w, fleet.Findings); len(fleet.Findings) > 0 {
			fmt.Fprintf(w, "\nNo script is taken from a hub. To make a %s with your own server: lspproxy minimize FOLDER --out FOLDER\n", writeup.ReproducerFile)
		}
	})
	return cmp.Or(err, gate.decide(report.Checks(fleet.Findings)))
}

// bindCampaign returns a function that takes a campaign's folder from the
// arguments, or else from the setting that fuzz uses.
func bindCampaign(cmd *cobra.Command) func(args []string) string {
	out := cmd.Flags().String("out", defaultOut, "the campaign's `folder`, if it is not the argument")
	config.FollowSetting(cmd, "out", "fuzz")
	return func(args []string) string { return append(args, *out)[0] }
}

func printFindings(w io.Writer, findings []triage.Finding) {
	if len(findings) == 0 {
		fmt.Fprintln(w, "No findings.")
	}
	unfinished := false
	for _, f := range findings {
		facts := []string{string(f.Phase), writeup.Rate(f.Failed, f.Runs), size(f.Bytes, f.Steps), fmt.Sprintf("seen %d×", f.Count)}
		if !f.Confirmed {
			facts = facts[1:]
		}
		if f.Fixed {
			facts = []string{"fixed in the last build"}
		} else if f.Confirmed && !f.Minimized {
			facts, unfinished = append(facts, "not minimised yet"), unfinished || !f.Known
		}
		if f.Known {
			facts = append(facts, "known")
		}
		fmt.Fprintf(w, "%s\n  %s\n  %s\n", headline(f.Outcome, f.Title), strings.Join(facts, "; "), f.Path)
	}
	if unfinished {
		fmt.Fprintln(w, "\nTo finish minimising, resume the campaign, or run: lspproxy minimize FOLDER --out FOLDER")
	}
}

// headline names the outcome, unless the title does.
func headline(outcome executor.Outcome, title string) string {
	if !strings.HasPrefix(title, string(outcome)+" ") {
		title = string(outcome) + ": " + title
	}
	return dashboard.Printable(title)
}

func size(bytes, steps int) string {
	return fmt.Sprintf("%s of text, %s", dashboard.Counted(bytes, "byte"), dashboard.Counted(steps, "step"))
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
