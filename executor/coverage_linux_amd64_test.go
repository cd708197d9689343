package executor

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/lspproxy/lspproxy/internal/cserver"
	"github.com/lspproxy/lspproxy/internal/realtool"
	"github.com/lspproxy/lspproxy/testcase"
)

// quitter answers initialize, and ends with its input.
const quitter = `package main

import ("fmt"; "io"; "os")

func main() {
	os.Stdin.Read(make([]byte, 1))
	body := "{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{\"capabilities\":{}}}"
	fmt.Printf("Content-Length: %d\r\n\r\n%s", len(body), body)
	io.Copy(io.Discard, os.Stdin)
}
`

func TestCountersAreReadFromAServerThatEnds(t *testing.T) {
	for name, build := range map[string]func(testing.TB) string{"C": cserver.Sancov.Build, "Go": func(tb testing.TB) string {
		dir := tb.TempDir()
		cmd := exec.Command(realtool.Need(tb, "go"), "build", "-cover", "-o", "quitter", "main.go")
		if cmd.Dir = dir; os.WriteFile(filepath.Join(dir, "main.go"), []byte(quitter), 0o600) != nil || cmd.Run() != nil {
			tb.Fatal("cannot build the server")
		}
		return filepath.Join(dir, "quitter")
	}} {
		t.Run(name, func(t *testing.T) {
			runner := newRunner(t, Options{Command: []string{build(t)}, Coverage: "counters"})
			c := &testcase.Case{Steps: []testcase.Step{{Op: testcase.OpRaw, Bytes: []byte("Content-Length: 9999\r\n\r\n{")}}}
			if got := mustRun(t, runner.Run, c); got.Outcome != OK || len(got.Features) == 0 {
				t.Errorf("got %s with %d features", got.Outcome, len(got.Features))
			}
		})
	}
}
