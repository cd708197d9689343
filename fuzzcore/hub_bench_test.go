package fuzzcore

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/crashtest"
	"github.com/lspproxy/lspproxy/internal/hub"
	"github.com/lspproxy/lspproxy/internal/natstest"
	"github.com/lspproxy/lspproxy/internal/realtool"
)

// onEachHub gives a benchmark a campaign on stock clangd, and a way to start hubs. The
// campaign lasts a minute, or HUB_BENCH_TIME.
func onEachHub(b *testing.B, run func(b *testing.B, opts Options, newHub func() string)) {
	for _, kind := range []string{"folder", "nats"} {
		b.Run(kind, func(b *testing.B) {
			opts := Options{
				Paths: []string{crashtest.Testdata("cserver", "json.c")}, Out: b.TempDir(), Time: time.Minute, MinimizeShare: new(0.0),
				Server: executor.Options{Command: []string{realtool.Need(b, "clangd", "clangd-19")}, CacheDir: b.TempDir()},
			}
			if d, err := time.ParseDuration(os.Getenv("HUB_BENCH_TIME")); err == nil {
				opts.Time = d
			}
			run(b, opts, func() string {
				if kind == "nats" {
					return natstest.Start(b, 1, "").Hub()
				}
				return b.TempDir()
			})
		})
	}
}

// BenchmarkHubCoverage compares two workers with two jobs of one.
func BenchmarkHubCoverage(b *testing.B) {
	onEachHub(b, func(b *testing.B, opts Options, newHub func() string) {
		var jobs, workers int
		// From C alone, a lucky step into C++ adds half as much again.
		opts.Paths = []string{crashtest.Testdata("sessions", "clangd")}
		for b.Loop() {
			opts.Out, opts.Hub, opts.Jobs = b.TempDir(), "", 2
			jobs += runOrFail(b, opts).Coverage.Total
			opts.Hub, opts.Jobs = newHub(), 1
			var totals [2]int
			var pair sync.WaitGroup
			for i := range totals {
				own := opts
				own.Out = b.TempDir()
				pair.Go(func() {
					status, err := Run(b.Context(), own)
					if totals[i] = status.Coverage.Total; err != nil {
						b.Error(err)
					}
				})
			}
			pair.Wait()
			workers += max(totals[0], totals[1])
		}
		b.ReportMetric(100*float64(workers)/float64(jobs), "%-of-jobs")
	})
}

// BenchmarkHubLatency compares the times of an entry's file in two workers' folders.
func BenchmarkHubLatency(b *testing.B) {
	onEachHub(b, func(b *testing.B, opts Options, newHub func() string) {
		var worst, sum time.Duration
		n, length := 0, opts.Time/4
		for b.Loop() {
			opts.Out, opts.Hub, opts.Time = b.TempDir(), newHub(), 0
			first := start(b, opts)
			opts.Out = b.TempDir()
			second := start(b, opts)
			second.await("the first entries", func(Status) bool { return second.team.Settled() })
			began := time.Now()
			time.Sleep(length)
			first.stop()
			second.stop()
			files, _ := filepath.Glob(filepath.Join(first.opts.Out, "corpus", "*.json"))
			for _, file := range files {
				here, _ := os.Stat(file)
				if there, err := os.Stat(filepath.Join(opts.Out, "corpus", filepath.Base(file))); err == nil && here.ModTime().After(began) {
					took := there.ModTime().Sub(here.ModTime()).Abs()
					worst, sum, n = max(worst, took), sum+took, n+1
				}
			}
		}
		b.ReportMetric(sum.Seconds()/float64(n), "mean-s")
		b.ReportMetric(worst.Seconds(), "worst-s")
	})
}

// BenchmarkHubTraffic has 50 peers share a real entry a second each, which is far more
// than a fleet finds after its first minute. The worker's job is held back, so all of this
// process's time is the hub's. The peers are in it too, so they write first, and the
// figure is that of a worker which catches up, plus that of one which only listens.
func BenchmarkHubTraffic(b *testing.B) {
	const peers, seconds, listening = 50, 20, 5 * time.Second
	onEachHub(b, func(b *testing.B, opts Options, newHub func() string) {
		opts.Hub, opts.Time, opts.Cases = newHub(), 0, 100
		runOrFail(b, opts)
		var found []hub.Entry
		for peer := range peers {
			h, err := hub.Open(b.Context(), opts.Hub, hub.Options{})
			if err != nil {
				b.Fatal(err)
			}
			defer h.Close()
			if found == nil {
				found = entriesOn(b, h, opts.Server.Command)
			}
			for i := range seconds {
				e := found[(peer*seconds+i)%len(found)]
				file, _ := e.File()
				if e.Name = fmt.Sprint("peer-", peer, "-", i); len(e.Run) > 10_000 {
					e.Run = json.RawMessage("{}") // Only a fleet's first entry reaches the server's whole start.
				}
				if err := h.PutEntry(b.Context(), "clangd", e, file); err != nil {
					b.Fatal(err)
				}
			}
		}
		var perSecond float64
		for b.Loop() {
			opts.Out, opts.Paths = b.TempDir(), nil
			config, _ := opts.check()
			c, err := open(b.Context(), opts, config)
			if err != nil {
				b.Fatal(err)
			}
			c.started = time.Now()
			before := realtool.CPU()
			leave := c.startIntake(b.Context())
			natstest.Await(b, "all entries", func() bool { return c.schedule.Len() >= peers*seconds && c.team.Settled() })
			caughtUp := realtool.CPU()
			time.Sleep(listening)
			perSecond += (caughtUp-before).Seconds()/seconds + (realtool.CPU()-caughtUp).Seconds()/listening.Seconds()
			leave()
			c.close()
		}
		b.ReportMetric(100*perSecond/float64(b.N), "%-of-a-core")
	})
}
