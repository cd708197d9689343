package writeup

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/frame"
	"github.com/lspproxy/lspproxy/internal/realtool"
	"github.com/lspproxy/lspproxy/internal/transcript"
)

func reproduce(t *testing.T, e Evidence) string {
	t.Helper()
	script, err := reproducer(e)
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), realtool.Need(t, "python3"), "-")
	cmd.Stdin = strings.NewReader(script)
	output, _ := cmd.Output() // Its status is 1 when the server fails.
	return string(output)
}

// The server behind the wrapper never stops talking, and holds a lock for as long as it lives.
func TestTheReproducerLimitsAndEndsAServerBehindAWrapper(t *testing.T) {
	const server = `import fcntl, os, sys, time
lock = open(sys.argv[1], "w")
fcntl.flock(lock, fcntl.LOCK_EX)
held = b"x" * (100 << 20)
for _ in range(60000):
    try: os.write(1, sys.argv[2].encode())
    except OSError: pass
    time.sleep(0.01)`
	python, lock := realtool.Need(t, "python3"), filepath.Join(t.TempDir(), "lock")
	chatter := string(frame.Append(nil, []byte(`{"method":"m"}`)))
	run := &transcript.Run{
		Command: []string{realtool.Need(t, "sh"), "-c", `"$@"; :`, "sh", python, "-c", server, lock, chatter},
		Root:    "/root", RootURI: "file:///root", Events: []transcript.Event{{Expect: &transcript.Notice{Method: "never", Flag: "idle"}}},
	}
	output := reproduce(t, Evidence{
		Result: &executor.Result{Outcome: executor.Hang}, Server: executor.Options{HangTimeout: time.Minute, MemoryLimit: 50 << 20},
		Transcript: &transcript.Transcript{Runs: []*transcript.Run{run}},
	})
	if !strings.HasPrefix(output, "Reproduced: the server passed the memory limit") {
		t.Errorf("got %q", output)
	}
	const take = `import fcntl, signal, sys; signal.alarm(30); fcntl.flock(open(sys.argv[1]), fcntl.LOCK_EX)`
	if err := exec.CommandContext(t.Context(), python, "-c", take, lock).Run(); err != nil {
		t.Errorf("the server outlived the script: %v", err)
	}
}

// The server sends one notification at once and one later, and then looks whether
// the script has gone on too soon.
func TestTheReproducerWaitsForWhatTheReplayWaitedFor(t *testing.T) {
	const server = `printf %s "$1"; sleep 0.5; test -e next || verdict=patient; printf %s "$2"; echo $verdict >&2; exec sleep 60`
	for name, tt := range map[string]struct {
		notice      transcript.Notice
		early, late string
	}{
		"status":   {transcript.Notice{Method: "m", Flag: "idle"}, `{"idle":false}`, `{"idle":true}`},
		"document": {transcript.Notice{Method: "m", About: "file:///a%2Bb"}, `{"uri":"file:///other"}`, `{"uri":"file:///a+b"}`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			command := []string{realtool.Need(t, "sh"), "-c", server, "sh"}
			for _, params := range []string{tt.early, tt.late} {
				command = append(command, string(frame.Append(nil, []byte(`{"method":"m","params":`+params+`}`))))
			}
			run := &transcript.Run{Command: command, Root: "/root", RootURI: "file:///root", Events: []transcript.Event{{Expect: &tt.notice}, {Write: "next"}}}
			output := reproduce(t, Evidence{
				Result: &executor.Result{Outcome: executor.Panic}, Server: executor.Options{HangTimeout: time.Minute},
				Transcript: &transcript.Transcript{Runs: []*transcript.Run{run}, Evidence: map[string]transcript.Evidence{"": {Quote: "patient"}}},
			})
			if !strings.HasPrefix(output, "Reproduced") {
				t.Errorf("got %q", output)
			}
		})
	}
}
