package main

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/lspproxy/lspproxy/internal/atomicfile"
	"github.com/lspproxy/lspproxy/internal/report"
)

func newReportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "report [OUT]",
		Short:   "Write a campaign as one HTML file",
		Example: "  lspproxy report\n  lspproxy report nightly --html nightly.html",
		Args:    cobra.MaximumNArgs(1),
	}
	file := cmd.Flags().String("html", "", "`file` to write (default OUT/report.html)")
	campaign := bindCampaign(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		out := campaign(args)
		page, err := report.HTML(out, logger(cmd))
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
