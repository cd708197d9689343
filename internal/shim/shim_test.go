package shim

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestValuesSurviveBothDialects(t *testing.T) {
	pieces := []string{"a", "/", `\`, " ", "'", `'\''`, "%", "%%", "$(x)", "é", "&", "^", "!", "shim_server="}
	for goos, more := range map[string][]string{"linux": {"\n", "\r", `"`, "\xff"}, "windows": nil} {
		value := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(append(more, pieces...)), 1, 8), func(p []string) string { return strings.Join(p, "") })
		rapid.Check(t, func(t *rapid.T) {
			want := Shim{value.Draw(t, "relay"), value.Draw(t, "server"), value.Draw(t, "sessions")}
			if got, err := parse(dialectFor(goos).script(want)); got != want || err != nil {
				t.Fatalf("%s: got %q, %v", goos, got, err)
			}
		})
	}
}

func TestVersions(t *testing.T) {
	for file, want := range map[string]Shim{
		"v1.sh":  {"/usr/bin/lspproxy", "clangd", "/home/u/it's"},
		"v1.cmd": {`C:\bin\lspproxy.exe`, "clangd", `C:\100%`},
	} {
		if got, err := Read(filepath.Join("testdata", file)); got != want || err != nil {
			t.Errorf("%s: got %q, %v", file, got, err)
		}
	}
	for script, want := range map[string]string{
		"#!/bin/sh\n# lspproxy-shim 2\n":         "upgrade lspproxy",
		"#!/bin/sh\n# lspproxy-shim 1\nexit 0\n": "make it again",
		"#!/bin/sh\nexec lspproxy -- clangd\n":   ErrNotShim.Error(),
	} {
		if _, err := parse(script); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", script, err, want)
		}
	}
}

func TestTheServerStartsOnceLspproxyIsGone(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the server is a shell script")
	}
	dir := filepath.Join(t.TempDir(), "it's [odd] *")
	gone, server := filepath.Join(dir, "gone"), filepath.Join(dir, "tool")
	write := func(folder, server string) string {
		path, err := Write(filepath.Join(dir, folder), "tool", Shim{Relay: gone, Server: server})
		if err != nil {
			t.Fatal(err)
		}
		return path
	}
	first, second := write("first", ""), write("second", "")
	if err := os.WriteFile(server, []byte("#!/bin/sh\nread -r line; printf '<%s>' \"$line\" \"$@\"; exit 3"), 0o755); err != nil {
		t.Fatal(err)
	}
	shims := filepath.Dir(first) + "::" + filepath.Dir(second)
	for _, tt := range []struct {
		shim, path, want string
		status           int
	}{
		{first, shims + ":" + dir, "<input><a b><*>", 3},
		{write("pinned", server), shims, "<input><a b><*>", 3},
		{first, shims, "tool: only shims of that name are on PATH: install the server\n", 127},
	} {
		cmd := exec.Command(tt.shim, "a b", "*")
		cmd.Env, cmd.Stdin = []string{"PATH=" + tt.path}, strings.NewReader("input\n")
		if out, _ := cmd.CombinedOutput(); string(out) != tt.want || cmd.ProcessState.ExitCode() != tt.status {
			t.Errorf("%s with PATH=%s: %s, %q", tt.shim, tt.path, cmd.ProcessState, out)
		}
	}
}
