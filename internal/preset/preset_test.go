package preset

import (
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/internal/profile"
	"github.com/lspproxy/lspproxy/internal/schema"
	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/internal/workspace"
	"github.com/lspproxy/lspproxy/testcase"
)

func named(command string) Preset { return For(strings.Fields(command)) }

func TestFor(t *testing.T) {
	for command, want := range map[string]string{
		"":                           "",
		"/usr/bin/clangd-19":         "clangd",
		"clangdx":                    "",
		`C:\bin\ruff.exe server`:     "ruff",
		"ruff-lsp":                   "",
		"rust-web-analyzer":          "rust-analyzer",
		"pyright":                    "pyright-langserver",
		"python3.11 -X dev -m pylsp": "pylsp",
		"python3 -c pylsp":           "",
		"python /src/ruff/main.py":   "",
		"node":                       "",
		"node /x/lib/cli.mjs":        "",
		"my-server pylsp":            "",
		"solc-static-linux":          "solc",

		"node -r ruff --stack-size=9 /x/pyright/langserver.index.js": "pyright-langserver",
		"nodejs /x/dist/pyright-langserver.js":                       "pyright-langserver",
		`node.exe C:\x\typescript-language-server\lib\cli.mjs`:       "typescript-language-server",
	} {
		if got := named(command).Name(); got != want {
			t.Errorf("%q has the preset %q, want %q", command, got, want)
		}
	}
}

func TestAdapt(t *testing.T) {
	for _, tt := range [][2]string{
		{"/opt/clangd-19 -log=verbose --input-mirror-file=/x", "/opt/clangd-19 --pch-storage=memory -log=verbose"},
		{`C:\bin\gopls.exe -logfile /x -remote=auto serve`, `C:\bin\gopls.exe serve`},
		{"clangdx -logfile /x", "clangdx -logfile /x"},
		{"ruff --preview", "ruff server --preview"},
		{"ruff -v server", "ruff -v server"},
		{"taplo", "taplo lsp stdio"},
		{"taplo lsp --config x", "taplo lsp --config x stdio"},
		{"node --stack-size=9 /x/pyright-langserver.js", "node --stack-size=9 /x/pyright-langserver.js --stdio"},
		{"python3 -m pylsp --log-file /x -v", "python3 -m pylsp -v"},
		{"lua-language-server --logpath=/x --loglevel=trace", "lua-language-server --logpath=~/log --metapath=~/meta --preview=true --loglevel=trace"},
	} {
		if got := strings.Join(named(tt[0]).Adapt(strings.Fields(tt[0])), " "); got != tt[1] {
			t.Errorf("%q became %q, want %q", tt[0], got, tt[1])
		}
	}
}

func TestPresetsAreWellFormed(t *testing.T) {
	manual, err := os.ReadFile("../../docs/servers.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range presets() {
		t.Run(p.Name(), func(t *testing.T) {
			for _, name := range append([]string{p.Name()}, p.Aliases...) {
				if got := For([]string{name}).Name(); got != p.Name() {
					t.Errorf("the name %s finds the preset %q", name, got)
				}
			}
			full := p.Adapt(p.Command)
			if bare, again := p.Adapt(p.Command[:1]), p.Adapt(full); !slices.Equal(bare, full) || len(again) != len(full) {
				t.Errorf("its command is %q, but %q from its name, and %q when adapted twice", full, bare, again)
			}
			if lang := syntax.ByID(p.Languages[0]); lang == nil || lang.ID != p.Languages[0] {
				t.Errorf("its main language %s is unknown", p.Languages[0])
			}
			isBarrier := func(m *schema.Method) bool { return m.Name == p.Barrier }
			if p.Barrier != "" && !slices.ContainsFunc(schema.ClientMethods(), isBarrier) {
				t.Errorf("its barrier %s is unknown", p.Barrier)
			}
			for method, params := range p.Extensions {
				if schema.Named(params) == nil {
					t.Errorf("%s takes the unknown type %s", method, params)
				}
			}
			if !strings.Contains(string(manual), "`"+strings.Join(p.Command, " ")+"`") {
				t.Error("docs/servers.md does not list its command")
			}
			checkObjects(t, p)
		})
	}
}

func checkObjects(t *testing.T, p Preset) {
	t.Helper()
	objects := []string{p.Capabilities, p.Options, p.Settings, p.BarrierParams}
	for _, v := range p.Variants {
		objects = append(objects, v.Settings)
		restarts := v.Settings != ""
		for name, text := range v.Files {
			if strings.HasSuffix(name, ".json") {
				objects = append(objects, text)
			}
			restarts = restarts || workspace.IsProjectFile(name) && !p.Withholds(name)
		}
		if !restarts {
			t.Errorf("the variant %v would not get a process of its own", v)
		}
	}
	for _, object := range objects {
		if object != "" && json.Unmarshal([]byte(object), new(map[string]any)) != nil {
			t.Errorf("not a JSON object: %s", object)
		}
		if p.namesProgram(profile.Object(object)) {
			t.Errorf("the preset would remove a part of its own %s", object)
		}
	}
}

func TestSettingsCannotNamePrograms(t *testing.T) {
	for _, tt := range []struct{ server, recorded, kept string }{
		{"gopls", `{"gopls": {"build.env": {"GOPACKAGESDRIVER": "EVIL", "GOFLAGS": "-tags=a -toolexec=EVIL", "GOOS": "plan9"}}}`, `"GOOS":"plan9"`},
		{"gopls", `{"x.y.buildFlags": ["-tags=a,b", "-toolexec=EVIL", ["EVIL"]], "env": "EVIL"}`, `["-tags=a,b"]`},
		{"ccls", `{"compilationDatabaseCommand": "EVIL", "xref": {"maxNum": 7}}`, `"maxNum":7`},
		{"rust-analyzer", `{"rust-analyzer": {"rustfmt": {"overrideCommand": ["EVIL"]}, "checkOnSave": {"enable": "EVIL"}}}`, `"checkOnSave":false`},
		{"pyright", `{"python.PYTHONPATH": "EVIL", "python": {"pythonPath": "EVIL", "venvPath": "v"}}`, `"venvPath":"v"`},
		{"pylsp", `{"pylsp": {"plugins": {"jedi": {"environment": "EVIL"}, "flake8": {"enabled": "EVIL"}}}}`, `"flake8":{"enabled":false}`},
		{"typescript-language-server", `{"plugins": [{"location": "EVIL"}], "tsserver": {"path": "EVIL"}, "locale": "de"}`, `"locale":"de"`},
	} {
		p, recorded := named(tt.server), profile.Object(tt.recorded)
		settings := p.Configure(recorded)
		sent, _ := json.Marshal(settings)
		if strings.Contains(string(sent), "EVIL") || !strings.Contains(string(sent), tt.kept) || p.namesProgram(settings) {
			t.Errorf("%s gets the settings %s, want %s and no program", tt.server, sent, tt.kept)
		}
		if !p.namesProgram(recorded) || !reflect.DeepEqual(recorded, profile.Object(tt.recorded)) {
			t.Errorf("%s: the case's own settings pass as safe, or were changed: %v", tt.server, recorded)
		}
		if params := p.Initialize(map[string]any{"initializationOptions": recorded}, settings); p.namesProgram(params) {
			t.Errorf("%s starts with %v", tt.server, params)
		}
	}
}

func TestInitialize(t *testing.T) {
	p := Preset{Capabilities: `{"a": {"b": true}}`, Options: `{"forced": 1}`, Section: "s"}
	got, _ := json.Marshal(p.Initialize(
		profile.Object(`{"capabilities": {"a": {"b": false, "c": 1}}, "initializationOptions": {"own": 2}}`),
		profile.Object(`{"s": {"forced": 0, "set": 3}, "other": 4}`)))
	if want := `{"capabilities":{"a":{"b":true,"c":1}},"initializationOptions":{"forced":1,"own":2,"set":3}}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestDisk(t *testing.T) {
	p := Preset{Workspace: map[string]string{"rc": "default"}, UnsafeFiles: []string{".cargo", "node_modules/typescript"}}
	safe := []testcase.File{{Path: "rc", Text: "own"}, {Path: "a.cargo"}, {Path: "node_modules/typescript-x/a.js"}}
	got := p.Disk(append([]testcase.File{{Path: "a/.Cargo/config.toml"}, {Path: "node_modules/typescript/lib/tsserver.js"}}, safe...))
	if want := append([]testcase.File{{Path: "rc", Text: "default"}}, safe...); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAskAbout(t *testing.T) {
	for params, want := range map[string]string{
		"": `{"textDocument":{"uri":"file:///a"}}`,
		`{"arguments": ["x", {"file": "` + Document + `"}]}`: `{"arguments":["x",{"file":"file:///a"}]}`,
	} {
		if got, _ := json.Marshal(Preset{BarrierParams: params}.AskAbout("file:///a")); string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestRefusal(t *testing.T) {
	p := Preset{UnsafeKeys: []string{"tool"}, Skipped: map[string]string{"stream": "it never replies"}}
	for _, tt := range []struct {
		method, params string
		refused        bool
	}{
		{"initialize", `{"initializationOptions": {"tool": "x"}}`, true},
		{"workspace/didChangeConfiguration", `{"settings": {"a": {"tool": "x"}}}`, true},
		{"workspace/didChangeConfiguration", `{"settings": {"a": {"b": [1]}}}`, false},
		{"workspace/didChangeConfiguration", ``, false},
		{"textDocument/hover", `{"tool": "x"}`, false},
		{"stream", `{}`, true},
	} {
		if why := p.Refusal(tt.method, []byte(tt.params)); (why != "") != tt.refused {
			t.Errorf("%s %s: the refusal is %q", tt.method, tt.params, why)
		}
	}
}

func TestTsserverDiagnostics(t *testing.T) {
	for result, want := range map[string]string{
		`{"body": [{"start": {"line": 1, "offset": 3}, "end": {"line": 2, "offset": 1}, "text": "No.", "code": 2304}]}`: `[{"code":2304,"message":"No.","range":{"end":{"character":0,"line":1},"start":{"character":2,"line":0}}}]`,

		`{"body": []}`:          `[]`,
		`{"type": "noContent"}`: ``,
		``:                      ``,
	} {
		if got := string(tsserverDiagnostics([]byte(result))); got != want {
			t.Errorf("%s became %s, want %s", result, got, want)
		}
	}
}
