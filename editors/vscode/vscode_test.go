// Package vscode tests the extension in this folder, so that `go test ./...` does.
package vscode

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/outdir"
	"github.com/lspproxy/lspproxy/internal/realtool"
	"github.com/lspproxy/lspproxy/internal/triage"
	"github.com/lspproxy/lspproxy/testcase"
)

func TestExtension(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the extension does not record on Windows")
	}
	node, npm := realtool.Need(t, "node"), realtool.Need(t, "npm")
	dir := copySources(t)
	run(t, dir, nil, npm, "run", "build")

	t.Run("unit", func(t *testing.T) {
		files, _ := filepath.Glob(filepath.Join(dir, "out", "test", "*.test.js"))
		if len(files) == 0 {
			t.Fatal("no tests were compiled")
		}
		run(t, dir, nil, node, append([]string{"--test"}, files...)...)
	})

	t.Run("editor", func(t *testing.T) {
		editor, browser := realtool.Need(t, "code-server"), realtool.Need(t, "chromium", "chromium-browser", "google-chrome")
		clangd, home := realtool.Need(t, "clangd", "clangd-19"), t.TempDir()
		vsix, lspproxy := filepath.Join(home, "lspproxy.vsix"), filepath.Join(home, "bin", "lspproxy")
		run(t, dir, nil, npm, "run", "package", "--", "--out", vsix)
		run(t, "../..", nil, "go", slices.Concat([]string{"build"}, raceFlag(), []string{"-o", lspproxy, "./cmd/lspproxy"})...)
		plantFinding(t, filepath.Join(home, "project", "lspproxy-out"))

		// A package of code-server brings the Node.js that it needs.
		path := strings.Join([]string{filepath.Dir(lspproxy), filepath.Dir(editor), os.Getenv("PATH")}, string(filepath.ListSeparator))
		env := []string{"HOME=" + home, "PATH=" + path, "SCREENSHOTS=" + os.Getenv("SCREENSHOTS"), "GORACE=atexit_sleep_ms=0"}
		run(t, dir, env, node, "out/test/editor.js", vsix, browser, clangd, home)

		var status struct{ Cases, Corpus int }
		out := run(t, home, env, lspproxy, "fuzz", "--json", "--cases", "10", "--seed", "1", "--coverage", "replies", "--minimize-share", "0")
		if err := json.Unmarshal(out, &status); err != nil || status.Cases != 10 || status.Corpus == 0 {
			t.Errorf("fuzzing from the recording gave %v:\n%s", err, out)
		}
	})
}

// copySources keeps the build out of the tree, and shows the test cache what the test reads.
func copySources(t *testing.T) string {
	t.Helper()
	modules, _ := filepath.Abs("node_modules")
	if _, err := os.Stat(modules); err != nil {
		realtool.Missing(t, "the extension's build tools are not installed: run make vsix")
	}
	dir := t.TempDir()
	for _, name := range []string{"src", "test", "media"} {
		check(t, os.CopyFS(filepath.Join(dir, name), os.DirFS(name)))
	}
	for _, name := range []string{"package.json", "tsconfig.json", "README.md"} {
		data, err := os.ReadFile(name)
		check(t, err)
		check(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	check(t, os.Symlink(modules, filepath.Join(dir, "node_modules")))
	return dir
}

// raceFlag lets the build reuse the packages that were compiled for this test.
func raceFlag() []string {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return []string{"-race"}
	}
	return nil
}

// plantFinding makes a campaign with a finding whose place follows a character of two bytes.
func plantFinding(t *testing.T, out string) {
	t.Helper()
	campaign, err := outdir.Lock(out)
	check(t, err)
	defer campaign.Unlock()
	check(t, campaign.Write(map[string]int{"cases": 1}))
	const before = "first\né = "
	c := &testcase.Case{
		Files: []testcase.File{{Path: "a.txt", Text: before + ";\n"}},
		Steps: []testcase.Step{
			{Op: testcase.OpOpen, Path: "a.txt"},
			{Op: testcase.OpEdit, Path: "a.txt", Edits: []testcase.Edit{{Start: len(before), End: len(before), Text: "here"}}},
		},
	}
	result := &executor.Result{Outcome: executor.Crash, Failure: executor.Failure{Title: "planted crash", Signature: "planted", Step: -1}}
	_, err = triage.WriteFinding(filepath.Join(outdir.Findings(out), "planted"), triage.Evidence{Case: c, Result: result, Server: executor.Options{Command: []string{"server"}}})
	check(t, err)
}

// run returns a command's standard output. A nil env is this process's.
func run(t *testing.T, dir string, env []string, program string, args ...string) []byte {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = dir, env, &stderr, 10*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	out, err := cmd.Output()
	// A campaign that finds a bug in clangd has done its job.
	if err != nil && (args[0] != "fuzz" || cmd.ProcessState.ExitCode() != 1) {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return out
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
