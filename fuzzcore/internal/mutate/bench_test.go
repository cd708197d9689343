package mutate

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/realtool"
	"github.com/lspproxy/lspproxy/testcase"
)

// BenchmarkBothStages times the full strategy on 5 KB and on 50 KB of C++, with
// each parent prepared once for a batch of mutants, as in a campaign.
func BenchmarkBothStages(b *testing.B) {
	cases := recorded(b, "clangd")
	m := newMutator(b, "full", &cases)
	focused, document, _ := Focus(cases[0])
	header := len(m.Header(focused.Steps[0], document.Text))
	var spent [2]time.Duration
	batches := 0
	for b.Loop() {
		batches++
		for i, size := range []int{5_000, 50_000} {
			var content strings.Builder
			content.WriteString(document.Text[:header])
			for n := 0; content.Len() < size; n++ {
				fmt.Fprintf(&content, "\nnamespace n%d_%d {\n%s}\n", batches, n, document.Text[header:])
			}
			started := time.Now()
			parent := m.Prepare(opened("a.cpp", "cpp", content.String()))
			for range m.Strategy.Batch() {
				m.Mutate(parent)
			}
			spent[i] += time.Since(started) * time.Duration(size) / time.Duration(content.Len())
		}
	}
	b.ReportMetric(spent[0].Seconds()*1000/float64(m.Strategy.Batch()*batches), "ms/5KB")
	b.ReportMetric(float64(spent[1])/float64(spent[0]), "50KB/5KB")
}

// BenchmarkReuse compares one long-lived server with a fresh one for each case,
// on cases of one change and ten requests, with coverage on. It runs on one core,
// so all time that is not the server's counts as lspproxy's.
func BenchmarkReuse(b *testing.B) {
	defer realtool.Confine(b, 1)()
	for _, server := range []string{"clangd", "gopls"} {
		b.Run(server, func(b *testing.B) {
			opts := executor.Options{Command: []string{realtool.Need(b, server, server+"-19")}, Coverage: "auto", CacheDir: b.TempDir()}
			cases := recorded(b, server)
			m := newMutator(b, "full", &cases)
			parent := m.Prepare(cases[0])
			if server == "clangd" && !strings.Contains(parent.source.Text, "#include <") {
				b.Fatal("the document includes no standard header")
			}
			next := func() *testcase.Case {
				d := m.newDraft(parent)
				d.rewrite(d.proposeMany(1)...)
				d.ask(10)
				return d.Case
			}
			for b.Loop() {
				reused, share := measure(b, m, opts, next, 200, 300)
				opts.RestartEvery = 1
				fresh, _ := measure(b, m, opts, next, 4, 12)
				opts.RestartEvery = 0
				b.ReportMetric(reused, "cases/s")
				b.ReportMetric(reused/fresh, "reused/fresh")
				b.ReportMetric(100*share, "%lspproxy")
			}
		})
	}
}

func measure(b *testing.B, m *Mutator, opts executor.Options, next func() *testcase.Case, warmUp, n int) (perSecond, ownShare float64) {
	b.Helper()
	target, err := executor.Open(b.Context(), opts)
	if err != nil {
		b.Fatal(err)
	}
	defer target.Close()
	runner := target.NewRunner()
	defer runner.Close()
	var started time.Time
	var serverTime time.Duration
	for i := range warmUp + n {
		if i == warmUp {
			started, serverTime = time.Now(), 0
		}
		c := next()
		result, err := runner.Run(b.Context(), c)
		if err != nil {
			b.Fatal(err)
		}
		if serverTime += result.CPU; i == 0 {
			m.Declare(result.Server)
		}
		m.Learn(&Mutant{Case: c}, result, result.CPU)
	}
	elapsed := time.Since(started).Seconds()
	return float64(n) / elapsed, 1 - serverTime.Seconds()/elapsed
}
