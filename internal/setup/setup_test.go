package setup

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func freshHome(t *testing.T) {
	dir := t.TempDir()
	for _, variable := range []string{"HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_DATA_DIRS"} {
		t.Setenv(variable, dir)
	}
	t.Setenv("NVIM_APPNAME", "")
}

func TestTheHelixExampleIsWhatSetupPrints(t *testing.T) {
	freshHome(t)
	example, _ := readText("../../editors/helix/languages.toml")
	c, err := Write("helix", Request{Relay: "lspproxy", Servers: []string{"clangd", "gopls", "rust-analyzer"}})
	want, _ := parseHelix(example)
	if got, _ := parseHelix(c.Text); err != nil || len(want) != 3 || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v, want %v", got, err, want)
	}
}

func TestPrintedSettingsAreReadBackHoweverTheyAreSaved(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for _, editor := range Editors() {
		for form, save := range map[string]func(string) string{
			"plain":        func(s string) string { return s },
			"BOM and CRLF": func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
			"no last line": strings.TrimSpace,
		} {
			t.Run(editor+" "+form, func(t *testing.T) {
				freshHome(t)
				odd := filepath.Join(t.TempDir(), "it's [odd], é -- ; #")
				r := Request{Relay: filepath.Join(odd, "lspproxy"+filepath.Ext(self)), Sessions: filepath.Join(odd, "s"), Servers: []string{filepath.Join(odd, "clangd"+filepath.Ext(self))}}
				if os.Mkdir(odd, 0o777) != nil || os.Symlink(self, r.Relay) != nil || os.WriteFile(r.Servers[0], nil, 0o755) != nil {
					t.Skip("links cannot be made here")
				}
				c, err := Write(editor, r)
				if err != nil || os.MkdirAll(filepath.Dir(c.File), 0o777) != nil || os.WriteFile(c.File, []byte(save(c.Text)), 0o666) != nil {
					t.Fatalf("cannot save %+v: %v", c, err)
				}
				states := Inspect()
				s := states[slices.IndexFunc(states, func(s State) bool { return s.Name == editor })]
				if !slices.Equal(s.Files, []string{c.File}) || !slices.Equal(s.Sessions, []string{r.Sessions}) || s.Problems != nil {
					t.Errorf("%s\nis read as %+v", c.Text, s)
				}
			})
		}
	}
}
