package main

import (
	"cmp"
	gobuild "go/build"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/lspproxy/lspproxy/internal/testserver"
)

// TestMain puts this binary on PATH under each name below, for scripts and for
// Go tests alike.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"lspproxy":   main,
		"playserver": playServer,
		"testserver": testserver.Serve,
	})
}

// TestScript runs testdata/script. In a script, $TESTDATA is the repository's
// testdata folder, and HOME is a folder of the script's own.
func TestScript(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, ".home")
			env.Setenv("HOME", home)
			env.Setenv("TESTDATA", testdata(t))
			return os.Mkdir(home, 0o777)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": statusCommand},
	})
}

// statusCommand is "status N PROGRAM ARG...": exec, expecting exit status N.
func statusCommand(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: status N PROGRAM ARG...")
	}
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := err.(interface{ ExitCode() int }); ok {
		status, err = exit.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// testdata returns an absolute path in the repository's testdata folder.
func testdata(tb testing.TB, elements ...string) string {
	tb.Helper()
	dir, err := filepath.Abs("../../testdata")
	if err != nil {
		tb.Fatal(err)
	}
	return filepath.Join(append([]string{dir}, elements...)...)
}

// privateEnv returns the environment without the user's settings and state.
func privateEnv(tb testing.TB) []string {
	var env []string
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "LSPPROXY_") {
			env = append(env, variable)
		}
	}
	// Relays and pauses meet under the home folder, but Go's caches stay where they are.
	cache, _ := os.UserCacheDir()
	env = append(env, "HOME="+tb.TempDir(), "GOPATH="+gobuild.Default.GOPATH, "GOCACHE="+cmp.Or(os.Getenv("GOCACHE"), filepath.Join(cache, "go-build")))
	return append(env, "XDG_CONFIG_HOME="+tb.TempDir(), "XDG_STATE_HOME="+tb.TempDir())
}
