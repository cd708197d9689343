package setup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/internal/shim"
)

func vscode() editor {
	return editor{
		name: "vscode", title: "VS Code", programs: []string{"code", "code-insiders", "codium", "code-server"},
		clients: []string{"visual studio code", "vscodium", "code-server", "code - oss", "cursor"},
		files:   vscodeFiles, write: writeVSCode, read: readVSCode,
	}
}

func vscodeFiles() (files []string) {
	dir, _ := os.UserConfigDir()
	for _, product := range []string{"Code", "Code - Insiders", "Code - OSS", "VSCodium", "Cursor"} {
		files = append(files, filepath.Join(dir, product, "User", "settings.json"))
	}
	server := filepath.Join(userDir("XDG_DATA_HOME", "LOCALAPPDATA", ".local/share"), "code-server")
	return append(files, filepath.Join(server, "User", "settings.json"), filepath.Join(server, "Machine", "settings.json"),
		home(".vscode-server", "data", "Machine", "settings.json"))
}

// A pathSetting is where an extension takes its server's path from.
type pathSetting struct {
	key string
	// member is set if the setting is an object, and list if it is a list.
	member string
	list   bool
}

func pathSettings() map[string]pathSetting {
	return map[string]pathSetting{
		"ccls":                {key: "ccls.launch.command"},
		"clangd":              {key: "clangd.path"},
		"gopls":               {key: "go.alternateTools", member: "gopls"},
		"lua-language-server": {key: "Lua.misc.executablePath"},
		"ruff":                {key: "ruff.path", list: true},
		"rust-analyzer":       {key: "rust-analyzer.server.path"},
	}
}

// get returns the program that settings name, seen through a shim, or "".
func (p pathSetting) get(settings map[string]any) string {
	value := settings[p.key]
	if object, ok := value.(map[string]any); ok {
		value = object[p.member]
	}
	if list, ok := value.([]any); ok && len(list) > 0 {
		value = list[0]
	}
	program, _ := value.(string)
	if s, err := shim.Read(expand(program)); err == nil {
		program = s.Server
	}
	if !installed(expand(program)) {
		return ""
	}
	return expand(program)
}

// with returns the setting's value for path, with the other members that it has now.
func (p pathSetting) with(settings map[string]any, path string) any {
	if p.list {
		return []string{path}
	}
	if p.member == "" {
		return path
	}
	object := map[string]any{}
	present, _ := settings[p.key].(map[string]any)
	maps.Copy(object, present)
	object[p.member] = path
	return object
}

func writeVSCode(r Request, file string) (Config, error) {
	text, _ := readText(file)
	present, _ := parseSettings(text) // Without them, servers come from PATH.
	known := pathSettings()
	extension := "The lspproxy extension does all this by itself, and adds marks and a view of findings: "
	if vsix := r.shipped("share/lspproxy/*.vsix", "bin/*.vsix"); vsix != "" {
		extension += "code --install-extension " + vsix
	} else {
		extension += "make vsix builds it from lspproxy's sources."
	}
	servers, err := r.choose(slices.Sorted(maps.Keys(known)), func(name string) bool { return installed(name) || known[name].get(present) != "" })
	if err != nil {
		return Config{}, fmt.Errorf("%w. %s", err, extension)
	}
	c, settings := Config{Notes: []string{extension, "Without it, merge these settings into " + file + "."}}, map[string]any{}
	for _, server := range servers {
		name := family(server)
		setting, ok := known[name]
		if server == name {
			server = cmp.Or(setting.get(present), server)
		}
		path, err := r.shimFor("vscode", name, server)
		if err != nil {
			return Config{}, err
		}
		if c.Notes = append(c.Notes, missing(server)...); ok {
			settings[setting.key] = setting.with(present, path)
		} else {
			c.Notes = append(c.Notes, fmt.Sprintf("Set the server's path in the settings of the extension for %s to %s.", name, path))
		}
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(settings)
	c.Text = out.String()
	return c, err
}

// parseSettings reads JSON that may have comments and trailing commas.
func parseSettings(text string) (settings map[string]any, err error) {
	const literal = `("(?:[^"\\]|\\.)*")`
	text = regexp.MustCompile(literal+`|//.*|(?s:/\*.*?\*/)`).ReplaceAllString(text, "$1")
	text = regexp.MustCompile(literal+`|,\s*([\]}])`).ReplaceAllString(text, "$1$2")
	if strings.TrimSpace(text) != "" {
		err = json.Unmarshal([]byte(text), &settings)
	}
	return settings, err
}

func readVSCode(s *State, file, text string) error {
	settings, err := parseSettings(text)
	if program, _ := settings["lspproxy.path"].(string); program != "" && !installed(expand(program)) {
		s.problem("%s sets lspproxy.path to %s, which cannot be run: correct or remove that setting", file, program)
	}
	var visit func(value any)
	visit = func(value any) {
		switch value := value.(type) {
		case string:
			s.path(file, value)
		case []any:
			for _, item := range value {
				visit(item)
			}
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				if !strings.HasPrefix(key, "lspproxy.") {
					visit(value[key])
				}
			}
		}
	}
	visit(settings)
	return err
}
