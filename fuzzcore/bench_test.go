package fuzzcore

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/fuzzcore/internal/corpus"
	"github.com/lspproxy/lspproxy/internal/crashtest"
	"github.com/lspproxy/lspproxy/internal/cserver"
	"github.com/lspproxy/lspproxy/internal/realtool"
)

func runOrFail(b *testing.B, opts Options) Status {
	b.Helper()
	status, err := Run(b.Context(), opts)
	if err != nil {
		b.Fatal(err)
	}
	return status
}

// BenchmarkJobs compares two jobs on two cores with one job on one. Each starts
// from the same corpus of small C programs, and runs stock clangd for 20 s.
func BenchmarkJobs(b *testing.B) {
	opts := Options{
		Paths: []string{crashtest.Testdata("cserver", "json.c")}, Out: filepath.Join(b.TempDir(), "warm"), Seed: 1, Time: 20 * time.Second,
		Server: executor.Options{Command: []string{realtool.Need(b, "clangd", "clangd-19")}}, MinimizeShare: new(0.0),
	}
	warm, from := runOrFail(b, opts), os.DirFS(opts.Out)
	var speeds [3]float64
	for b.Loop() {
		for jobs := 1; jobs <= 2; jobs++ {
			opts.Out, opts.Jobs = filepath.Join(b.TempDir(), "out"), jobs
			if err := os.CopyFS(opts.Out, from); err != nil {
				b.Fatal(err)
			}
			release := realtool.Confine(b, jobs)
			status := runOrFail(b, opts)
			release()
			speeds[jobs] += float64(status.Cases-warm.Cases) / (status.Seconds - warm.Seconds)
		}
	}
	b.ReportMetric(speeds[2]/speeds[1], "two/one")
}

// BenchmarkResume times a campaign with 50,000 entries up to the end of its first case.
func BenchmarkResume(b *testing.B) {
	opts := Options{
		Paths: []string{cserver.Seed()}, Out: b.TempDir(), Cases: 1,
		Server: executor.Options{Command: []string{cserver.Plain.Build(b)}, Coverage: "replies"},
	}
	runOrFail(b, opts)
	store, hashes, err := corpus.Open(opts.Out)
	if err != nil {
		b.Fatal(err)
	}
	entry, _ := store.Case(hashes[0])
	target, _ := executor.Open(b.Context(), opts.Server)
	defer target.Close()
	_, err = store.OpenLog("replies " + target.Coverage().Build())
	for i := uint64(0); i < 50_000 && err == nil; i++ {
		err = store.Add(entry, corpus.Record{Hash: fmt.Sprint(i), Kept: true, Context: fmt.Sprint(i / 50), Features: corpus.Features{3 * i, 3*i + 1, 3*i + 2}})
	}
	if store.Close(); err != nil {
		b.Fatal(err)
	}
	var memory runtime.MemStats
	for b.Loop() {
		if status := runOrFail(b, opts); status.Corpus < 50_000 {
			b.Fatalf("it resumed with %d entries", status.Corpus)
		}
	}
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.HeapSys>>20), "heap-MB")
}
