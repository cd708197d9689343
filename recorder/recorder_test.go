package recorder

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/internal/frame"
)

// unhurried is patience enough for a loaded machine.
const unhurried = 2 * time.Minute

func framed(body string) []byte { return frame.Append(nil, []byte(body)) }

// recorded returns the events that the one session in dir has so far.
func recorded(t *testing.T, dir string) []Event {
	t.Helper()
	found, _ := Find(dir)
	if len(found) != 1 {
		return nil
	}
	r, err := Open(found[0])
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	return slices.Collect(r.Events())
}

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(5 * ms) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting for %s", what)
		}
	}
}

func TestReadsCanEndAnywhere(t *testing.T) {
	dir := t.TempDir()
	r := Start(Options{patience: unhurried, Dir: dir})
	client, server, stderr := framed(`"é"`), framed(`"世界"`), []byte("😀\xf0")
	for i := range server {
		r.Record(Server, server[i:i+1])
		r.Record(Client, client[min(i, len(client)):min(i+1, len(client))])
		r.Record(Stderr, stderr[min(i, len(stderr)):min(i+1, len(stderr))])
	}
	r.Finish(0, nil)
	var got []string
	for _, e := range recorded(t, dir) {
		got = append(got, string(e.Kind)+e.Text+string(e.Message))
	}
	if want := []string{"stderr😀", `client"é"`, `server"世界"`, "stderr\xf0", "exit"}; !slices.Equal(got, want) {
		t.Errorf("recorded %q", got)
	}
}

type stalledFile struct {
	sessionFile
	resume chan struct{}
}

func (f stalledFile) Write(p []byte) (int, error) {
	<-f.resume
	return f.sessionFile.Write(p)
}

func TestStalledDiskNeverHoldsTheRelay(t *testing.T) {
	dir, resume, warnings := t.TempDir(), make(chan struct{}), make(chan string, 10)
	r := startWith(Options{patience: unhurried, Warn: func(m string) { warnings <- m }}, func(h Header) (sessionFile, error) {
		file, err := create(dir, h)
		return stalledFile{file, resume}, err
	})
	message := framed(`{"jsonrpc":"2.0","method":"m","params":["` + strings.Repeat("x", 60_000) + `"]}`)
	for range (2*maxBacklog + 4*maxBatch) / len(message) {
		r.Record(Client, message)
	}
	if said := <-warnings; !strings.Contains(said, "too slow") {
		t.Errorf("said %q", said)
	}
	close(resume)
	r.Finish(0, nil)
	if events := recorded(t, dir); len(warnings) > 0 || len(events) < 2 || events[len(events)-1].Kind != Gap {
		t.Errorf("%d more warnings, and %d events that do not end with a gap", len(warnings), len(events))
	}
}

func TestABugStopsOnlyTheRecording(t *testing.T) {
	dir, warnings := t.TempDir(), make(chan string, 10)
	r := Start(Options{patience: unhurried, Dir: dir, Narrow: func(string) (Scope, error) { panic("oops") }, Warn: func(m string) { warnings <- m }})
	r.Record(Client, framed(`{"id":1,"method":"initialize","params":{"rootPath":"/w"}}`))
	for range 5 {
		r.Record(Server, make([]byte, maxBatch))
	}
	if r.Finish(0, nil); len(warnings) == 0 {
		t.Fatal("the relay could exit before the warning")
	}
	if said := <-warnings; !strings.Contains(said, "internal error: oops") || len(warnings) > 0 {
		t.Errorf("said %q and %d more", said, len(warnings))
	}
	if events := recorded(t, dir); len(events) == 0 || events[len(events)-1].Kind != Gap {
		t.Errorf("recorded %d events that do not end with a gap", len(events))
	}
}

func TestAKilledServerHasNotCrashed(t *testing.T) {
	for status, want := range map[int]bool{0: false, 1: true, 134: true, 137: false, 143: false} {
		dir := t.TempDir()
		r := Start(Options{patience: unhurried, Dir: dir})
		r.Record(Client, framed(`{"id":1,"method":"initialize","params":{}}`))
		r.Finish(status, nil)
		if _, crashed := r.Crashed(); crashed != want || recorded(t, dir)[1].Crashed != want {
			t.Errorf("status %d: crashed is not %v", status, want)
		}
	}
}
