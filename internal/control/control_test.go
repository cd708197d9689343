package control

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestAnEditorsWordBeatsTheGeneralOneUntilTheNext(t *testing.T) {
	f, me, other := Folder(t.TempDir()), os.Getpid(), os.Getppid()
	for i, step := range []struct {
		editor int
		pause  bool
		want   string // for all, for me, for the other
	}{
		{me, true, "false true false"}, {0, false, "false false false"}, {0, true, "true true true"},
		{me, false, "true false true"}, {0, true, "true true true"}, {0, false, "false false false"},
	} {
		status, err := f.SetPaused(step.editor, step.pause)
		if got := fmt.Sprint(f.Paused(), f.Paused(me), f.Paused(other)); got != step.want || status.Paused != step.pause || err != nil {
			t.Errorf("step %d: %s, want %s: %v", i, got, step.want, err)
		}
	}
}

func TestPauseFiles(t *testing.T) {
	const ended = 1 << 30
	version1, err := os.ReadFile("testdata/version1.json")
	if err != nil {
		t.Fatal(err)
	}
	for what, test := range map[string]struct {
		editor int
		text   string
		want   bool
	}{
		"its relays may outlive an editor": {ended, string(version1), true},
		"the id has a new owner":           {os.Getpid(), string(version1), false},
		"damaged":                          {os.Getpid(), "{", true},
	} {
		f := Folder(t.TempDir())
		if err := os.WriteFile(f.path(fmt.Sprint(editorPrefix, test.editor)), []byte(test.text), 0o600); err != nil || f.Paused(test.editor) != test.want {
			t.Errorf("%s: paused is not %t: %v", what, test.want, err)
		}
	}
}

// fake listens as the relay with another process id.
func fake(t *testing.T, f Folder, pid int, handle func(Request) Reply) *net.UnixListener {
	t.Helper()
	s := socket{pid: pid, parent: 7, host: thisHost()}
	listener, err := reach(f, s, func(path string) (*net.UnixListener, error) { return net.ListenUnix("unix", &net.UnixAddr{Name: path}) })
	if err != nil {
		t.Fatal(err)
	}
	listener.SetUnlinkOnClose(false)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			serve(conn, s, handle)
		}
	}()
	return listener
}

func TestAMarkGoesToTheRelaysThatHaveItsFileOpen(t *testing.T) {
	f := Folder(t.TempDir())
	for i, extension := range []string{".c", ".go"} {
		marks := 0
		fake(t, f, 1<<30+i, func(r Request) Reply {
			if r.Mark != nil {
				marks++
			}
			return Reply{Relay{State: Recording, Marks: marks}, filepath.Ext(r.File) == extension}
		})
	}
	for _, step := range []struct{ file, want string }{{"a.go", "0 1"}, {"a.txt", "1 2"}, {"", "2 3"}} {
		status, err := f.Mark(7, Mark{File: step.file})
		if err != nil || fmt.Sprint(status.Relays[0].Marks, status.Relays[1].Marks) != step.want {
			t.Errorf("after %q: %+v: %v", step.file, status, err)
		}
	}
	if _, err := f.Mark(8, Mark{}); err == nil {
		t.Error("another editor's relays were marked")
	}
}

func TestSocketsOfKilledRelaysAreSweptFromADeepFolder(t *testing.T) {
	f := Folder(filepath.Join(t.TempDir(), strings.Repeat("deep", 40)))
	if err := os.Mkdir(string(f), 0o700); err != nil {
		t.Fatal(err)
	}
	answer := func(Request) Reply { return Reply{} }
	fake(t, f, 1<<30, answer)
	fake(t, f, 1<<30+1, answer).Close()
	for _, name := range f.names() {
		if err := os.Chtimes(f.path(name), time.Time{}, time.Now().Add(-time.Hour)); err != nil {
			t.Fatal(err)
		}
	}
	stop, err := f.Listen(answer)
	if err != nil {
		t.Fatal(err)
	}
	relays := f.Status(0).Relays
	if stop(); len(relays) != 2 || len(f.names()) != 1 {
		t.Errorf("listed %+v, and left %q", relays, f.names())
	}
}
