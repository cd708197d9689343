package harvest

import (
	"fmt"
	"path/filepath"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/internal/crashtest"
)

// BenchmarkHarvest shares copies of a recorded session, each with a typed secret, with
// a folder. Its heap is the most that was live after any collection.
func BenchmarkHarvest(b *testing.B) {
	rec, _, err := (&harvester{}).read(crashtest.Testdata("sessions", "gopls", "add-method.jsonl"))
	check(b, err)
	s := newScript(rec.header.Dir, "")
	s.events = append(rec.events, s.events[1])
	s.press(`var t = "` + new(garden).plant("gh"+"p_", 36) + "\"\n")
	for _, sessions := range []int{100, 1000} {
		opts := options(b)
		for i := range sessions {
			s.header.Started = time.Unix(int64(i), 0)
			s.save(b, filepath.Join(opts.Paths[0], fmt.Sprint(i, ".jsonl")))
		}
		b.Run(fmt.Sprint(sessions), func(b *testing.B) {
			peak := watchHeap()
			for b.Loop() {
				opts.To = filepath.Join(b.TempDir(), "hub")
				if got := run(b, opts); got.Shared != sessions {
					b.Fatalf("got %+v", got)
				}
			}
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*sessions), "ms/session")
			b.ReportMetric(peak()/(1<<20), "heap-MiB")
		})
		b.Run(fmt.Sprint(sessions, "-again"), func(b *testing.B) {
			run(b, opts)
			for b.Loop() {
				if got := run(b, opts); got.Unchanged != sessions {
					b.Fatalf("got %+v", got)
				}
			}
		})
	}
}

// watchHeap returns a function that stops watching, and gives the peak in bytes.
func watchHeap() func() float64 {
	stop, result := make(chan struct{}), make(chan uint64)
	go func() {
		sample, peak := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, uint64(0)
		for {
			select {
			case <-stop:
				result <- peak
				return
			case <-time.After(5 * time.Millisecond):
				metrics.Read(sample)
				peak = max(peak, sample[0].Value.Uint64())
			}
		}
	}()
	return func() float64 {
		close(stop)
		return float64(<-result)
	}
}
