// Package probe tells an editor's use of a shim from any other, such as asking for
// the version. No list of arguments decides that: only whether LSP is spoken.
package probe

import (
	"bytes"
	"io/fs"
	"os"

	"github.com/lspproxy/lspproxy/internal/shim"
)

// maxOpening is far more than the headers before a Content-Length.
const maxOpening = 4096

// Enter prepares this process to relay command. It returns the real server's
// command, and whether a shim stood for it.
//
// If a shim was plainly not started by an editor, the server takes the place of
// this process, with the same terminal, input and signals, and Enter never returns.
func Enter(command []string) (server []string, shimmed bool, err error) {
	if server, shimmed, err = shim.Resolve(command); err != nil {
		return nil, false, err
	}
	if nested := shim.Descend(server); shimmed && (nested || !couldBeEditor(os.Stdin, os.Stdout)) {
		return nil, true, become(server)
	}
	return server, shimmed, nil
}

// couldBeEditor takes nothing from stdin, which may belong to a shell's loop.
func couldBeEditor(stdin, stdout *os.File) bool {
	for _, f := range []*os.File{stdin, stdout} {
		if info, err := f.Stat(); err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 {
			return false
		}
	}
	waiting, ended := peek(stdin)
	return !ended && judge(waiting) != other
}

// A verdict says what a stream is, from its first bytes.
type verdict int

const (
	undecided verdict = iota
	lsp
	other
)

// judge looks for a Content-Length with only other headers before it.
func judge(opening []byte) verdict {
	full := len(opening) >= maxOpening
	opening = bytes.TrimLeft(opening[:min(len(opening), maxOpening)], "\ufeff \t\r\n")
	for line := range bytes.Lines(opening) {
		name, _, isHeader := bytes.Cut(line, []byte(":"))
		if bytes.ContainsFunc(name, func(r rune) bool { return r != '-' && (r|' ' < 'a' || r|' ' > 'z') }) {
			return other
		}
		if isHeader && bytes.EqualFold(name, []byte("Content-Length")) {
			return lsp
		}
	}
	if full {
		return other
	}
	return undecided
}
