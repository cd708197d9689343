//go:build unix

package main

import (
	"bufio"
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/internal/frame"
	"github.com/lspproxy/lspproxy/recorder"
)

const ping = "Content-Length: 17\r\n\r\n" + `{"method":"ping"}`

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

// echo sends input to a relayed cat, and checks that exactly that comes back.
func (r *relayed) echo(tb testing.TB, input io.Reader) {
	tb.Helper()
	sent, received, done := crc32.NewIEEE(), crc32.NewIEEE(), make(chan int64, 1)
	go func() {
		n, _ := io.Copy(r.in, io.TeeReader(input, sent))
		r.in.Close()
		done <- n
	}()
	n, err := io.Copy(received, r.out)
	if want := <-done; err != nil || n != want || sent.Sum32() != received.Sum32() {
		tb.Fatalf("sent %d bytes and got %d other ones: %v", want, n, err)
	}
	if status := r.wait(); status != 0 {
		tb.Fatalf("exit status %d: %s", status, &r.stderr)
	}
}

// recorded describes the session's events that came from one side.
func (r *relayed) recorded(t *testing.T, side recorder.Kind) (lines []string) {
	t.Helper()
	for _, e := range readEvents(t, onlySession(t, r.sessions)) {
		if e.Kind == side || e.From == side {
			lines = append(lines, strings.TrimPrefix(fmt.Sprintf("%s %s%s", e.Kind, e.Text, e.Message), string(side)+" "))
		}
	}
	return lines
}

func TestOddTrafficIsRelayedAndRecorded(t *testing.T) {
	framed := func(body string) string { return string(frame.Append(nil, []byte(body))) }
	long := `"` + strings.Repeat("x", 300_000) + `"`
	for name, test := range map[string]struct {
		wire string
		want []string
	}{
		"header in another case": {"content-LENGTH: 2\r\n\r\n{}", []string{"{}"}},
		"Content-Type first":     {"Content-Type: a/b\r\n" + framed("{}"), []string{"{}"}},
		"stray text":             {"Listening\n\xff" + framed("{}"), []string{"stray Listening\n", "stray \xff", "{}"}},
		"non-ASCII text":         {framed(`"é世😀"`) + framed("{}"), []string{`"é世😀"`, "{}"}},
		"line over 64 KB":        {framed(long) + framed("{}"), []string{long, "{}"}},
		"indented JSON":          {framed("{\r\n\"a\":1\n}"), []string{`{  "a":1 }`}},
		"not JSON":               {framed("{") + framed("{}"), []string{"stray " + framed("{"), "{}"}},
		"cut short":              {framed("{}") + ping[:30], []string{"{}", "gap the stream ended inside a message"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := startRelay(t, "cat")
			r.echo(t, strings.NewReader(test.wire))
			for _, side := range []recorder.Kind{recorder.Client, recorder.Server} {
				if got := r.recorded(t, side); !slices.Equal(got, test.want) {
					t.Errorf("%s: recorded %.60q, want %.60q", side, got, test.want)
				}
			}
		})
	}
}

func TestRandomBytesAreRelayed(t *testing.T) {
	t.Parallel()
	startRelay(t, "cat").echo(t, io.LimitReader(rand.NewChaCha8([32]byte{}), 4<<20))
}

func TestHugeMessagePassesAndLeavesAGap(t *testing.T) {
	t.Parallel()
	const size = 200 << 20
	header := strings.NewReader(fmt.Sprintf("Content-Length: %d\r\n\r\n", size))
	r := startRelay(t, "cat")
	r.echo(t, io.MultiReader(header, io.LimitReader(rand.NewChaCha8([32]byte{}), size), strings.NewReader(ping)))
	want := []string{"gap a message of 209715200 bytes is over the limit of 16777216", `{"method":"ping"}`}
	if got := r.recorded(t, recorder.Server); !slices.Equal(got, want) {
		t.Errorf("recorded %.80q", got)
	}
}

func TestBothSidesWriteBeforeTheyRead(t *testing.T) {
	t.Parallel()
	// The server reads nothing until its output is taken, while the editor writes.
	r := startRelay(t, "sh", "-c", "head -c 3000000 /dev/zero; head -c 3000000 /dev/zero >&2; cat >/dev/null")
	r.echo(t, bytes.NewReader(make([]byte, 3_000_000)))
	// On a slow machine the relay may add that its recorder has fallen behind.
	if n := bytes.Count(r.stderr.Bytes(), []byte{0}); n != 3_000_000 {
		t.Errorf("%d bytes of stderr arrived", n)
	}
}

func TestCrashIsRecordedInFull(t *testing.T) {
	t.Parallel()
	r := startRelay(t, "sh", "-c", `ulimit -c 0; head -c 39; printf 'last wörds' >&2; kill -SEGV $$`)
	fmt.Fprint(r.in, ping)
	out, _ := io.ReadAll(r.out)
	if status := r.wait(); status != 139 || string(out) != ping || r.stderr.String() != "last wörds" {
		t.Errorf("exit status %d, stdout %q, stderr %q", status, out, &r.stderr)
	}
	events := readEvents(t, onlySession(t, r.sessions))
	if last := events[len(events)-1]; len(events) != 4 || last.Status != 139 || last.Signal != syscall.SIGSEGV.String() {
		t.Errorf("recorded %+v", events)
	}
}

func TestSignalsReachTheServer(t *testing.T) {
	for name, sig := range map[string]syscall.Signal{"TERM": syscall.SIGTERM, "USR1": syscall.SIGUSR1, "INT": syscall.SIGINT} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := startRelay(t, "sh", "-c", "trap 'exit 42' "+name+"; echo $$; sleep 600 & wait")
			r.readPIDs(t, 1)
			_ = r.Process.Signal(sig)
			if status := r.wait(); status != 42 {
				t.Errorf("exit status %d", status)
			}
		})
	}
}

// readPIDs reads the process ids that the server prints, one a line.
func (r *relayed) readPIDs(t *testing.T, n int) []int {
	t.Helper()
	pids, in := make([]int, n), bufio.NewReader(r.out)
	for i := range pids {
		if _, err := fmt.Fscanln(in, &pids[i]); err != nil {
			t.Fatal(err)
		}
	}
	return pids
}

func running(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return syscall.Kill(pid, 0) == nil && !bytes.Contains(stat, []byte(") Z "))
}

func TestNothingOutlivesEitherSide(t *testing.T) {
	// The server ignores its input and SIGTERM, and has a child that holds its pipes.
	const stubborn = `trap '' TERM; echo $$; sleep 600 & echo $!; wait`
	for name, test := range map[string]struct {
		end    func(r *relayed, server int)
		status int
	}{
		"relay killed":  {func(r *relayed, _ int) { _ = r.Process.Kill() }, -1},
		"server killed": {func(_ *relayed, server int) { _ = syscall.Kill(server, syscall.SIGKILL) }, 137},
		"editor leaves": {func(r *relayed, _ int) { r.in.Close(); r.out.Close() }, 137},
		"editor leaves with input unread": {func(r *relayed, _ int) {
			_, _ = r.in.Write(make([]byte, 100<<10))
			r.in.Close()
		}, 137},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := startRelay(t, "sh", "-c", stubborn)
			pids := r.readPIDs(t, 2)
			test.end(r, pids[0])
			if status := r.wait(); status != test.status {
				t.Errorf("exit status %d, want %d", status, test.status)
			}
			eventually(t, "the server and its child have ended", func() bool { return !slices.ContainsFunc(pids, running) })
		})
	}
}

func TestDaemonOfTheServerDoesNotHoldTheRelay(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("setsid"); err != nil {
		t.Skip(err)
	}
	r := startRelay(t, "sh", "-c", `setsid sh -c 'echo $$; exec sleep 600' & read _; exit 3`)
	daemon := r.readPIDs(t, 1)[0]
	defer func() { _ = syscall.Kill(daemon, syscall.SIGKILL) }()
	fmt.Fprintln(r.in)
	if status := r.wait(); status != 3 {
		t.Errorf("exit status %d", status)
	}
}

func TestEditorClosesItsPipesBeforeTheLastReply(t *testing.T) {
	t.Parallel()
	r := startRelay(t, "sh", "-c", `message=$(cat); printf %s "$message"; exit 1`)
	r.out.Close()
	fmt.Fprint(r.in, ping)
	r.in.Close()
	if status, got := r.wait(), r.recorded(t, recorder.Server); status != 1 || len(got) != 1 {
		t.Errorf("exit status %d, recorded %q", status, got)
	}
}

func TestSessionIsWrittenWhileTheRelayRuns(t *testing.T) {
	t.Parallel()
	r := startRelay(t, "cat")
	fmt.Fprint(r.in, strings.Repeat(ping, 100))
	eventually(t, "the messages are in the file", func() bool {
		found, _ := recorder.Find(r.sessions)
		return len(found) == 1 && len(r.recorded(t, recorder.Server)) == 100
	})
	_ = r.Process.Kill()
	r.wait()
	session := onlySession(t, r.sessions)
	if report, _ := showFiles(t, session); report.Messages != 200 || report.Exit != nil {
		t.Errorf("after SIGKILL, show reports %+v", report)
	}
	if info, err := os.Stat(session); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the session is not private: %v", err)
	}
}

func TestFullDiskCostsOnlyTheRecording(t *testing.T) {
	t.Parallel()
	sessions := t.TempDir()
	r := startProgram(t, "sh", "-c", `ulimit -f 16; exec lspproxy --sessions "$0" -- cat`, sessions)
	r.echo(t, strings.NewReader(strings.Repeat(ping, 50_000)))
	if said := r.stderr.String(); strings.Count(said, "\n") != 1 || !strings.Contains(said, "recording stopped") {
		t.Errorf("stderr: %q", said)
	}
	events := readEvents(t, onlySession(t, sessions))
	if len(events) < 10 || events[len(events)-1].Kind != recorder.Gap {
		t.Errorf("the %d events do not end with a gap", len(events))
	}
}
