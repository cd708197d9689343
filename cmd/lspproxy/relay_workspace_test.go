//go:build linux

package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/internal/frame"
	"github.com/lspproxy/lspproxy/recorder"
)

// withoutInotify returns the start of a command line that runs a program with one
// of inotify's limits at 0. The limit is that of a new user namespace.
func withoutInotify(tb testing.TB, limit string) []string {
	words := []string{"unshare", "--map-root-user", "sh", "-c", "echo 0 >/proc/sys/user/max_inotify_" + limit + ` && exec "$@"`, "sh"}
	if out, err := exec.Command(words[0], append(words[1:], "true")...).CombinedOutput(); err != nil {
		tb.Skipf("there are no user namespaces: %v: %s", err, out)
	}
	return words
}

// opening returns an editor's first messages in root.
func opening(root, file string) []byte {
	initialize := frame.Append(nil, fmt.Appendf(nil, `{"id":1,"method":"initialize","params":{"rootPath":%q}}`, root))
	return frame.Append(initialize, fmt.Appendf(nil, `{"method":"textDocument/didOpen","params":{"textDocument":{"uri":"file://%s/%s","text":""}}}`, root, file))
}

func TestAnExhaustedInotifyLimitCostsOnlyTheChangesOnDisk(t *testing.T) {
	for _, limit := range []string{"instances", "watches"} {
		t.Run(limit, func(t *testing.T) {
			t.Parallel()
			root, sessions := t.TempDir(), t.TempDir()
			if err := os.WriteFile(filepath.Join(root, "a.c"), nil, 0o600); err != nil {
				t.Fatal(err)
			}
			words := append(withoutInotify(t, limit), "lspproxy", "--sessions", sessions, "--", "cat")
			r, sent := startProgram(t, words[0], words[1:]...), opening(root, "a.c")
			_, _ = r.in.Write(sent)
			if _, err := io.ReadFull(r.out, sent); err != nil {
				t.Fatal(err)
			}
			recorded := func() map[recorder.Kind]int {
				count := map[recorder.Kind]int{}
				if found, _ := recorder.Find(sessions); len(found) == 1 {
					for _, e := range readEvents(t, found[0]) {
						count[e.Kind]++
					}
				}
				return count
			}
			eventually(t, "the snapshot is taken", func() bool { return recorded()[recorder.File] == 1 })
			r.in.Close()
			// The snapshot can overtake a message, so only the finished session is judged.
			status, count := r.wait(), recorded()
			if status != 0 || r.stderr.Len() > 0 || count[recorder.Client] != 2 || count[recorder.Server] != 2 || count[recorder.Gap] != 1 {
				t.Errorf("%s with the events %v: %s", r.ProcessState, count, &r.stderr)
			}
		})
	}
}

// BenchmarkRelayWorkspace reports the time to the first reply, and the round trips
// of the next second, during which the snapshot is taken.
func BenchmarkRelayWorkspace(b *testing.B) {
	program, large := build(b, "."), b.TempDir()
	for i := range 100_000 {
		dir := filepath.Join(large, fmt.Sprintf("%d/%d", i/2000, i/40))
		if i%40 == 0 {
			_ = os.MkdirAll(dir, 0o700) // The next line tells.
		}
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".c")), []byte("int x;\n"), 0o600); err != nil {
			b.Fatal(err)
		}
	}
	for _, setting := range []struct{ name, root, limit string }{{"empty", b.TempDir(), ""}, {"100000", large, ""}, {"100000-no-inotify", large, "watches"}} {
		b.Run(setting.name, func(b *testing.B) {
			words := []string{program, "--sessions", b.TempDir(), "--", "cat"}
			if setting.limit != "" {
				words = append(withoutInotify(b, setting.limit), words...)
			}
			var firsts, trips []time.Duration
			for b.Loop() {
				start := time.Now()
				r := startProgram(b, words[0], words[1:]...)
				r.roundTrip(b, opening(setting.root, "0/0/0.c"))
				firsts = append(firsts, time.Since(start))
				for ; time.Since(start) < time.Second; time.Sleep(time.Millisecond) {
					trips = append(trips, r.roundTrip(b, hover()))
				}
				r.end(b)
			}
			slices.Sort(trips)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(firsts)/1e6, "start-ms")
			b.ReportMetric(median(trips)/1e3, "p50-µs")
			b.ReportMetric(float64(trips[len(trips)*99/100])/1e3, "p99-µs")
		})
	}
}
