// Package editors carries the integrations that `lspproxy setup` hands out, so that
// the program works without the rest of a release. It is not meant for other uses.
package editors

import (
	"embed"
	"io/fs"
)

//go:embed emacs/lspproxy.el nvim/doc nvim/lua nvim/plugin
var files embed.FS

// Files returns the Emacs settings and the Neovim plugin, at their paths in this folder.
func Files() fs.FS { return files }
