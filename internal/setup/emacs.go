package setup

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"

	shipped "github.com/lspproxy/lspproxy/editors"
)

const lispControl = `\%03o`

func emacs() editor {
	return editor{
		name: "emacs", title: "Emacs", programs: []string{"emacs"},
		// Older releases of Eglot give no name.
		clients: []string{"emacs", "eglot", ""},
		files:   emacsFiles, write: writeEmacs, read: readEmacs,
	}
}

// emacsFiles lists the init files in the order that Emacs tries them, after those of
// Doom and Spacemacs, which own init.el.
func emacsFiles() []string {
	xdg := userDir("XDG_CONFIG_HOME", "", ".config")
	dirs := []string{home(".emacs.d"), filepath.Join(xdg, "emacs")}
	files := []string{filepath.Join(xdg, "doom", "config.el"), home(".doom.d", "config.el"), home(".spacemacs"), home(".emacs.el"), home(".emacs")}
	files = slices.DeleteFunc(files, func(file string) bool { return !exists(file) })
	if !exists(dirs[0]) && exists(dirs[1]) {
		dirs = dirs[1:]
	}
	files = append(files, filepath.Join(dirs[0], "init.el"))
	if exists(files[0]) {
		for _, pattern := range []string{"*.el", "lisp/*.el"} {
			for _, file := range glob(dirs[0], pattern) {
				add(&files, file)
			}
		}
	}
	return files
}

func writeEmacs(r Request, file string) (Config, error) {
	library, err := fs.ReadFile(shipped.Files(), "emacs/lspproxy.el")
	text := fmt.Sprintf("%s\n(setq lspproxy-command '(%s))\n", library, quoteAll(append([]string{r.Relay}, r.flags()...), lispControl, " "))
	if len(r.Servers) > 0 {
		text += fmt.Sprintf("(setq lspproxy-servers '(%s))\n", quoteAll(r.names(), lispControl, " "))
	}
	return Config{Text: text, Notes: []string{"Add this to the end of " + file + "."}}, err
}

func readEmacs(s *State, file, text string) error {
	code := s.script(file, text, regexp.MustCompile(`(?s)\?\\.|;[^\n]*|("(?:[^"\\]|\\.)*")`))
	if regexp.MustCompile(`#'lspproxy-wrap|\(load\s+"[^"]*lspproxy(\.el)?"`).MatchString(code) {
		if add(&s.Files, file); !regexp.MustCompile(`\(setq\s+lspproxy-command`).MatchString(code) {
			s.relay(file, "lspproxy")
		}
	}
	return nil
}
