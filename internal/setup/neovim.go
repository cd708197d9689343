package setup

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	shipped "github.com/lspproxy/lspproxy/editors"
	"github.com/lspproxy/lspproxy/internal/atomicfile"
	"github.com/lspproxy/lspproxy/internal/config"
)

const (
	luaControl = `\%03d`
	// pluginEntry is the file that require("lspproxy") loads.
	pluginEntry = "lua/lspproxy/init.lua"
)

func neovim() editor {
	return editor{
		name: "nvim", title: "Neovim", programs: []string{"nvim"}, clients: []string{"neovim"},
		files: neovimFiles, write: writeNeovim, read: readNeovim, finish: findPlugin,
	}
}

func neovimDir(xdgVariable, underHome string) string {
	return filepath.Join(userDir(xdgVariable, "LOCALAPPDATA", underHome), cmp.Or(os.Getenv("NVIM_APPNAME"), "nvim"))
}

func neovimFiles() []string {
	dir := neovimDir("XDG_CONFIG_HOME", ".config")
	files := []string{filepath.Join(dir, "init.lua"), filepath.Join(dir, "init.vim")}
	for _, top := range []string{"lua", "plugin", "lsp", "ftplugin", "after"} {
		for depth := range 5 {
			for _, extension := range []string{"*.lua", "*.vim"} {
				files = append(files, glob(dir, top+"/"+strings.Repeat("*/", depth)+extension)...)
			}
		}
	}
	return files
}

func writeNeovim(r Request, file string) (Config, error) {
	plugin := r.shipped("share/nvim/site/pack/lspproxy/start/lspproxy", "editors/nvim")
	if plugin == "" || !isCurrent(plugin) {
		if err := unpackPlugin(); err != nil {
			return Config{}, fmt.Errorf("cannot unpack the Neovim plugin: %w: set XDG_DATA_HOME to a writable folder", err)
		}
		plugin = unpacked()
	}
	options := []string{"program = " + quote(r.Relay, luaControl)}
	if r.Sessions != "" {
		options = append(options, "sessions = "+quote(r.Sessions, luaControl))
	}
	if len(r.Servers) > 0 {
		options = append(options, "servers = { "+quoteAll(r.names(), luaControl, ", ")+" }")
	}
	// A plugin manager may empty 'packpath', so even an installed plugin is named.
	text := fmt.Sprintf("-- Record language servers: see :help lspproxy.\nvim.opt.runtimepath:append(%s)\n"+
		"if pcall(require, \"lspproxy\") then\n  require(\"lspproxy\").setup({ %s })\nend\n",
		quote(strings.ReplaceAll(plugin, ",", `\,`), luaControl), strings.Join(options, ", "))
	if filepath.Ext(file) == ".vim" {
		text = "lua << EOF\n" + text + "EOF\n"
	}
	return Config{Text: "\n" + text, Notes: []string{"Add this to the end of " + file + ". It records the servers that you have configured."}}, nil
}

// unpacked returns where the plugin goes if none came with the program.
func unpacked() string { return filepath.Join(config.DataDir(), "nvim") }

// eachPluginFile visits the files of this program's own plugin, until one fails.
func eachPluginFile(visit func(name string, data []byte) error) error {
	return fs.WalkDir(shipped.Files(), "nvim", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(shipped.Files(), name)
		return cmp.Or(err, visit(strings.TrimPrefix(name, "nvim/"), data))
	})
}

func unpackPlugin() error {
	return eachPluginFile(func(name string, data []byte) error { return atomicfile.Write(filepath.Join(unpacked(), name), data) })
}

// isCurrent reports whether dir holds the plugin that belongs to this program.
func isCurrent(dir string) bool {
	return eachPluginFile(func(name string, data []byte) error {
		if found, _ := os.ReadFile(filepath.Join(dir, name)); !bytes.Equal(found, data) {
			return fs.ErrNotExist
		}
		return nil
	}) == nil
}

func readNeovim(s *State, file, text string) error {
	const literal = `("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')`
	comments := `(?s:--\[=*\[.*?\]=*\])|--.*|`
	if filepath.Ext(file) == ".vim" {
		comments += `(?m:^\s*".*)|`
	}
	tokens := regexp.MustCompile(comments + literal)
	code := tokens.ReplaceAllString(text, "$1")
	if regexp.MustCompile(`require\W{1,4}lspproxy\W`).MatchString(code) {
		add(&s.Files, file)
		s.plugin = true
		// The option means the same as the flag.
		text = regexp.MustCompile(`\bsessions\s*=`).ReplaceAllString(code, `"--sessions"`)
		if !regexp.MustCompile(`\bprogram\s*=`).MatchString(code) {
			s.relay(file, "lspproxy")
		}
	}
	s.script(file, strings.ReplaceAll(text, `\\,`, ","), tokens)
	return nil
}

// findPlugin looks where the configuration points, and where packages and the usual
// plugin managers keep plugins.
func findPlugin(s *State) {
	if !s.plugin {
		return
	}
	if slices.Contains(s.named, unpacked()) && !isCurrent(unpacked()) {
		s.problem("the plugin in %s is from another version of lspproxy: run lspproxy setup nvim to renew it", unpacked())
	}
	data := neovimDir("XDG_DATA_HOME", ".local/share")
	dirs := append(slices.Clone(s.named), neovimDir("XDG_CONFIG_HOME", ".config"), data, data+"-data")
	for _, dir := range filepath.SplitList(cmp.Or(os.Getenv("XDG_DATA_DIRS"), "/usr/local/share:/usr/share")) {
		dirs = append(dirs, filepath.Join(dir, "nvim"))
	}
	for _, dir := range dirs {
		for _, place := range []string{"", "pack/*/*/*/", "site/pack/*/*/*/", "*/lspproxy*/"} {
			if len(glob(dir, place+pluginEntry))+len(glob(dir, place+"editors/nvim/"+pluginEntry)) > 0 {
				return
			}
		}
	}
	s.problem("the plugin was not found where Neovim looks: use the lines that lspproxy setup nvim prints")
}
