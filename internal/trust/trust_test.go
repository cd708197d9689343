package trust

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestOnlyTheSameWordsAreKnown(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	t.Setenv("PATH", dir)
	t.Chdir(dir)
	for _, name := range []string{"node.exe", "server.js", "serve"} {
		if err := os.WriteFile(name, nil, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	command := []string{"node.exe", "server.js", "serve"}
	if _, ok := Known(command); ok {
		t.Error("a command is known before it has run")
	}
	if err := Remember(command); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", "")
	t.Chdir(t.TempDir())
	want := []string{filepath.Join(dir, "node.exe"), filepath.Join(dir, "server.js"), "serve"}
	if got, ok := Known(command); !ok || !slices.Equal(got, want) {
		t.Errorf("got %q, %t, want %q", got, ok, want)
	}
	for _, other := range [][]string{nil, command[:2], {"node.exe", "server.js serve"}, append(command[:3:3], "-e")} {
		if _, ok := Known(other); ok {
			t.Errorf("%q is known", other)
		}
	}
	if err := os.Remove(want[0]); err != nil {
		t.Fatal(err)
	}
	if _, ok := Known(command); ok {
		t.Error("a command is known after its program is gone")
	}
}
