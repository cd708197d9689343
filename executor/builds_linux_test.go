package executor

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/internal/cserver"
	"github.com/lspproxy/lspproxy/testcase"
)

// BenchmarkInstrumented gives each case to two processes of one build, with and
// without coverage, and reports the first's speed as a percentage of the second's.
// BENCH_SERVER and BENCH_FILE name another build, and a source file for it.
func BenchmarkInstrumented(b *testing.B) {
	if server := os.Getenv("BENCH_SERVER"); server != "" {
		compareSpeed(b, strings.Fields(server), cmp.Or(os.Getenv("BENCH_FILE"), cserver.Seed()))
		return
	}
	for name, form := range map[string]cserver.Form{"8-bit": cserver.Sancov, "profile": cserver.Profile, "afl": cserver.AFL, "breakpoints": cserver.Plain} {
		b.Run(name, func(b *testing.B) { compareSpeed(b, []string{form.Build(b)}, cserver.Seed()) })
	}
}

// compareSpeed counts the processor time of the client and the server together,
// which other work on the machine disturbs far less than the time that passes.
func compareSpeed(b *testing.B, command []string, file string) {
	source, err := os.ReadFile(file)
	if err != nil || len(source) == 0 {
		b.Fatalf("cannot use %s: %v", file, err)
	}
	path := filepath.Base(file)
	changed := func(n int) *testcase.Case {
		c := &testcase.Case{Files: []testcase.File{{Path: path, Text: fmt.Sprintf("%s\n// %d\n", source, n)}}}
		c.Append(testcase.Step{Op: testcase.OpOpen, ID: 1, Path: path, Language: strings.TrimPrefix(filepath.Ext(path), ".")})
		for i := range 10 {
			c.Append(at([]string{"textDocument/hover", "textDocument/definition"}[i%2], path, (n+i*37)%len(source)))
		}
		return c
	}
	ownCPU := func() time.Duration {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // These arguments cannot fail.
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	runners := []*Runner{newRunner(b, Options{Command: command, Coverage: "auto"}), newRunner(b, Options{Command: command})}
	var cpu, wall [2]time.Duration
	n := 0
	round := func() {
		n++
		for turn := range runners {
			i, c := (n+turn)%2, changed(n)
			began, before := time.Now(), ownCPU()
			result, err := runners[i].Run(b.Context(), c)
			if err != nil || result.Outcome != OK {
				b.Fatalf("got %+v, %v", result, err)
			}
			cpu[i], wall[i] = cpu[i]+ownCPU()-before+result.CPU, wall[i]+time.Since(began)
		}
	}
	for range 10 {
		round()
	}
	clear(cpu[:])
	clear(wall[:])
	for b.Loop() {
		round()
	}
	if coverage := runners[0].target.Coverage(); coverage.Total() == 0 || coverage.Mode() == "replies" {
		b.Fatalf("it has %d features under %s", coverage.Total(), coverage.Mode())
	}
	b.ReportMetric(100*float64(cpu[1])/float64(cpu[0]), "%-by-cpu")
	b.ReportMetric(100*float64(wall[1])/float64(wall[0]), "%-by-wall")
	b.ReportMetric(cpu[1].Seconds()*1000/float64(b.N), "cpu-ms/case")
}
