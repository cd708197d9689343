package dashboard

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/lspproxy/lspproxy/fuzzcore"
	"github.com/lspproxy/lspproxy/internal/preset"
)

const (
	chartHeight = 8
	chartWidth  = 100
	maxTitles   = 8
)

// render returns the live view, within width columns and height lines.
func render(s fuzzcore.Status, speed float64, width, height int) []string {
	lines := []string{
		fmt.Sprintf("Fuzzing %s   strategy %s   %s%s", preset.ProgramName(s.Server), s.Strategy, Clock(s.Seconds), remaining(s)),
		"",
		fmt.Sprintf("  cases     %s   %.1f/s", Grouped(s.Cases), speed),
		fmt.Sprintf("  coverage  %s by %s   %s beyond the seeds", Grouped(s.Coverage.Total), s.Coverage.Mode, Grouped(beyondSeeds(s))),
		strings.TrimRight(fmt.Sprintf("  corpus    %s   %s", Grouped(s.Corpus), stability(s)), " "),
		fmt.Sprintf("  findings  %d", s.Findings),
	}
	if rows := min(chartHeight, height-len(lines)-3); rows >= 2 {
		lines = append(append(lines, ""), chart(s.Curve, min(width, chartWidth), rows)...)
	}
	if room := min(maxTitles, height-len(lines)-1); room > 0 && len(s.Titles) > 0 {
		lines = append(lines, "")
		for _, title := range s.Titles[max(0, len(s.Titles)-room):] {
			lines = append(lines, "  * "+title)
		}
	}
	lines = lines[:max(1, min(len(lines), height))]
	for i, line := range lines {
		lines[i] = fmt.Sprintf("%.*s", max(1, width), Printable(line))
	}
	return lines
}

func stability(s fuzzcore.Status) string {
	if s.Stability.Checked == 0 {
		return ""
	}
	return fmt.Sprintf("stability %.0f%%", s.Stability.Percent)
}

// beyondSeeds is zero until the corpus has an entry: a running seed's features
// are not counted as its own yet.
func beyondSeeds(s fuzzcore.Status) int {
	if s.Corpus == 0 {
		return 0
	}
	return max(0, s.Coverage.Total-s.Coverage.Seeds)
}

// chart draws coverage over time. Its floor is the coverage a twentieth into the
// campaign, or a server's start-up would flatten everything after it.
func chart(curve []fuzzcore.Point, width, height int) []string {
	const margin = 12
	columns := width - margin - 1
	if len(curve) == 0 || columns < 2 {
		return nil
	}
	last := curve[len(curve)-1]
	at := func(seconds float64) (coverage int) {
		for _, p := range curve {
			if p.Seconds <= seconds {
				coverage = p.Coverage
			}
		}
		return coverage
	}
	floor := at(last.Seconds / 20)
	blocks := []rune(" ▁▂▃▄▅▆▇█")
	rows := make([][]rune, height)
	for x := range columns {
		level := 1 + (at(last.Seconds*float64(x+1)/float64(columns))-floor)*(8*height-1)/max(1, last.Coverage-floor)
		for y := range rows {
			rows[y] = append(rows[y], blocks[max(0, min(8, level-8*(height-1-y)))])
		}
	}
	labels := map[int]string{0: Grouped(last.Coverage), height - 1: Grouped(floor)}
	lines := make([]string, height)
	for y, row := range rows {
		lines[y] = fmt.Sprintf("%*s │%s", margin-1, labels[y], string(row))
	}
	return lines
}

func remaining(s fuzzcore.Status) string {
	var text string
	if s.TimeLeft > 0 {
		text = ", " + Clock(s.TimeLeft.Seconds()) + " left"
	}
	if s.SeedsLeft > 0 {
		text += fmt.Sprintf(", seeds to run: %d", s.SeedsLeft)
	}
	if s.HubAway {
		text += ", the hub is away"
	}
	return text
}

// Clock writes seconds as a stopwatch does.
func Clock(seconds float64) string {
	n := int(seconds + 0.5)
	if n >= 3600 {
		return fmt.Sprintf("%d:%02d:%02d", n/3600, n/60%60, n%60)
	}
	return fmt.Sprintf("%d:%02d", n/60, n%60)
}

// Grouped writes a count with commas between its thousands.
func Grouped(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Printable keeps a server's words from acting as terminal commands.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, s)
}
