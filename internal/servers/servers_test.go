package servers

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/internal/trust"
	"github.com/lspproxy/lspproxy/testcase"
)

func recordedWith(language string, command ...string) *testcase.Case {
	return &testcase.Case{
		Origin: testcase.Origin{Command: command, Root: "/home/dev/app"},
		Steps:  []testcase.Step{{Op: testcase.OpOpen, Language: language}},
	}
}

func TestChoose(t *testing.T) {
	bin := t.TempDir()
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	t.Setenv("PATH", bin)
	t.Chdir(bin)
	mine := filepath.Join(bin, "my-server")
	for _, name := range []string{"my-server", "clangd-19"} {
		if err := os.WriteFile(filepath.Join(bin, name), nil, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if err := trust.Remember([]string{"my-server", "--build=/home/dev/app/build"}); err != nil {
		t.Fatal(err)
	}
	cpp, golang := recordedWith("cpp", "/their/clangd", "--query-driver=/tmp/x"), recordedWith("go", "gopls")
	for _, tt := range []struct {
		name    string
		given   []string
		cases   []*testcase.Case
		command []string
		suited  int
		err     string
	}{
		{name: "run by this user's relay", cases: []*testcase.Case{recordedWith("x", "my-server", "--build=/home/dev/app/build")},
			command: []string{mine, "--build=" + testcase.Root + "/build"}, suited: 1},
		{name: "other arguments", cases: []*testcase.Case{recordedWith("x", "my-server", "--other")}, err: "never run by your relay"},
		{name: "a preset stands in", cases: []*testcase.Case{cpp, recordedWith("c", "clangd")}, command: []string{"clangd"}, suited: 2},
		{name: "an installed version", cases: []*testcase.Case{recordedWith("c", "/their/clangd-19", "-x")}, command: []string{"clangd-19"}, suited: 1},
		{name: "a name like a preset's", cases: []*testcase.Case{recordedWith("c", "./clangd-tool")}, command: []string{"clangd"}, suited: 1},
		{name: "a script with a preset", cases: []*testcase.Case{recordedWith("python", "node", "/their/pyright/langserver.index.js")},
			command: []string{"pyright-langserver", "--stdio"}, suited: 1},
		{name: "a given script", given: []string{"node", "--no-warnings", "server.js", "x.js"}, cases: []*testcase.Case{cpp},
			command: []string{"node", "--no-warnings", filepath.Join(bin, "server.js"), "x.js"}, suited: 1},
		{name: "a given module", given: []string{"python3", "-m", "server"}, cases: []*testcase.Case{cpp}, command: []string{"python3", "-m", "server"}, suited: 1},
		{name: "several servers", cases: []*testcase.Case{cpp, golang}, err: `several servers ("clangd" "gopls")`},
		{name: "given, it selects", given: []string{"./gopls"}, cases: []*testcase.Case{cpp, golang, golang}, command: []string{"./gopls"}, suited: 2},
		{name: "given, for another language", given: []string{"gopls"}, cases: []*testcase.Case{cpp}, err: "no input is in a language of gopls"},
		{name: "given and unknown", given: []string{"new"}, cases: []*testcase.Case{cpp}, command: []string{"new"}, suited: 1},
		{name: "given, unknown and ambiguous", given: []string{"new"}, cases: []*testcase.Case{cpp, golang}, err: "name only its inputs"},
		{name: "only source files", cases: []*testcase.Case{recordedWith("go")}, err: "name it after --"},
	} {
		choice, err := Choose(tt.given, tt.cases, nil)
		if tt.err != "" || err != nil {
			if err == nil || tt.err == "" || !strings.Contains(err.Error(), tt.err) {
				t.Errorf("%s: got the error %v, want %q", tt.name, err, tt.err)
			}
			continue
		}
		suited := len(slices.DeleteFunc(slices.Clone(tt.cases), func(c *testcase.Case) bool { return !choice.Suits(c) }))
		if !slices.Equal(choice.Command, tt.command) || suited != tt.suited {
			t.Errorf("%s: got %q for %d cases, want %q for %d", tt.name, choice.Command, suited, tt.command, tt.suited)
		}
	}
}
