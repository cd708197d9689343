package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/lspproxy/lspproxy/internal/dashboard"
	"github.com/lspproxy/lspproxy/internal/doctor"
)

type doctorResult struct {
	Checks []doctor.Check `json:"checks"`
	// Editors are checked only without a server.
	Editors []doctor.Editor `json:"editors,omitempty"`
	Server  *doctor.Server  `json:"server,omitempty"`
}

func newDoctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor [-- SERVER ARGS...]",
		Short: "Check this machine and its editors, or how well a server can be fuzzed",
		Example: `  lspproxy doctor              is my editor being recorded?
  lspproxy doctor -- clangd    which coverage would it give, and how fast?`,
	}
	server := bindServerFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		opts := server()
		var words []string
		if words, opts.Command = splitServer(cmd, args); len(words) > 0 {
			return usageError(cmd, errors.New("the server goes after --"))
		}
		sessions, err := sessionsDir(cmd)
		if err != nil {
			return err
		}
		r := doctorResult{Checks: doctor.Machine(sessions)}
		if len(opts.Command) == 0 {
			r.Checks, r.Editors = append(r.Checks, doctor.Shims()...), doctor.Editors(sessions)
		} else {
			ctx, stop := interruptible(cmd)
			defer stop()
			s, err := doctor.Examine(ctx, opts)
			if err != nil {
				return err
			}
			r.Server = &s
		}
		return printResult(cmd, r, func(w io.Writer) { printDoctor(w, r) })
	}
	return cmd
}

func printDoctor(w io.Writer, r doctorResult) {
	printChecks(w, r.Checks)
	for _, e := range r.Editors {
		printChecks(w, []doctor.Check{e.Check})
		for _, problem := range e.Problems {
			fmt.Fprintf(w, "\t\t- %s\n", dashboard.Printable(problem))
		}
	}
	s := r.Server
	if s == nil {
		return
	}
	fmt.Fprintf(w, "\nServer: %s, with the preset: %s\nCoverage: %s\n", shellWords(s.Command), cmp.Or(s.Preset, "none"), s.Mode)
	printChecks(w, s.Modes)
	fmt.Fprintf(w, "\nSpeed: %.1f s to start, then %.0f cases a second on a one-line file, which reach %s\n", s.StartSeconds, s.CasesPerSecond, dashboard.Grouped(s.Coverage))
	for _, advice := range s.Advice {
		fmt.Fprintln(w, "- "+advice)
	}
}

func printChecks(w io.Writer, checks []doctor.Check) {
	for _, c := range checks {
		fmt.Fprintf(w, "  %s\t%s\t%s\n", map[bool]string{true: "yes", false: "no"}[c.OK], c.Name, dashboard.Printable(c.Says))
	}
}
