package fuzzcore

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/crashtest"
	"github.com/lspproxy/lspproxy/internal/realtool"
	"github.com/lspproxy/lspproxy/internal/triage"
)

// BenchmarkRediscovery times a default campaign on one core, from a correct program near
// a known failure until it confirms one with that signature. It gives up at ten minutes.
func BenchmarkRediscovery(b *testing.B) {
	for _, crash := range crashtest.All(b) {
		b.Run(crash.Name, func(b *testing.B) {
			server, project := executor.Options{Command: crash.Command(b)}, b.TempDir()
			lab := triage.NewLab(server)
			defer lab.Close()
			known, err := lab.Run(b.Context(), crash.Case(), "")
			if err != nil || known.Result.Outcome == executor.OK {
				b.Fatalf("the known input does not fail: %v", err)
			}
			files := map[string]string{crash.File: crash.Near}
			maps.Copy(files, crash.ExtraFiles)
			for name, content := range files {
				if err := os.WriteFile(filepath.Join(project, name), []byte(content), 0o600); err != nil {
					b.Fatal(err)
				}
			}
			wanted := func(f triage.Finding) bool {
				return f.Confirmed && (f.Signature == known.Result.Signature || slices.Contains(f.Aliases, known.Result.Signature))
			}
			defer realtool.Confine(b, 1)()
			var found, others float64
			for run := 0; b.Loop(); run++ {
				out := filepath.Join(b.ArtifactDir(), strconv.Itoa(run))
				r := start(b, Options{Paths: []string{filepath.Join(project, crash.File)}, Out: out, Server: server, Time: 10 * time.Minute})
				for !r.over.Load() && !slices.ContainsFunc(r.findings.List(), wanted) {
					time.Sleep(time.Second)
				}
				if others += float64(r.stop().Findings); slices.ContainsFunc(r.findings.List(), wanted) {
					found, others = found+1, others-1
				}
			}
			b.ReportMetric(found/float64(b.N), "found")
			b.ReportMetric(others/float64(b.N), "others")
		})
	}
}
