package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/fuzzcore"
	"github.com/lspproxy/lspproxy/internal/doctor"
	"github.com/lspproxy/lspproxy/internal/realtool"
	"github.com/lspproxy/lspproxy/internal/setup"
	"github.com/lspproxy/lspproxy/internal/triage"
	"github.com/lspproxy/lspproxy/recorder"
)

// A desk is a user with a fresh home, who works in a terminal.
type desk struct {
	*testing.T
	home string
	env  []string
}

func newDesk(t *testing.T) desk {
	d := desk{T: t, home: t.TempDir()}
	d.env = slices.DeleteFunc(privateEnv(t), func(variable string) bool {
		return strings.HasPrefix(variable, "XDG_") || strings.HasPrefix(variable, "NVIM") || strings.HasPrefix(variable, "TMUX")
	})
	d.env = append(d.env, "HOME="+d.home)
	return d
}

func (d desk) write(path, text string) {
	d.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		d.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		d.Fatal(err)
	}
}

func (d desk) tmux(args ...string) (string, error) {
	cmd := exec.Command("tmux", append([]string{"-S", "tmux.socket", "-f", os.DevNull}, args...)...)
	cmd.Dir, cmd.Env = d.home, d.env
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// until shows the screen if the condition never holds.
func (d desk) until(what string, holds func() bool) {
	d.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			screen, _ := d.tmux("capture-pane", "-p")
			d.Fatalf("waited in vain until %s. The screen:\n%s", what, screen)
		}
	}
}

func (d desk) await(sessions, method string) {
	d.Helper()
	d.until("the only session has "+method, func() bool {
		found, _ := recorder.Find(sessions)
		return len(found) == 1 && slices.ContainsFunc(readEventsSoFar(found[0]), func(e recorder.Event) bool {
			return strings.Contains(string(e.Message), `"`+method+`"`)
		})
	})
}

func readEventsSoFar(session string) []recorder.Event {
	in, err := recorder.Open(session)
	if err != nil {
		return nil
	}
	defer in.Close()
	return slices.Collect(in.Events())
}

const quietEmacs = "(setq inhibit-startup-screen t native-comp-deferred-compilation nil native-comp-jit-compilation nil)\n"

func TestPrintedSettingsRecordRealEditors(t *testing.T) {
	const typed = "int typed = 1"
	for name, tt := range map[string]struct {
		editor, program string
		// own is the user's configuration from before, and library what it needs.
		own, library string
		edit, quit   []string
	}{
		"helix": {editor: "helix", program: "hx", edit: []string{"i", typed, "C-s"}, quit: []string{"C-q"}},
		"nvim": {
			editor: "nvim", program: "nvim", edit: []string{"i", typed, "C-o", ":w", "Enter"}, quit: []string{"C-o", ":q", "Enter"},
			own: `vim.api.nvim_create_autocmd("FileType", { pattern = "c", callback = function()
				vim.lsp.start({ cmd = { "clangd" }, root_dir = vim.fn.getcwd() }) end })`,
		},
		"eglot": {
			editor: "emacs", program: "emacs", library: "eglot", edit: []string{typed, "C-x", "C-s"}, quit: []string{"C-x", "C-c"},
			own: quietEmacs + "(setq confirm-kill-processes nil) (add-hook 'c-mode-hook 'eglot-ensure)",
		},
		"lsp-mode": {
			editor: "emacs", program: "emacs", library: "lsp-mode", edit: []string{typed, "C-x", "C-s"}, quit: []string{"C-x", "C-c"},
			own: quietEmacs + `(setq confirm-kill-processes nil lsp-auto-guess-root t lsp-client-packages '(lsp-clangd) lsp-enable-snippet nil
				lsp-clients-clangd-executable "clangd") (add-hook 'c-mode-hook 'lsp)`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, program := range []string{"tmux", "clangd", tt.program} {
				realtool.Need(t, program)
			}
			if tt.library != "" && exec.Command("emacs", "--batch", "--eval", `(progn (package-initialize) (kill-emacs (if (locate-library "`+tt.library+`") 0 1)))`).Run() != nil {
				realtool.Missing(t, "Emacs has no "+tt.library)
			}
			d := newDesk(t)
			sessions, project := filepath.Join(d.home, `odd "sessions" \ é`), filepath.Join(d.home, "project")
			d.write(filepath.Join(project, "main.c"), "\nint twice(int x) { return 2 * x; }\n")
			var printed setup.Config
			runJSON(t, d.env, &printed, "setup", tt.editor, "clangd", "--sessions", sessions)
			d.write(printed.File, tt.own+"\n"+printed.Text)
			d.write(filepath.Join(d.home, ".config", "helix", "config.toml"), "[keys.insert]\nC-s = \":write\"\nC-q = \":quit!\"\n")

			if out, err := d.tmux("new-session", "-d", "-x", "160", "-c", project, "env", "-u", "DISPLAY", "-u", "WAYLAND_DISPLAY", tt.program, "main.c"); err != nil {
				t.Fatalf("tmux: %v: %s", err, out)
			}
			defer func() { _, _ = d.tmux("kill-server") }() // It has gone if the editor quit.
			d.await(sessions, "textDocument/publishDiagnostics")
			_, _ = d.tmux(append([]string{"send-keys"}, tt.edit...)...)
			d.await(sessions, "textDocument/didSave")
			_, _ = d.tmux(append([]string{"send-keys"}, tt.quit...)...)
			d.until("the editor has quit", func() bool { _, err := d.tmux("has-session"); return err != nil })
			d.check(tt.editor, sessions, typed)
		})
	}
}

// check asks the doctor about editor, then replays and fuzzes what it recorded.
func (d desk) check(editor, sessions, typed string) {
	if _, documents := showFiles(d.T, onlySession(d, sessions)); !strings.HasPrefix(documents["main.c"], typed) {
		d.Errorf("the recorded document is %q", documents["main.c"])
	}
	var report doctorResult
	runJSON(d.T, d.env, &report, "doctor")
	if !slices.ContainsFunc(report.Editors, func(e doctor.Editor) bool { return e.Name == editor && e.OK && e.LastRecorded != nil }) {
		d.Errorf("the doctor says %+v", report.Editors)
	}
	var replayed []triage.Replayed
	if runJSON(d.T, d.env, &replayed, "replay", sessions); len(replayed) != 1 || replayed[0].Outcome != executor.OK {
		d.Errorf("the session replays as %+v", replayed)
	}
	var status fuzzcore.Status
	runJSON(d.T, d.env, &status, "fuzz", sessions, "--out", d.TempDir(), "--cases", "10", "--seed", "1", "--minimize-share", "0", "--coverage", "replies")
	if status.Cases != 10 || status.Coverage.Seeds == 0 {
		d.Errorf("%d cases reached %+v", status.Cases, status.Coverage)
	}
}
