//go:build linux

package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/internal/frame"
)

// build compiles a program, since the test binary is larger and slower to start.
func build(b *testing.B, pkg string) string {
	b.Helper()
	program := filepath.Join(b.TempDir(), "program")
	if out, err := exec.Command("go", "build", "-o", program, pkg).CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	return program
}

func hover() []byte {
	return frame.Append(nil, []byte(`{"jsonrpc":"2.0","id":1234,"method":"textDocument/hover","params":`+
		`{"textDocument":{"uri":"file:///home/user/project/src/main.cpp"},"position":{"line":120,"character":17}}}`))
}

func (r *relayed) roundTrip(b *testing.B, message []byte) time.Duration {
	start := time.Now()
	if _, err := r.in.Write(message); err != nil {
		b.Fatal(err)
	}
	if _, err := io.ReadFull(r.out, message); err != nil {
		b.Fatal(err)
	}
	return time.Since(start)
}

func (r *relayed) end(b *testing.B) {
	if r.in.Close(); r.wait() != 0 || r.stderr.Len() > 0 {
		b.Fatalf("%s: %s", r.ProcessState, &r.stderr)
	}
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)/2])
}

// BenchmarkRelayRoundTrip reports what the recording relay adds to a round trip
// with cat, over what a plain copier adds. The three take turns, so that they
// share the machine's noise.
func BenchmarkRelayRoundTrip(b *testing.B) {
	const turn = 200
	paths := []*relayed{
		startProgram(b, "cat"),
		startProgram(b, build(b, "./testdata/copier"), "cat"),
		startProgram(b, build(b, "."), "--sessions", b.TempDir(), "--", "cat"),
	}
	times, message := make([][]time.Duration, len(paths)), hover()
	for b.Loop() {
		for i, path := range paths {
			for range turn {
				times[i] = append(times[i], path.roundTrip(b, message))
			}
		}
	}
	for _, path := range paths {
		path.end(b)
	}
	direct := median(times[0])
	copier, relay := median(times[1])-direct, median(times[2])-direct
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(copier/1e3, "copier-µs")
	b.ReportMetric(relay/1e3, "relay-µs")
	b.ReportMetric(relay/copier, "relay/copier")
}

// BenchmarkRelayStart reports the time from starting the relay to the first reply.
func BenchmarkRelayStart(b *testing.B) {
	program, sessions := build(b, "."), b.TempDir()
	var times []time.Duration
	for b.Loop() {
		start := time.Now()
		r := startProgram(b, program, "--sessions", sessions, "--", "cat")
		r.roundTrip(b, hover())
		times = append(times, time.Since(start))
		r.end(b)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(times)/1e6, "start-ms")
}

// BenchmarkRelayMemory reports the peak resident memory while a million messages
// are relayed and recorded, sent as fast as the relay takes them.
func BenchmarkRelayMemory(b *testing.B) {
	const turns, perTurn = 500, 1000
	program, burst := build(b, "."), []byte(strings.Repeat(string(hover()), perTurn))
	for b.Loop() {
		r := startProgram(b, program, "--sessions", b.TempDir(), "--", "cat")
		go func() {
			for range turns {
				_, _ = r.in.Write(burst) // The reader notices a failure.
			}
		}()
		if _, err := io.CopyN(io.Discard, r.out, int64(turns*len(burst))); err != nil {
			b.Fatal(err)
		}
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", r.Process.Pid))
		_, peak, _ := strings.Cut(string(status), "VmHWM:")
		var kilobytes float64
		if _, err := fmt.Sscan(peak, &kilobytes); err != nil {
			b.Fatal(err)
		}
		r.end(b)
		b.ReportMetric(kilobytes/1024, "peak-MB")
	}
}
