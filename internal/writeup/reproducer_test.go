package writeup

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/frame"
	"github.com/lspproxy/lspproxy/internal/realtool"
	"github.com/lspproxy/lspproxy/internal/transcript"
)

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
			script, err := reproducer(Evidence{
				Result: &executor.Result{Outcome: executor.Panic}, Server: executor.Options{HangTimeout: time.Minute},
				Transcript: &transcript.Transcript{Runs: []*transcript.Run{run}, Evidence: map[string]transcript.Evidence{"": {Quote: "patient"}}},
			})
			cmd := exec.CommandContext(t.Context(), realtool.Need(t, "python3"), "-")
			cmd.Stdin = strings.NewReader(script)
			if output, _ := cmd.Output(); err != nil || !strings.HasPrefix(string(output), "Reproduced") {
				t.Errorf("got %q, %v", output, err)
			}
		})
	}
}
