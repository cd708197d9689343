package setup

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/lspproxy/lspproxy/internal/preset"
	"github.com/lspproxy/lspproxy/internal/shim"
)

const tomlControl = `\u%04X`

func helix() editor {
	return editor{
		name: "helix", title: "Helix", programs: []string{"hx", "helix"}, clients: []string{"helix"},
		files: func() []string {
			return []string{filepath.Join(userDir("XDG_CONFIG_HOME", "APPDATA", ".config"), "helix", "languages.toml")}
		},
		write: writeHelix, read: readHelix,
	}
}

// helixServers maps programs to the names of Helix's own tables for them.
func helixServers() map[string]string {
	tables := map[string]string{"pyright-langserver": "pyright"}
	for name := range strings.FieldsSeq("clangd gopls lua-language-server pylsp ruff rust-analyzer solc taplo typescript-language-server verible-verilog-ls") {
		tables[name] = name
	}
	return tables
}

type helixServer struct {
	Command string
	Args    []string
}

func parseHelix(text string) (map[string]helixServer, error) {
	var file struct {
		Servers map[string]helixServer `toml:"language-server"`
	}
	err := toml.Unmarshal([]byte(text), &file)
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		err = fmt.Errorf("line %d: %w", line, err)
	}
	return file.Servers, err
}

func writeHelix(r Request, file string) (Config, error) {
	present, _ := readText(file)
	own, unreadable := parseHelix(present)
	known := helixServers()
	servers, err := r.choose(slices.Sorted(maps.Keys(known)), func(name string) bool { return installed(name) || own[known[name]].Command != "" })
	if err != nil {
		return Config{}, err
	}
	c := Config{Text: "\n# Record these servers with lspproxy.\n", Notes: []string{"Add this to the end of " + file + "."}}
	for _, server := range servers {
		name := cmp.Or(known[family(server)], family(server))
		command := own[name].unwrapped(server)
		c.Notes = append(c.Notes, missing(command.Command)...)
		lines, err := r.helixLines(command)
		if err != nil {
			return Config{}, err
		}
		table := fmt.Sprintf("[language-server.%s]\n", tomlKey(name))
		// TOML allows a table only once, and Helix would drop the whole file.
		if _, err := parseHelix(present + "\n" + table + lines); err != nil && unreadable == nil {
			table, lines = "# You have a table for "+tomlKey(name)+" already. Set this in it:\n", "# "+strings.ReplaceAll(strings.TrimSpace(lines), "\n", "\n# ")+"\n"
			c.Notes = append(c.Notes, "You have a table for "+name+" already: move the commented lines into it.")
		}
		c.Text += "\n" + table + lines
	}
	return c, nil
}

// unwrapped returns what the table s runs for server, without lspproxy. Its Args
// are nil if only Helix knows them.
func (s helixServer) unwrapped(server string) helixServer {
	if dash := slices.Index(s.Args, "--"); isRelay(s.Command) && dash >= 0 && dash < len(s.Args)-1 {
		s = helixServer{s.Args[dash+1], s.Args[dash+2:]}
	}
	if inner, err := shim.Read(s.Command); err == nil {
		s.Command = inner.Server
	}
	if s.Command == "" || isRelay(s.Command) || server != family(server) {
		s.Command = server
	}
	if command := preset.For([]string{server}).Command; s.Args == nil && command != nil {
		s.Args = command[1:]
	}
	return s
}

func (r Request) helixLines(s helixServer) (string, error) {
	if s.Args == nil { // A shim leaves Helix's own arguments in place.
		path, err := r.shimFor("helix", filepath.Base(s.Command), s.Command)
		return fmt.Sprintf("command = %s\n", quote(path, tomlControl)), err
	}
	args := slices.Concat(r.flags(), []string{"--", s.Command}, s.Args)
	return fmt.Sprintf("command = %s\nargs = [%s]\n", quote(r.Relay, tomlControl), quoteAll(args, tomlControl, ", ")), nil
}

func tomlKey(name string) string {
	if strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789-_") == "" {
		return name
	}
	return quote(name, tomlControl)
}

func readHelix(s *State, file, text string) error {
	servers, err := parseHelix(text)
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		s.command(file, append([]string{servers[name].Command}, servers[name].Args...))
	}
	return err
}
