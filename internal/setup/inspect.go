package setup

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/internal/preset"
	"github.com/lspproxy/lspproxy/internal/shim"
)

// A State is what an editor's configuration says about recording.
type State struct {
	// Name is the one that [Write] takes, and Title the one for people.
	Name, Title string
	// Files are those that go through lspproxy.
	Files []string
	// Sessions are the folders that they record into, besides the usual one.
	Sessions []string
	// Problems each end with the next step.
	Problems []string

	clients []string
	// named holds the existing paths that the files name.
	named []string
	// plugin is set if a file loads the Neovim plugin.
	plugin bool
}

// Inspect returns the state of each editor that is installed or has been configured.
func Inspect() (states []State) {
	for _, e := range editors() {
		files := slices.DeleteFunc(e.files(), func(file string) bool { return !exists(file) })
		if len(files) == 0 && !slices.ContainsFunc(e.programs, installed) {
			continue
		}
		s := State{Name: e.name, Title: e.title, clients: e.clients}
		for _, file := range files {
			text, err := readText(file)
			if err == nil {
				err = e.read(&s, file, text)
			}
			if err != nil {
				s.problem("%s cannot be read: %v: repair it", file, err)
			}
		}
		if e.finish != nil {
			e.finish(&s)
		}
		states = append(states, s)
	}
	return states
}

// Calls reports whether the editor is the one that calls itself client.
func (s State) Calls(client string) bool {
	return slices.ContainsFunc(s.clients, func(part string) bool {
		return part == client || part != "" && strings.Contains(strings.ToLower(client), part)
	})
}

func (s *State) problem(format string, args ...any) { add(&s.Problems, fmt.Sprintf(format, args...)) }

func add(list *[]string, item string) {
	if !slices.Contains(*list, item) {
		*list = append(*list, item)
	}
}

// isRelay knows lspproxy by its name, and this very program under any.
func isRelay(word string) bool {
	self, _ := os.Executable()
	return preset.ProgramName([]string{word}) == "lspproxy" || filepath.IsAbs(word) && shim.SameFile(word, self)
}

// command checks a server's command from file, if it goes through lspproxy.
func (s *State) command(file string, words []string) {
	if !isRelay(words[0]) {
		s.path(file, words[0])
		return
	}
	s.relay(file, words[0])
	dash := slices.Index(words, "--")
	if dash < 0 || dash == len(words)-1 {
		s.problem("%s gives lspproxy no server: put \"--\" and the server in its arguments, as lspproxy setup %s does", file, s.Name)
		return
	}
	s.flags(words[:dash])
	if server := words[dash+1]; (filepath.IsAbs(server) || filepath.Base(server) == server) && !installed(server) {
		s.problem("%s names the server %s, which was not found: install it, or give its full path", file, server)
	}
}

func (s *State) relay(file, program string) {
	add(&s.Files, file)
	if _, err := exec.LookPath(expand(program)); err != nil {
		s.problem("%s names %s, which cannot be run: replace that part with what lspproxy setup %s prints", file, program, s.Name)
	}
}

func (s *State) flags(words []string) {
	for i, word := range words {
		dir, ok := strings.CutPrefix(word, "--sessions=")
		if word == "--sessions" && i+1 < len(words) {
			dir, ok = words[i+1], true
		}
		if ok && filepath.IsAbs(expand(dir)) {
			add(&s.Sessions, expand(dir))
		}
	}
}

// ours matches where shims, the program and the plugin usually are.
var ours = regexp.MustCompile(`/lspproxy/(shims/|vscode/|nvim$)|/editors/nvim$|/lspproxy(\.exe)?$`)

// path checks a path from file, if it is a shim or looks as if it was one.
func (s *State) path(file, word string) {
	path := expand(word)
	if !filepath.IsAbs(path) {
		return
	}
	if shim.Is(path) {
		add(&s.Files, file)
		sessions, err := CheckShim(path)
		if err != nil {
			s.problem("%v", err)
		}
		if sessions != "" {
			add(&s.Sessions, sessions)
		}
		return
	}
	if exists(path) {
		add(&s.named, path)
	} else if ours.MatchString(filepath.ToSlash(path)) && !slices.Contains(s.Sessions, path) {
		add(&s.Files, file)
		s.problem("%s names %s, which is missing: run lspproxy setup %s again", file, word, s.Name)
	}
}

// CheckShim tells why the shim at path would not record, and where it records.
func CheckShim(path string) (sessions string, err error) {
	s, err := shim.Read(path)
	if err != nil {
		return "", err
	}
	if _, err := exec.LookPath(path); err != nil {
		return s.Sessions, fmt.Errorf("the shim %s is not executable: make it again with lspproxy shim", path)
	}
	if !installed(s.Relay) && !installed("lspproxy") {
		return s.Sessions, fmt.Errorf("the shim %s records nothing, because %s is gone: make it again with lspproxy shim", path, s.Relay)
	}
	_, err = shim.LookPath(path)
	return s.Sessions, errors.Unwrap(err)
}

// script checks a configuration that is a program. It is not run, so only its
// strings can be seen. tokens matches comments and, in its group, strings.
func (s *State) script(file, text string, tokens *regexp.Regexp) (code string) {
	var words []string
	code = tokens.ReplaceAllStringFunc(text, func(token string) string {
		literal := tokens.FindStringSubmatch(token)[1]
		if literal != "" {
			words = append(words, strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\'`, `'`).Replace(literal[1:len(literal)-1]))
		}
		return literal
	})
	s.flags(words)
	for i, word := range words {
		switch dash := slices.Index(words[i:min(i+4, len(words))], "--"); {
		case isRelay(word) && dash > 0 && i+dash+1 < len(words) && !strings.ContainsAny(words[i+dash+1], `\ `):
			s.command(file, words[i:i+dash+2])
		case isRelay(word) && filepath.IsAbs(expand(word)) && installed(expand(word)):
			s.relay(file, word)
		default:
			s.path(file, word)
		}
	}
	return code
}
