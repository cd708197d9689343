package logimport

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"github.com/lspproxy/lspproxy/internal/preset"
)

// usualServers are tried in order for a log that names only its languages.
var usualServers = []string{
	"clangd", "gopls", "rust-analyzer", "pyright-langserver", "typescript-language-server", "lua-language-server", "taplo",
}

// otherNames are what servers call themselves, and what nvim-lspconfig calls them.
var otherNames = map[string]string{
	"lua": "lua-language-server", "lua_ls": "lua-language-server", "sumneko.lua": "lua-language-server",
	"rust_analyzer": "rust-analyzer", "ts_ls": "typescript-language-server", "tsserver": "typescript-language-server",
	"pyright": "pyright-langserver",
}

// namesItself reports whether a program is known to send serverInfo.
func namesItself(program string) bool {
	return slices.Contains([]string{"clangd", "gopls", "rust-analyzer", "ruff", "pylsp"}, preset.For([]string{program}).Name())
}

func serverTitle(initializeResult []byte) string {
	var said struct{ ServerInfo struct{ Name string } }
	_ = json.Unmarshal(initializeResult, &said) // It is optional.
	return clip(said.ServerInfo.Name)
}

func programFor(name string) string {
	name = strings.ToLower(name)
	return cmp.Or(otherNames[name], name)
}

// resembles reports whether a server's name fits a program's.
func resembles(name, program string) bool {
	letters := func(s string) string {
		return strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) {
				return unicode.ToLower(r)
			}
			return -1
		}, s)
	}
	a, b := letters(programFor(name)), letters(preset.ProgramName([]string{program}))
	return len(a) > 2 && len(b) > 2 && (strings.Contains(a, b) || strings.Contains(b, a))
}

// unwrap drops what comes before a known server in a command, such as
// "lspproxy --" or a script that logs.
func unwrap(command []string) []string {
	for i, word := range command {
		if !strings.HasPrefix(word, "-") && preset.For(command[i:]).Name() != "" {
			return command[i:]
		}
	}
	return command
}

// An identity is what a run's command and names come to, kept because looking up
// presets for every message is slow.
type identity struct {
	words       int
	name, title string
	// word is how the server's messages would name it.
	word      string
	languages []string
}

func (r *run) identity() *identity {
	if k := r.known; k == nil || k.words != len(r.command) || k.name != r.name || k.title != r.title {
		command := r.knownCommand()
		word, _, _ := strings.Cut(strings.ToLower(preset.ProgramName(command)), "-")
		r.known = &identity{len(r.command), r.name, r.title, word, preset.For(command).Languages}
	}
	return r.known
}

// knownCommand returns the server's command or name if the log states it.
func (r *run) knownCommand() []string {
	command := unwrap(r.command)
	if preset.For(command).Name() != "" {
		return command
	}
	for _, name := range []string{r.title, r.format.server, r.name} {
		if known := preset.For([]string{programFor(name)}).Command; known != nil {
			return known
		}
	}
	if name := cmp.Or(r.title, r.name); len(command) == 0 && name != "" {
		return []string{name}
	}
	return command
}

// guessCommand returns the usual server for the first language that has one.
func guessCommand(languages []string) []string {
	for _, language := range languages {
		for _, name := range usualServers {
			if p := preset.For([]string{name}); slices.Contains(p.Languages, language) {
				return p.Command
			}
		}
	}
	return nil
}
