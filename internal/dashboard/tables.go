package dashboard

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/fuzzcore"
	"github.com/lspproxy/lspproxy/internal/preset"
)

// Summary writes a campaign's totals.
func Summary(w io.Writer, s fuzzcore.Status) {
	fmt.Fprintf(w, "Fuzzed %s for %s: %s (%.1f/s), corpus %s, findings %d\n", Printable(preset.ProgramName(s.Server)),
		Clock(s.Seconds), Counted(s.Cases, "case"), float64(s.Cases)/max(s.Seconds, 0.01), Grouped(s.Corpus), s.Findings)
	coverage := fmt.Sprintf("Coverage by %s: %s, of which %s from the seeds", s.Coverage.Mode, Grouped(s.Coverage.Total), Grouped(s.Coverage.Seeds))
	fmt.Fprintln(w, strings.TrimSuffix(coverage+"; "+stability(s), "; "))
	recordings(w, s.Recordings)
	if s.SeedsLeft > 0 {
		fmt.Fprintf(w, "Seeds that have not run yet: %d\n", s.SeedsLeft)
	}
	if problem := commonProblem(s.Methods); problem != "" {
		fmt.Fprintf(w, "Most requests got an error, so the server may not be set up: %s\n", Printable(problem))
	}
	if s.Findings > 0 {
		fmt.Fprintf(w, "Time on failures: %s confirming, %s minimising, %s on known ones\n", Clock(s.Spent.Confirming), Clock(s.Spent.Minimizing), Clock(s.Spent.Repeats))
	}
}

// commonProblem returns the last error of the method that had the most, if errors
// far outnumber the replies that held something.
func commonProblem(methods []fuzzcore.MethodStats) string {
	const enough, factor = 50, 10
	var worst fuzzcore.MethodStats
	failed, useful := 0, 0
	for _, m := range methods {
		if failed, useful = failed+m.Errors, useful+m.Useful; m.Errors > worst.Errors {
			worst = m
		}
	}
	if failed < enough || failed < factor*useful {
		return ""
	}
	return worst.LastProblem
}

// Counted returns a number and a noun that agrees with it.
func Counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Grouped(n) + " " + noun
}

// Tables writes what each mutator and method has done, with tabs between columns.
func Tables(w io.Writer, s fuzzcore.Status) {
	yield := func(m fuzzcore.MutatorStats) float64 { return m.Features / max(m.Seconds, 0.01) }
	mutators := slices.Clone(s.Mutators)
	slices.SortStableFunc(mutators, func(a, b fuzzcore.MutatorStats) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(yield(b), yield(a)))
	})
	fmt.Fprintln(w, "\nMUTATOR\tKIND\tRUNS\tCPU SECONDS\tNEW COVERAGE\tPER SECOND")
	for _, m := range mutators {
		fmt.Fprintf(w, "%s\t%s\t%d\t%.1f\t%.0f\t%.1f\n", m.Name, m.Kind, m.Runs, m.Seconds, m.Features, yield(m))
	}
	fmt.Fprintln(w, "\nMETHOD\tSENT\tUSEFUL\tEMPTY\tERRORS\tSKIPPED\tSECONDS\tWHY NONE WAS USEFUL")
	for _, m := range s.Methods {
		if m.Advertised {
			fmt.Fprintf(w, "%s\t%d\t%d\t%d\t%d\t%d\t%.1f\t%s\n", m.Method, m.Sent, m.Useful, m.Empty, m.Errors, m.Skipped, m.Seconds, Printable(WhyNot(m)))
		}
	}
}

// WhyNot says why a method has had no useful reply, if it has not.
func WhyNot(m fuzzcore.MethodStats) string {
	switch {
	case m.Useful > 0:
		return ""
	case m.Empty > m.Errors:
		return "the server's replies were empty"
	case m.LastProblem != "":
		return m.LastProblem
	case m.Sent > 0:
		return "a notification has no reply"
	}
	return "not drawn yet"
}
