package main

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/internal/capturetest"
	"github.com/lspproxy/lspproxy/recorder"
)

// play acts one side of a capture: it writes that side's messages, and expects
// the other's byte for byte.
func play(c capturetest.Capture, side recorder.Kind, in io.Reader, out io.Writer) error {
	for i, m := range c.Messages {
		if m.From == side {
			if _, err := out.Write(m.Wire); err != nil {
				return err
			}
			continue
		}
		got := make([]byte, len(m.Wire))
		if _, err := io.ReadFull(in, got); err != nil {
			return err
		}
		if !bytes.Equal(got, m.Wire) {
			return fmt.Errorf("message %d arrived as %q", i, got)
		}
	}
	return nil
}

// playServer is a program that acts the server of the capture in its argument.
func playServer() {
	var c capturetest.Capture
	file, err := os.Open(os.Args[1])
	if err == nil {
		err = gob.NewDecoder(file).Decode(&c)
	}
	if err == nil {
		fmt.Fprint(os.Stderr, c.Stderr)
		err = play(c, recorder.Server, os.Stdin, os.Stdout)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// A relayed is a running relay, seen from the editor's side.
type relayed struct {
	*exec.Cmd
	in       io.WriteCloser
	out      io.ReadCloser
	stderr   bytes.Buffer
	sessions string
}

func startRelay(tb testing.TB, server ...string) *relayed {
	tb.Helper()
	sessions := tb.TempDir()
	r := startProgram(tb, "lspproxy", append([]string{"--sessions", sessions, "--"}, server...)...)
	r.sessions = sessions
	return r
}

func startProgram(tb testing.TB, name string, args ...string) *relayed {
	tb.Helper()
	r := &relayed{Cmd: exec.CommandContext(tb.Context(), name, args...)}
	r.Env, r.Dir, r.Stderr = privateEnv(tb), tb.TempDir(), &r.stderr
	r.in, _ = r.StdinPipe()
	r.out, _ = r.StdoutPipe()
	if err := r.Start(); err != nil {
		tb.Fatal(err)
	}
	return r
}

// wait returns the relay's exit status.
func (r *relayed) wait() int {
	_ = r.Wait() // The status tells.
	return r.ProcessState.ExitCode()
}

// onlySession returns the one session in dir.
func onlySession(tb testing.TB, dir string) string {
	tb.Helper()
	found, err := recorder.Find(dir)
	if err != nil || len(found) != 1 {
		tb.Fatalf("want one session, found %q: %v", found, err)
	}
	return found[0]
}

func readEvents(tb testing.TB, path string) (events []recorder.Event) {
	tb.Helper()
	in, err := recorder.Open(path)
	if err != nil {
		tb.Fatal(err)
	}
	defer in.Close()
	for e := range in.Events() {
		events = append(events, e)
	}
	return events
}

type shown struct {
	Messages int
	Editor   string
	Exit     *int
	Methods  map[string]struct{ Count, Unanswered int }
}

// showFiles runs show --files, and returns its report and the files.
func showFiles(tb testing.TB, session string) (report shown, files map[string]string) {
	tb.Helper()
	dir := tb.TempDir()
	cmd := exec.Command("lspproxy", "show", session, "--json", "--files", dir)
	cmd.Env = privateEnv(tb)
	out, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(out, &report)
	}
	if err != nil {
		tb.Fatalf("show: %v", err)
	}
	return report, capturetest.ReadTree(tb, dir)
}

func TestCapturesThroughTheRelay(t *testing.T) {
	for _, c := range capturetest.All(t) {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			var encoded bytes.Buffer
			script := filepath.Join(t.TempDir(), "capture")
			if err := gob.NewEncoder(&encoded).Encode(c); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(script, encoded.Bytes(), 0o666); err != nil {
				t.Fatal(err)
			}
			r := startRelay(t, "playserver", script)
			if err := play(c, recorder.Client, r.out, r.in); err != nil {
				t.Fatal(err)
			}
			if status := r.wait(); status != 0 || r.stderr.String() != c.Stderr {
				t.Fatalf("exit status %d, stderr %.500q", status, r.stderr.String())
			}
			session := onlySession(t, r.sessions)
			checkRecording(t, c, readEvents(t, session))
			report, files := showFiles(t, session)
			if report.Messages != len(c.Messages) {
				t.Errorf("show counts %d messages, want %d", report.Messages, len(c.Messages))
			}
			for name, method := range report.Methods {
				if method.Unanswered != 0 {
					t.Errorf("%s has %d requests without their reply", name, method.Unanswered)
				}
			}
			for name, want := range c.Final {
				if strings.HasPrefix(c.Name, "eglot") { // It sends LF whatever the file has.
					want = strings.ReplaceAll(want, "\r\n", "\n")
				}
				if files[name] != want {
					t.Errorf("%s is\n%s\nwant\n%s", name, files[name], want)
				}
			}
		})
	}
}

func checkRecording(t *testing.T, c capturetest.Capture, events []recorder.Event) {
	t.Helper()
	got, want := map[recorder.Kind]*strings.Builder{}, map[recorder.Kind]*strings.Builder{}
	for _, kind := range []recorder.Kind{recorder.Client, recorder.Server, recorder.Stderr} {
		got[kind], want[kind] = new(strings.Builder), new(strings.Builder)
	}
	want[recorder.Stderr].WriteString(c.Stderr)
	for _, m := range c.Messages {
		want[m.From].Write(bytes.TrimSpace(m.Body()))
	}
	for _, e := range events {
		if stream := got[e.Kind]; stream != nil {
			stream.WriteString(e.Text + string(e.Message))
		}
	}
	for kind := range want {
		if got[kind].String() != want[kind].String() {
			t.Errorf("the session's %s bytes are not those on the wire", kind)
		}
	}
}
