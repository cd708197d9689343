package stage1

import (
	"strings"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/internal/syntax"
)

// BenchmarkMutateAndParse makes mutants of 5 KB and 50 KB of C++ with all the
// mutators in turn, and parses each. Linear scaling gives a ratio of at most 10.
func BenchmarkMutateAndParse(b *testing.B) {
	small, large := newMutantMaker(b, 1), newMutantMaker(b, 10)
	var smallTime, largeTime time.Duration
	for b.Loop() {
		smallTime += small()
		largeTime += large()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(smallTime.Seconds()*1000/float64(b.N), "ms/5KB")
	b.ReportMetric(largeTime.Seconds()*1000/float64(b.N), "ms/50KB")
	b.ReportMetric(float64(largeTime)/float64(smallTime), "50KB/5KB")
}

// newMutantMaker returns a function that makes and parses one mutant of some
// copies of the sample, and returns how long that took.
func newMutantMaker(b *testing.B, copies int) func() time.Duration {
	parser := newParser(b)
	s := newSource(parser, syntax.ByName("cpp"), strings.Repeat(readSample(b, "sample.cpp"), copies))
	r, mutators := newRand(), allMutators()
	return func() time.Duration {
		start := time.Now()
		if e, ok := pick(r, mutators).Mutate(r, s); ok {
			parser.Parse(s.Lang, e.Apply(s.Text))
		}
		return time.Since(start)
	}
}
