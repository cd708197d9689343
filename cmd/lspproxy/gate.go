package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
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
	cmd.PreRunE = func(*cobra.Command, []string) (err error) {
		if g.known, err = triage.ReadKnown(g.knownPaths); err != nil {
			return err
		}
		if err := cmp.Or(checkReplaceable(g.sarif, "sarif-2."), checkReplaceable(g.junit, "<testsuite")); err != nil {
			return err
		}
		// These stand if the run fails or is killed, and they find a bad path early.
		return g.write(report.Unfinished())
	}
	return g
}

// checkReplaceable lets a report replace only one of its kind, which has mark near
// its start. Where its name was left out, path is that of an input.
func checkReplaceable(path, mark string) error {
	info, _ := os.Stat(path)
	if info == nil || !info.IsDir() && (info.Size() == 0 || !info.Mode().IsRegular()) {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("cannot write the report: %w", err)
	}
	defer file.Close()
	if start, _ := io.ReadAll(io.LimitReader(file, 256)); !bytes.Contains(start, []byte(mark)) {
		return fmt.Errorf("%s is no such report, and would be replaced: name another file", path)
	}
	return nil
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
