package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/fuzzcore"
	"github.com/lspproxy/lspproxy/internal/capturetest"
	"github.com/lspproxy/lspproxy/internal/realtool"
	"github.com/lspproxy/lspproxy/internal/triage"
	"github.com/lspproxy/lspproxy/recorder"
)

// A recording is what real Neovim left behind after editing through the relay.
type recording struct {
	// sessions is the folder that holds the file session.
	sessions, session string
	// project is the edited copy of the sample project.
	project string
	// env is the environment whose relay has run the server.
	env []string
}

// recordInNeovim plays testdata/nvim/LANGUAGE/SCENARIO.lua on a copy of that
// language's sample project.
func recordInNeovim(t *testing.T, language, scenario, server string) recording {
	t.Helper()
	nvim := realtool.Need(t, "nvim")
	r := recording{sessions: t.TempDir(), project: filepath.Join(t.TempDir(), "project"), env: privateEnv(t)}
	if err := os.CopyFS(r.project, os.DirFS(testdata(t, "projects", language))); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, nvim, "--headless", "--clean", "-n", "-S", testdata(t, "nvim", "drive.lua"),
		"--", "lspproxy", "--sessions", r.sessions, "--", server)
	cmd.Dir, cmd.Env = r.project, append([]string{"SCENARIO=" + testdata(t, "nvim", language, scenario+".lua")}, r.env...)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("nvim: %v\n%s", err, out)
	}
	r.session = onlySession(t, r.sessions)
	return r
}

func TestNeovim(t *testing.T) {
	for language, servers := range map[string][]string{"cpp": {"clangd", "clangd-19"}, "go": {"gopls"}} {
		t.Run(servers[0], func(t *testing.T) {
			t.Parallel()
			r := recordInNeovim(t, language, "add-method", realtool.Need(t, servers...))
			checkNeovimRecording(t, r, capturetest.ReadTree(t, testdata(t, "projects", language)))
			checkCampaign(t, r, servers[0])
		})
	}
}

// checkCampaign replays and fuzzes a recording on the server that it recorded,
// once its project is gone.
func checkCampaign(t *testing.T, r recording, server string) {
	t.Helper()
	if err := os.RemoveAll(r.project); err != nil {
		t.Fatal(err)
	}
	var replayed []triage.Replayed
	if runJSON(t, r.env, &replayed, "replay", r.session); len(replayed) != 1 || replayed[0].Outcome != executor.OK {
		t.Errorf("the session replays as %+v", replayed)
	}
	var status fuzzcore.Status
	// Under the race detector, covering clangd's library too would take minutes.
	runJSON(t, r.env, &status, "fuzz", r.sessions, "--out", t.TempDir(), "--cases", "30", "--seed", "1", "--minimize-share", "0", "--cover-module", server+"*")
	if c := status.Coverage; status.Cases != 30 || c.Seeds == 0 || c.Total <= c.Seeds || runtime.GOOS+runtime.GOARCH == "linuxamd64" && c.Mode != "breakpoints" {
		t.Errorf("%d cases reached %+v", status.Cases, c)
	}
}

// checkNeovimRecording compares a session with the project before and after.
func checkNeovimRecording(t *testing.T, r recording, before map[string]string) {
	t.Helper()
	report, documents := showFiles(t, r.session)
	if report.Editor != "Neovim" || report.Exit == nil || *report.Exit != 0 {
		t.Errorf("editor %q, exit %v", report.Editor, report.Exit)
	}
	for _, method := range []string{"didChange", "didSave", "completion", "hover", "signatureHelp", "rename", "formatting"} {
		if report.Methods["textDocument/"+method].Count == 0 {
			t.Errorf("the session has no %s", method)
		}
	}
	first, last := map[string]string{}, map[string]string{}
	for _, e := range readEvents(t, r.session) {
		if e.Kind == recorder.File {
			first[e.Path] = e.Text
		}
		last[e.Path] = e.Text
	}
	after := capturetest.ReadTree(t, r.project)
	for name, text := range before {
		if first[name] != text || last[name] != after[name] {
			t.Errorf("the snapshot does not follow %s on disk", name)
		}
		if document, opened := documents[name]; (opened || after[name] != text) && document != after[name] {
			t.Errorf("show --files gives %s as\n%s\nwant\n%s", name, document, after[name])
		}
	}
}
