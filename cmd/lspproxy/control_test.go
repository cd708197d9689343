//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"go.lsp.dev/uri"

	"github.com/lspproxy/lspproxy/internal/control"
	"github.com/lspproxy/lspproxy/internal/frame"
	"github.com/lspproxy/lspproxy/internal/realtool"
)

// An editorOf talks to a server through a relay. In its JSON, single quotes stand
// for double ones and "@" for the root's URI.
type editorOf struct {
	*relayed
	t      *testing.T
	frames *frame.Reader
}

func startEditor(t *testing.T, env []string, root string, args ...string) editorOf {
	t.Helper()
	r := &relayed{sessions: t.TempDir()}
	r.Cmd = exec.CommandContext(t.Context(), "lspproxy", append([]string{"--sessions", r.sessions}, args...)...)
	r.Env, r.Dir, r.Stderr = env, root, &r.stderr
	r.in, _ = r.StdinPipe()
	r.out, _ = r.StdoutPipe()
	if err := r.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.wait() })
	e := editorOf{r, t, frame.NewReader(r.out, 1<<26)}
	e.ask("initialize", `{'rootUri':'@','processId':%d,'capabilities':{}}`, r.Process.Pid+1<<23)
	e.tell("initialized", "{}")
	return e
}

func (e editorOf) send(members, params string, args ...any) {
	body := fmt.Sprintf(`{'jsonrpc':'2.0',%s,'params':%s}`, members, fmt.Sprintf(params, args...))
	_, _ = e.in.Write(frame.Append(nil, []byte(strings.NewReplacer(`'`, `"`, "@", string(uri.File(e.Dir))).Replace(body)))) // The next reply tells.
}

func (e editorOf) tell(method, params string, args ...any) {
	e.send(`'method':'`+method+`'`, params, args...)
}

func (e editorOf) ask(method, params string, args ...any) string {
	e.t.Helper()
	e.send(`'id':1,'method':'`+method+`'`, params, args...)
	for {
		f, err := e.frames.Next()
		if err != nil {
			e.t.Fatalf("%s: %v", method, err)
		}
		if m, err := frame.Scan(f.Body); err == nil && m.IsResponse() {
			return string(m.Result)
		}
	}
}

func (e editorOf) open(name, text string) {
	e.tell("textDocument/didOpen", `{'textDocument':{'uri':'@/%s','languageId':'c','version':1,'text':%q}}`, name, text)
}

func (e editorOf) hover(name string, line, character int) string {
	return e.ask("textDocument/hover", `{'textDocument':{'uri':'@/%s'},'position':{'line':%d,'character':%d}}`, name, line, character)
}

// quit ends the server in good order, and returns the session.
func (e editorOf) quit() string {
	e.ask("shutdown", "null")
	e.tell("exit", "null")
	e.in.Close()
	e.wait()
	return onlySession(e.t, e.sessions)
}

// states runs a control command, and returns the states of relays in their order.
func states(t *testing.T, env []string, relays []editorOf, args ...string) string {
	t.Helper()
	var status control.Status
	runJSON(t, env, &status, args...)
	words := []string{fmt.Sprint(status.Paused)}
	for _, e := range relays {
		for _, r := range status.Relays {
			if r.PID == e.Process.Pid {
				words = append(words, r.State+strings.Repeat("*", r.Marks))
			}
		}
	}
	return strings.Join(words, " ")
}

func TestATerminalControlsTheRelaysOfEditors(t *testing.T) {
	t.Parallel()
	env := privateEnv(t)
	terminal := append(env[:len(env):len(env)], "XDG_STATE_HOME="+t.TempDir(), "XDG_RUNTIME_DIR="+t.TempDir(), "TMPDIR="+t.TempDir(), "LSPPROXY_CONFIG=missing.toml")
	var relays []editorOf
	start := func(flags ...string) {
		relays = append(relays, startEditor(t, env, t.TempDir(), append(flags, "--", "testserver")...))
		eventually(t, "the relay listens", func() bool {
			return states(t, terminal, relays[len(relays)-1:], "status") != states(t, terminal, nil, "status")
		})
	}
	expect := func(want string, args ...string) {
		t.Helper()
		if got := states(t, terminal, relays, args...); got != want {
			t.Errorf("%s gives %q, want %q", args, got, want)
		}
	}
	start()
	start("--record=false")
	first, parent := fmt.Sprint(relays[0].Process.Pid+1<<23), fmt.Sprint(os.Getpid())
	expect("false recording* off", "mark", "--editor", parent, "--note", "odd")
	expect("true paused* off", "pause")
	start()
	expect("false recording*", "resume", "--editor", first)
	expect("true recording* off paused", "status")
	expect("false recording* off recording", "resume")

	_ = relays[2].Process.Signal(syscall.SIGSTOP)
	_, _ = syscall.Wait4(relays[2].Process.Pid, nil, syscall.WUNTRACED, nil)
	_ = relays[0].Process.Kill()
	relays[0].wait()
	expect("false off off", "status")
	_ = relays[2].Process.Signal(syscall.SIGCONT)

	var listed []struct{ Marks int }
	if runJSON(t, env, &listed, "sessions", relays[0].sessions); len(listed) != 1 || listed[0].Marks != 1 {
		t.Errorf("the killed relay left %+v", listed)
	}
}

func TestAVerboseClangdLeaksNothingFromPausesOrExclusions(t *testing.T) {
	clangd := realtool.Need(t, "clangd", "clangd-19")
	const header, source = "// SECRET1\nconst int SECRET2 = 1;\n#define KEY SECRET2\n", "#include \"private/key.h\"\nint x = KEY;\n"
	for what, act := range map[string]func(e editorOf, env []string){
		"exclude = ['private/']": func(e editorOf, _ []string) {
			e.open("a.c", source)
			if said := e.hover("a.c", 1, 9); !strings.Contains(said, "SECRET") {
				e.t.Errorf("the editor got %s", said)
			}
			e.open("private/key.h", header)
			e.hover("private/key.h", 1, 12)
			e.ask("workspace/symbol", `{'query':''}`)
		},
		"# Nothing is excluded": func(e editorOf, env []string) {
			const change = `{'textDocument':{'uri':'@/a.c','version':%d},'contentChanges':[{'text':%q}]}`
			e.open("a.c", "int x;")
			eventually(e.t, "it is paused", func() bool { return states(e.t, env, []editorOf{e}, "pause") == "true paused" })
			e.tell("textDocument/didChange", change, 2, "int x = SECRET;")
			e.tell("textDocument/didChange", change, 3, source[25:])
			e.hover("a.c", 0, 4)
			states(e.t, env, nil, "resume")
		},
	} {
		t.Run(what, func(t *testing.T) {
			t.Parallel()
			root, env := t.TempDir(), privateEnv(t)
			if _ = os.Mkdir(filepath.Join(root, "private"), 0o700); what[0] != '#' {
				_ = os.WriteFile(filepath.Join(root, "private", "key.h"), []byte(header), 0o600)
			}
			_ = os.WriteFile(filepath.Join(root, "lspproxy.toml"), []byte(what), 0o600)
			e := startEditor(t, env, root, "--", clangd, "--log=verbose")
			act(e, env)
			e.hover("a.c", 0, 4)
			session := e.quit()
			if data, _ := os.ReadFile(session); bytes.Contains(data, []byte("SECRET")) || !strings.Contains(e.stderr.String(), "SECRET") {
				t.Errorf("stored:\n%s\nthe editor's stderr:\n%s", data, &e.stderr)
			}
			if _, files := showFiles(t, session); len(files) != 1 || !strings.HasSuffix(files["a.c"], "int x = KEY;\n") {
				t.Errorf("the documents are %q", files)
			}
			var replayed json.RawMessage
			if runJSON(t, env, &replayed, "replay", session); !bytes.Contains(replayed, []byte(`"outcome": "ok"`)) {
				t.Errorf("replay gives %s", replayed)
			}
		})
	}
}
