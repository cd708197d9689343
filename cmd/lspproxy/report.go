package main

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/lspproxy/lspproxy/internal/atomicfile"
	"github.com/lspproxy/lspproxy/internal/hub"
	"github.com/lspproxy/lspproxy/internal/report"
)

func newReportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "report [OUT | HUB]",
		Short:   "Write a campaign, or a whole fleet, as one HTML file",
		Example: "  lspproxy report\n  lspproxy report nightly --html nightly.html\n  lspproxy report nats://hub.example.com --html fleet.html",
		Args:    cobra.MaximumNArgs(1),
	}
	file := cmd.Flags().String("html", "", "`file` to write (default report.html, beside the findings)")
	campaign := bindCampaign(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := checkReplaceable(*file, "<!DOCTYPE html>"); err != nil {
			return err
		}
		page, out, err := reportOn(cmd, campaign(args))
		if err != nil {
			return err
		}
		path := cmp.Or(*file, filepath.Join(out, "report.html"))
		if err := atomicfile.Write(path, page); err != nil {
			return fmt.Errorf("cannot write the report: %w: name another file with --html", err)
		}
		return printResult(cmd, map[string]string{"path": path}, func(w io.Writer) { fmt.Fprintln(w, path) })
	}
	return cmd
}

// reportOn returns the page for a campaign or a hub, and the local folder with its findings.
func reportOn(cmd *cobra.Command, source string) (page []byte, dir string, err error) {
	if !hub.Is(source) {
		page, err = report.HTML(source, logger(cmd))
		return page, source, err
	}
	fleet, err := hub.ReadFleet(cmd.Context(), source, logger(cmd))
	if err != nil {
		return nil, "", err
	}
	page, err = report.FleetHTML(fleet)
	return page, fleet.Dir, err
}
