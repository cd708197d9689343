// Package setup writes the configuration that makes an editor record, and reads an
// editor's configuration to see whether it does.
//
// It never changes or runs the user's configuration. What it creates, such as
// shims, goes in lspproxy's own data folder.
package setup

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/internal/config"
	"github.com/lspproxy/lspproxy/internal/preset"
	"github.com/lspproxy/lspproxy/internal/shim"
)

// An editor is everything that is particular to one.
type editor struct {
	name, title string
	// programs are its executables.
	programs []string
	// clients are parts of the names that it gives in initialize, in lower case.
	clients []string
	// files lists where its configuration can be. The first that exists is the main one.
	files func() []string
	// write returns the configuration, given the main file.
	write func(r Request, file string) (Config, error)
	// read adds what one of the files says.
	read func(s *State, file, text string) error
	// finish, unless nil, checks what takes all of the files to tell.
	finish func(s *State)
}

func editors() []editor { return []editor{neovim(), vscode(), helix(), emacs()} }

// Editors returns the names that [Write] accepts.
func Editors() []string {
	var names []string
	for _, e := range editors() {
		names = append(names, e.name)
	}
	return names
}

// A Request says what to record, and how.
type Request struct {
	// Relay is the absolute path of lspproxy.
	Relay string
	// Sessions is the folder to record into. Empty leaves that to the settings.
	Sessions string
	// Servers are programs, by name or path. None means all that the editor allows.
	Servers []string
}

// A Config is text for the user to put in a file.
type Config struct {
	File string `json:"file"`
	Text string `json:"text"`
	// Notes say what to do with it.
	Notes []string `json:"notes"`
}

// Write returns the configuration for the named editor, and creates what it needs.
func Write(name string, r Request) (_ Config, err error) {
	i := slices.IndexFunc(editors(), func(e editor) bool {
		return slices.Contains(append(e.programs, e.name, strings.ToLower(e.title)), strings.ToLower(name))
	})
	if i < 0 {
		return Config{}, fmt.Errorf("there are no settings for %q: choose one of %s, or give your editor a shim: see lspproxy shim --help",
			name, strings.Join(Editors(), ", "))
	}
	if config.DataDir() == "" {
		return Config{}, errors.New("there is no home folder, where the editor's settings would be: set HOME")
	}
	if r, err = r.anchored(); err != nil {
		return Config{}, err
	}
	e := editors()[i]
	files := e.files()
	file := files[max(0, slices.IndexFunc(files, exists))]
	c, err := e.write(r, file)
	c.File, c.Notes = file, append(c.Notes, "Then restart "+e.title+", edit for a while, and check with lspproxy doctor.")
	return c, err
}

func (r Request) anchored() (_ Request, err error) {
	r.Servers = slices.Clone(r.Servers)
	for i, server := range r.Servers {
		if server == "" || strings.ContainsRune(filepath.Base(server), ' ') {
			return r, fmt.Errorf("%q is not a server's name: leave out its arguments, which the editor supplies", server)
		}
		if filepath.Base(server) != server {
			if r.Servers[i], err = filepath.Abs(server); err != nil {
				return r, err
			}
		}
	}
	if r.Sessions != "" {
		r.Sessions, err = filepath.Abs(r.Sessions)
	}
	return r, err
}

// flags returns what the relay is given before "--".
func (r Request) flags() []string {
	if r.Sessions == "" {
		return nil
	}
	return []string{"--sessions", r.Sessions}
}

// names returns the servers' file names.
func (r Request) names() (names []string) {
	for _, server := range r.Servers {
		names = append(names, preset.ProgramName([]string{server}))
	}
	return names
}

// choose returns the servers that were named, or else those of known that are usable.
// Each comes once, whatever its version or path.
func (r Request) choose(known []string, usable func(name string) bool) (servers []string, err error) {
	if servers = r.Servers; len(servers) == 0 {
		servers = slices.DeleteFunc(slices.Clone(known), func(name string) bool { return !usable(name) })
	}
	if len(servers) == 0 {
		return nil, fmt.Errorf("no known server is on PATH (%s): name yours after the editor", strings.Join(known, ", "))
	}
	for i, server := range servers {
		if slices.ContainsFunc(servers[:i], func(other string) bool { return family(other) == family(server) }) {
			return nil, fmt.Errorf("%s is named twice, and the editor runs only one: leave out %s", family(server), server)
		}
	}
	return servers, nil
}

// family returns the name that every version and location of a server shares.
func family(server string) string {
	if name := preset.For([]string{server}).Name(); name != "" {
		return name
	}
	return preset.ProgramName([]string{server})
}

func installed(server string) bool {
	_, err := shim.LookPath(server)
	return err == nil
}

// missing returns a note for each of servers that cannot be run.
func missing(servers ...string) (notes []string) {
	for _, server := range servers {
		if !installed(server) {
			notes = append(notes, server+" was not found: install it, or give its path in place of its name.")
		}
	}
	return notes
}

// shimFor makes a shim in the folder of one editor.
func (r Request) shimFor(editor, name, server string) (string, error) {
	return shim.Write(filepath.Join(config.DataDir(), "shims", editor), name, shim.Shim{Relay: r.Relay, Server: server, Sessions: r.Sessions})
}

// shipped returns the first of paths that exists, relative to the folder above the
// program's: the prefix of an installation, the top of an archive, or a checkout.
func (r Request) shipped(patterns ...string) string {
	program, err := filepath.EvalSymlinks(r.Relay)
	if err != nil {
		return ""
	}
	for _, pattern := range patterns {
		if found := glob(filepath.Dir(filepath.Dir(program)), pattern); len(found) > 0 {
			return found[len(found)-1]
		}
	}
	return ""
}
