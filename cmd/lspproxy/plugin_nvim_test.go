package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/fuzzcore"
	"github.com/lspproxy/lspproxy/internal/capturetest"
	"github.com/lspproxy/lspproxy/internal/realtool"
)

// runNeovim runs Neovim in dir until it exits, and returns its standard output.
func runNeovim(t *testing.T, nvim, dir string, env []string, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, nvim, append([]string{"--headless", "--clean", "-n"}, args...)...)
	// Each Neovim finds its own runtime files, and no lspproxy lingers for the race detector.
	env = slices.DeleteFunc(slices.Clone(env), func(variable string) bool { return strings.HasPrefix(variable, "VIMRUNTIME=") })
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(env, "GORACE=atexit_sleep_ms=0", "TZ=TEST-5:30"), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("nvim: %v\n%s%s", err, out, &stderr)
	}
	return string(out)
}

// TestNeovimPlugin runs each check in testdata/nvim/plugin in a Neovim of its own,
// of the usual version and of the oldest that the plugin supports.
func TestNeovimPlugin(t *testing.T) {
	run := testdata(t, "nvim", "plugin", "run.lua")
	for _, version := range []string{"nvim", "nvim-0.10"} {
		t.Run(version, func(t *testing.T) {
			nvim := realtool.Need(t, version)
			for _, group := range []string{"wrapping", "commands"} {
				for name := range strings.SplitSeq(runNeovim(t, nvim, t.TempDir(), privateEnv(t), "-l", run, group), "\n") {
					// The name ends up in paths, and Neovim's log cannot have a comma in its own.
					t.Run(strings.ReplaceAll(name, ",", ""), func(t *testing.T) {
						t.Parallel()
						if reason, skipped := strings.CutPrefix(runNeovim(t, nvim, t.TempDir(), privateEnv(t), "-l", run, group, name), "SKIP "); skipped {
							t.Skip(reason)
						}
					})
				}
			}
		})
	}
}

func TestFuzzingFromTheNeovimPlugin(t *testing.T) {
	t.Parallel()
	nvim, gopls := realtool.Need(t, "nvim"), realtool.Need(t, "gopls")
	r := recording{sessions: t.TempDir(), project: filepath.Join(t.TempDir(), "project"), env: privateEnv(t)}
	if err := os.CopyFS(r.project, os.DirFS(testdata(t, "projects", "go"))); err != nil {
		t.Fatal(err)
	}
	env := []string{"SCENARIO=" + testdata(t, "nvim", "plugin", "day.lua"), "PLUGIN=" + testdata(t, "..", "editors", "nvim"), "SESSIONS=" + r.sessions}
	runNeovim(t, nvim, r.project, append(env, r.env...),
		"--cmd", `lua vim.opt.runtimepath:append(vim.env.PLUGIN) require("lspproxy").setup({ sessions = vim.env.SESSIONS })`,
		"-S", testdata(t, "nvim", "drive.lua"), "--", gopls)

	// Neovim quits without waiting for its servers.
	var sessions []struct {
		Marks int
		Exit  *int
	}
	for deadline := time.Now().Add(time.Minute); len(sessions) != 1 || sessions[0].Exit == nil; time.Sleep(100 * time.Millisecond) {
		if runJSON(t, r.env, &sessions, "sessions", r.sessions); time.Now().After(deadline) {
			t.Fatalf("want one session that has ended, got %+v", sessions)
		}
	}
	r.session = onlySession(t, r.sessions)
	stored, _ := os.ReadFile(r.session)
	if text := string(stored); sessions[0].Marks != 1 || !strings.Contains(text, "the hover is odd") || strings.Contains(text, "CONFIDENTIAL") {
		t.Errorf("the session has %d marks, and should have the note and nothing from the pause", sessions[0].Marks)
	}
	_, documents := showFiles(t, r.session)
	if want := capturetest.ReadTree(t, r.project)["main.go"]; documents["main.go"] != want || !strings.Contains(want, "_ = beforePause") {
		t.Errorf("the session ends with\n%s\nwant\n%s", documents["main.go"], want)
	}
	var status fuzzcore.Status
	runJSON(t, r.env, &status, "fuzz", r.sessions, "--out", t.TempDir(), "--cases", "15", "--seed", "1", "--jobs", "1", "--minimize-share", "0", "--coverage", "replies")
	if status.Cases != 15 || status.Corpus == 0 || status.Coverage.Seeds == 0 {
		t.Errorf("%d cases left %d entries and reached %+v", status.Cases, status.Corpus, status.Coverage)
	}
}
