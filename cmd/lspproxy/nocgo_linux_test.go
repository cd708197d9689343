package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/fuzzcore"
	"github.com/lspproxy/lspproxy/internal/frame"
	"github.com/lspproxy/lspproxy/internal/realtool"
	"github.com/lspproxy/lspproxy/internal/triage"
)

// This is the build that macOS and Windows get, with the feedback that they have.
func TestABuildWithoutCgoRecordsReplaysAndFuzzes(t *testing.T) {
	t.Parallel()
	dir, env := t.TempDir(), privateEnv(t)
	program := filepath.Join(dir, "lspproxy")
	build := exec.CommandContext(t.Context(), realtool.Need(t, "go"), "build", "-buildvcs=false", "-o", program, ".")
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOFLAGS=")
	if os.Getenv("CI") != "" { // These reuse what `make cross` has compiled there.
		build.Env = append(build.Env, "GOFLAGS='-gcflags=all=-N -l'")
	}
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	run := func(input []byte, result any, args ...string) string {
		t.Helper()
		var stderr strings.Builder
		cmd := exec.CommandContext(t.Context(), program, append([]string{"--sessions", "sessions", "--json"}, args...)...)
		cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = dir, env, bytes.NewReader(input), &stderr
		out, _ := cmd.Output()
		if cmd.ProcessState.ExitCode() > 1 || result != nil && json.Unmarshal(out, result) != nil {
			t.Fatalf("%s: %s\n%s%s", cmd, cmd.ProcessState, out, &stderr)
		}
		return string(out)
	}
	if version := run(nil, nil, "--version"); !strings.Contains(version, "without grammars") {
		t.Errorf("the version is %s", version)
	}

	var input []byte
	for _, message := range []string{
		`"id":1,"method":"initialize","params":{"rootUri":"file://ROOT","capabilities":{}}`,
		`"method":"initialized","params":{}`,
		`"method":"textDocument/didOpen","params":{"textDocument":{"uri":"file://ROOT/a.c","languageId":"c","version":1,"text":"int f(int x) { return x + 1; }\n"}}`,
		`"id":2,"method":"textDocument/hover","params":{"textDocument":{"uri":"file://ROOT/a.c"},"position":{"line":0,"character":4}}`,
		`"id":3,"method":"shutdown"`, `"method":"exit"`,
	} {
		input = frame.Append(input, fmt.Appendf(nil, `{"jsonrpc":"2.0",%s}`, strings.ReplaceAll(message, "ROOT", dir)))
	}
	run(input, nil, "--", "testserver")
	var replayed []triage.Replayed
	if run(nil, &replayed, "replay", "sessions"); len(replayed) != 1 || replayed[0].Outcome != executor.OK {
		t.Errorf("the session replays as %+v", replayed)
	}
	for _, inputs := range [][]string{{"sessions"}, {"--language", "go", "--", "testserver"}} {
		var status fuzzcore.Status
		run(nil, &status, append([]string{"fuzz", "--out", t.TempDir(), "--cases", "200", "--seed", "1", "--coverage", "replies"}, inputs...)...)
		if c := status.Coverage; status.Cases != 200 || c.Mode != "replies" || c.Seeds == 0 || c.Total <= c.Seeds {
			t.Errorf("from %q, %d cases reached %+v", inputs, status.Cases, c)
		}
	}
}
