package experiment

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"

	"github.com/lspproxy/lspproxy/internal/atomicfile"
	"github.com/lspproxy/lspproxy/internal/dashboard"
)

// Results sum up the finished trials.
type Results struct {
	Seconds float64  `json:"seconds"`
	Servers []Server `json:"servers"`
}

// A Server has a row for each arm that has run on it.
type Server struct {
	Name string `json:"name"`
	Mode string `json:"mode"`
	// Plot is the path of its coverage over time.
	Plot string `json:"plot"`
	Arms []Row  `json:"arms"`
}

// A Row sums up an arm's trials on one server.
type Row struct {
	Arm      string `json:"arm"`
	Trials   int    `json:"trials"`
	Coverage Spread `json:"coverage"`
	// Gain is the coverage beyond that of its own seeds.
	Gain    Spread `json:"gain"`
	Crashes Spread `json:"crashes"`
	// AllCrashes counts the locations of all its trials together.
	AllCrashes int    `json:"allCrashes"`
	Cases      Spread `json:"cases"`
	CPU        Spread `json:"cpu"`
	// CatchUp is the seconds that its median takes to reach the final median of
	// lspfuzz. It is absent if it never does.
	CatchUp float64 `json:"catchUp,omitempty"`

	arm   arm
	curve []Spread
}

// A Spread is a median and a range.
type Spread struct {
	Median float64 `json:"median"`
	Min    float64 `json:"min"`
	Max    float64 `json:"max"`
}

func spread(trials []Trial, of func(Trial) int) Spread {
	values := make([]float64, len(trials))
	for i, t := range trials {
		values[i] = float64(of(t))
	}
	slices.Sort(values)
	n := len(values)
	return Spread{(values[(n-1)/2] + values[n/2]) / 2, values[0], values[n-1]}
}

func (s Spread) String() string {
	if s.Min == s.Max {
		return number(s.Median)
	}
	return fmt.Sprintf("%s (%s–%s)", number(s.Median), number(s.Min), number(s.Max))
}

func number(n float64) string {
	if n < 100 {
		return fmt.Sprint(n)
	}
	return dashboard.Grouped(int(math.Round(n)))
}

func newRow(a arm, trials []Trial) Row {
	row := Row{
		Arm: a.name, Trials: len(trials), arm: a,
		Coverage: spread(trials, func(t Trial) int { return t.Coverage }),
		Gain:     spread(trials, func(t Trial) int { return t.Coverage - t.Seeds }),
		Crashes:  spread(trials, Trial.locations),
		Cases:    spread(trials, func(t Trial) int { return t.Cases }),
		CPU:      spread(trials, func(t Trial) int { return int(t.CPU) }),
	}
	var all []string
	for _, t := range trials {
		all = append(all, t.signatures()...)
	}
	row.AllCrashes = distinct(all)
	for i := range curveSteps {
		row.curve = append(row.curve, spread(trials, func(t Trial) int { return t.Curve[i] }))
	}
	return row
}

// reference returns the final median coverage of the arm to beat, or 0.
func (s Server) reference() float64 {
	if i := slices.IndexFunc(s.Arms, func(r Row) bool { return r.Arm == reference }); i >= 0 {
		return s.Arms[i].Coverage.Median
	}
	return 0
}

func summarize(trials []Trial) Results {
	results := Results{Servers: []Server{}}
	for _, first := range trials {
		if slices.ContainsFunc(results.Servers, func(s Server) bool { return s.Name == first.Server }) {
			continue
		}
		s := Server{Name: first.Server, Mode: first.Mode}
		for _, a := range arms() {
			own := slices.DeleteFunc(slices.Clone(trials), func(t Trial) bool { return t.Server != s.Name || t.Arm != a.name })
			if len(own) > 0 {
				s.Arms = append(s.Arms, newRow(a, own))
			}
		}
		if goal := s.reference(); goal > 0 {
			for i, row := range s.Arms {
				step := slices.IndexFunc(row.curve, func(at Spread) bool { return at.Median >= goal })
				s.Arms[i].CatchUp = float64(step+1) * first.Seconds / curveSteps
			}
		}
		results.Seconds, results.Servers = first.Seconds, append(results.Servers, s)
	}
	return results
}

// sumUp writes results.md and the plots.
func sumUp(out string) (Results, error) {
	trials, err := readTrials(out)
	results := summarize(trials)
	if err != nil || len(trials) == 0 {
		return results, err
	}
	var page bytes.Buffer
	fmt.Fprintf(&page, "# Results\n\nEach trial ran on one core for %s. A figure is the median of an arm's trials, and then their range.\n"+
		"Coverage is beyond that of a server that only starts and stops.\n", dashboard.Clock(results.Seconds))
	for i, s := range results.Servers {
		results.Servers[i].Plot = filepath.Join(out, s.Name+".svg")
		if err := atomicfile.Write(results.Servers[i].Plot, plot(s, results.Seconds)); err != nil {
			return results, err
		}
		fmt.Fprintf(&page, "\n## %s, by %s\n\n![Coverage over time](<%[1]s.svg>)\n\n", s.Name, s.Mode)
		s.writeMarkdown(&page)
	}
	return results, atomicfile.Write(filepath.Join(out, "results.md"), page.Bytes())
}

func (s Server) writeMarkdown(w io.Writer) {
	fmt.Fprint(w, "| Arm | Is | Trials | Coverage | Over its seeds | Against `lspfuzz` | Reaches `lspfuzz` at | Crash locations | In all trials | Cases | CPU seconds |\n",
		"| --- | --- | --: | --: | --: | --: | --: | --: | --: | --: | --: |\n")
	for _, r := range s.Arms {
		ratio, catchUp := s.compare(r)
		fmt.Fprintf(w, "| `%s` | %s | %d | %s | %s | %s | %s | %s | %d | %s | %s |\n",
			r.Arm, r.arm.about, r.Trials, r.Coverage, r.Gain, ratio, catchUp, r.Crashes, r.AllCrashes, number(r.Cases.Median), number(r.CPU.Median))
	}
}

func (s Server) compare(r Row) (ratio, catchUp string) {
	ratio, catchUp = "-", "-"
	if goal := s.reference(); goal > 0 {
		ratio = fmt.Sprintf("%.2f×", r.Coverage.Median/goal)
	}
	if r.CatchUp > 0 {
		catchUp = number(math.Round(r.CatchUp*100)/100) + " s"
	}
	return ratio, catchUp
}

// Write prints a short table, with tabs between its columns.
func (r Results) Write(w io.Writer) {
	fmt.Fprintln(w, "SERVER\tARM\tTRIALS\tCOVERAGE\tAGAINST LSPFUZZ\tREACHES IT AT\tCRASH LOCATIONS")
	for _, s := range r.Servers {
		for _, row := range s.Arms {
			ratio, catchUp := s.compare(row)
			fmt.Fprintf(w, "%s\t%s\t%d\t%s\t%s\t%s\t%s\n", dashboard.Printable(s.Name), row.Arm, row.Trials, row.Coverage, ratio, catchUp, row.Crashes)
		}
	}
}
