package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/report"
	"github.com/lspproxy/lspproxy/internal/triage"
)

// A gate turns failures into what CI reads: an exit status, and reports.
type gate struct {
	knownPaths   []string
	sarif, junit string
	known        triage.Known
}

func bindGate(cmd *cobra.Command) *gate {
	g, flags := &gate{}, cmd.Flags()
	flags.StringArrayVar(&g.knownPaths, "known", nil, "do not fail for the findings in this folder, or the signatures in this `file`")
	flags.StringVar(&g.sarif, "sarif", "", "also write the failures to this `file`, as SARIF")
	flags.StringVar(&g.junit, "junit", "", "also write the results to this `file`, as JUnit XML")
	cmd.PreRunE = func(_ *cobra.Command, args []string) (err error) {
		if g.known, err = triage.ReadKnown(g.knownPaths); err != nil {
			return err
		}
		for _, path := range []string{g.sarif, g.junit} {
			if path != "" && slices.Contains(slices.Concat(g.knownPaths, args), path) {
				return fmt.Errorf("%s is an input, which the report would replace: name another file", path)
			}
		}
		// These stand if the run fails or is killed, and they find a bad path early.
		return g.write(report.Unfinished())
	}
	return g
}

// decide writes the reports, and returns the error for the exit status.
func (g *gate) decide(checks []report.Check) error {
	if err := g.write(checks); err != nil {
		return err
	}
	if slices.ContainsFunc(checks, func(c report.Check) bool { return c.Outcome != executor.OK && !c.Known }) {
		return errFindings
	}
	return nil
}

func (g *gate) write(checks []report.Check) error {
	return errors.Join(writeReport(g.sarif, report.SARIF, checks), writeReport(g.junit, report.JUnit, checks))
}

func writeReport(path string, encode func([]report.Check) ([]byte, error), checks []report.Check) error {
	if path == "" {
		return nil
	}
	data, err := encode(checks)
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o777)); err == nil {
		err = os.WriteFile(path, data, 0o666)
	}
	if err != nil {
		return fmt.Errorf("cannot write the report: %w", err)
	}
	return nil
}
