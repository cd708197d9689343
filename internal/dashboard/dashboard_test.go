package dashboard

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/lspproxy/lspproxy/fuzzcore"
)

func sample() fuzzcore.Status {
	s := fuzzcore.Status{
		Server: []string{"/usr/bin/clangd"}, Strategy: "full", Cases: 12345, Seconds: 100, Corpus: 70, Findings: 1,
		Curve:    []fuzzcore.Point{{Seconds: 0, Coverage: 1000}, {Seconds: 50, Coverage: 1500}, {Seconds: 90, Coverage: 2000}, {Seconds: 100, Coverage: 2000}},
		TimeLeft: time.Hour, Titles: []string{"crash in \x1b[2Jf"},
	}
	s.Coverage.Mode, s.Coverage.Seeds, s.Coverage.Total = "breakpoints", 1200, 2000
	return s
}

func TestTheLiveView(t *testing.T) {
	got := strings.Join(render(sample(), 41.25, 60, 11), "\n")
	want := `Fuzzing clangd   strategy full   1:40, 1:00:00 left

  cases     12,345   41.2/s
  coverage  2,000 by breakpoints   800 beyond the seeds
  corpus    70
  findings  1

      2,000 │                                          █████
      1,000 │▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁████████████████████████

  * crash in  [2Jf`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestTheLiveViewFitsAnyTerminal(t *testing.T) {
	for width := 1; width < 130; width += 7 {
		for height := 1; height < 30; height++ {
			lines := render(sample(), 1, width, height)
			for _, line := range lines {
				if len(lines) > height || utf8.RuneCountInString(line) > width {
					t.Fatalf("%d lines, with %q, do not fit %d by %d", len(lines), line, width, height)
				}
			}
		}
	}
}

func TestPlainLines(t *testing.T) {
	var out strings.Builder
	v, s := New(&out), sample()
	v.Update(s)
	v.nextLine = time.Time{}
	s.Cases, s.Seconds, s.Titles = s.Cases+50, 102, append(s.Titles, "hang in g")
	v.Update(s)
	v.Close()
	want := "1:42  found: hang in g\n1:42  cases 12395 (25.0/s), coverage 2000, corpus 70, findings 1, 1:00:00 left\n"
	if out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func TestTheSummaryTellsOfAServerThatOnlyRefuses(t *testing.T) {
	for useful, want := range map[int]bool{3: true, 30: false} {
		var out strings.Builder
		Summary(&out, fuzzcore.Status{Methods: []fuzzcore.MethodStats{{Errors: 90, LastProblem: "no views"}, {Useful: useful, Errors: 1, LastProblem: "rare"}}})
		if strings.Contains(out.String(), "may not be set up: no views") != want {
			t.Errorf("with %d useful replies:\n%s", useful, &out)
		}
	}
}
