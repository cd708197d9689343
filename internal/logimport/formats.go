package logimport

import (
	"regexp"
	"strings"
)

// A format is one program's way of logging messages.
type format struct {
	name string
	// find returns where one of the format's entries begins in a line, or -1.
	find func(line string) int
	// read takes the line from there on.
	read func(p *parser, line string)
	// server is the program that writes the format, unless an editor does.
	server string
	// counts is set if the editor numbers its requests upwards for each server.
	counts bool
	// shared is set if all of an editor's servers are in one log, unnamed.
	shared bool
	// twoFiles is set if the directions can come one after the other.
	twoFiles bool
	// advice says how to get a log with whole messages.
	advice string
}

// formats lists first those whose lines can quote the others'.
func formats() []*format {
	return []*format{
		{
			name: "neovim", find: findNeovim, read: (*parser).readNeovim, counts: true, shared: true,
			advice: `vim.lsp.log.set_level("debug")`,
		},
		{
			name: "gopls", find: finder(goplsStart), read: (*parser).readGopls, server: "gopls",
			advice: "gopls -rpc.trace",
		},
		{
			name: "vscode", find: findVSCode, read: (*parser).readVSCode, counts: true,
			advice: `the extension's trace.server setting at "verbose"`,
		},
		{
			name: "clangd", find: finder(clangdStart), read: (*parser).readClangd, server: "clangd",
			advice: "clangd --log=verbose",
		},
		{
			name: "raw", find: findFramed, read: (*parser).readFramed, twoFiles: true,
			advice: "whole messages",
		},
	}
}

// finder looks for a pattern before the line's first quotation mark. An entry can
// follow other output that has no line end, but is never inside a string.
func finder(pattern *regexp.Regexp) func(string) int {
	return func(line string) int {
		line = head(line)
		if quote := strings.IndexAny(line, `"'`); quote >= 0 {
			line = line[:quote]
		}
		if !strings.Contains(line, "[") {
			return -1
		}
		if at := pattern.FindStringIndex(line); at != nil {
			return at[0]
		}
		return -1
	}
}
