package main

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/fuzzcore"
	"github.com/lspproxy/lspproxy/internal/cover"
	"github.com/lspproxy/lspproxy/internal/cserver"
)

func runJSON(t *testing.T, env []string, result any, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "lspproxy", append([]string{"--json"}, args...)...)
	var stderr strings.Builder
	cmd.Env, cmd.Stderr = env, &stderr
	if out, _ := cmd.Output(); cmd.ProcessState.ExitCode() > 1 || json.Unmarshal(out, result) != nil {
		t.Fatalf("%s: %s\n%s%s", cmd, cmd.ProcessState, out, &stderr)
	}
}

func TestAKilledCampaignLosesNothingSaved(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out")
	args := []string{"fuzz", cserver.Seed(), "--out", out, "--coverage", "replies", "--", "testserver"}
	killed := exec.CommandContext(t.Context(), "lspproxy", args...)
	if killed.Env = privateEnv(t); killed.Start() != nil {
		t.Fatal("cannot start lspproxy")
	}
	var saved []string
	for len(saved) < 3 {
		time.Sleep(10 * time.Millisecond)
		saved, _ = filepath.Glob(filepath.Join(out, "corpus", "*.json"))
	}
	_ = killed.Process.Kill()
	_ = killed.Wait() // It was killed.

	var status fuzzcore.Status
	if runJSON(t, privateEnv(t), &status, slices.Insert(args, 1, "--cases", "10")...); status.Corpus < len(saved) || status.Coverage.Seeds == 0 {
		t.Errorf("it resumed with a corpus of %d and %+v, from %d files", status.Corpus, status.Coverage, len(saved))
	}
}

func TestCoverNamesFunctions(t *testing.T) {
	var r cover.Result
	runJSON(t, privateEnv(t), &r, "cover", cserver.Seed(), "--functions", "--", cserver.Sancov.Build(t))
	covered := slices.IndexFunc(r.Functions, func(f executor.Function) bool { return f.Name == "check_brackets" && f.Reached > 0 })
	missed := slices.IndexFunc(r.Functions, func(f executor.Function) bool { return f.Reached == 0 })
	if r.Mode != "counters" || r.Total == 0 || covered < 0 || missed < 0 {
		t.Errorf("got %+v, want check_brackets covered and others missed", r)
	}
}

func TestDoctorFitsItsAdviceToTheBuild(t *testing.T) {
	for mode, tt := range map[string]struct {
		form      cserver.Form
		want, not string
	}{
		"counters": {cserver.Sancov, "-fsanitize=address", "afl-clang-fast"},
		"afl":      {cserver.AFL.With("-fsanitize=address"), "no preset", "-fsanitize"},
	} {
		var r doctorResult
		runJSON(t, privateEnv(t), &r, "doctor", "--", tt.form.Build(t))
		s, advice := r.Server, strings.Join(r.Server.Advice, "\n")
		if s.Mode != mode || s.CasesPerSecond <= 0 || s.Coverage == 0 || !strings.Contains(advice, tt.want) || strings.Contains(advice, tt.not) {
			t.Errorf("got %+v, want %s with advice of %s and none of %s", s, mode, tt.want, tt.not)
		}
	}
}
