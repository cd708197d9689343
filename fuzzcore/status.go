package fuzzcore

import (
	"math"
	"slices"
	"time"

	"github.com/lspproxy/lspproxy/fuzzcore/internal/mutate"
	"github.com/lspproxy/lspproxy/fuzzcore/internal/stage2"
	"github.com/lspproxy/lspproxy/internal/triage"
)

// Status is the state of a campaign. Counts and times cover all its runs.
type Status struct {
	// Server is the command in use.
	Server []string `json:"server"`
	// Inputs are the paths that a run without any reads again.
	Inputs []string `json:"inputs"`
	// Hub is the address of the last run's hub, without credentials.
	Hub string `json:"hub,omitempty"`
	// HubAway is set while that cannot be reached.
	HubAway  bool    `json:"-"`
	Strategy string  `json:"strategy"`
	Cases    int     `json:"cases"`
	Seconds  float64 `json:"seconds"`
	Corpus   int     `json:"corpus"`
	Findings int     `json:"findings"`
	Coverage struct {
		Mode string `json:"mode"`
		// Build identifies the server's code, where the mode can.
		Build string `json:"build"`
		// Seeds is the part of Total that the seeds reached.
		Seeds int `json:"seeds"`
		Total int `json:"total"`
	} `json:"coverage"`
	// Recordings says what those that this campaign ran have added to its coverage.
	Recordings []Recording `json:"recordings,omitempty"`
	// Stability tells how much new coverage comes again when its case is run again.
	Stability Stability `json:"stability"`
	// Spent is the part of the jobs' time that went to failures.
	Spent Spent `json:"spent"`
	// Curve is coverage over time, in at most 512 points.
	Curve    []Point        `json:"curve"`
	Mutators []MutatorStats `json:"mutators"`
	Methods  []MethodStats  `json:"methods"`

	// SeedsLeft counts the seeds that have not run yet.
	SeedsLeft int `json:"seedsLeft"`
	// TimeLeft is zero without a limit.
	TimeLeft time.Duration `json:"-"`
	// Titles are those of the findings.
	Titles []string `json:"-"`
}

// Stability counts the new features that were checked, and those that recurred.
type Stability struct {
	Checked  int `json:"checked"`
	Recurred int `json:"recurred"`
	// Percent is 100 until some were checked.
	Percent float64 `json:"percent"`
}

// Spent holds seconds, summed over the jobs.
type Spent struct {
	// Repeats is for meeting known crashes and hangs again, restarts included.
	Repeats    float64 `json:"repeats"`
	Confirming float64 `json:"confirming"`
	Minimizing float64 `json:"minimizing"`
}

// A Point is the total coverage at some moment of a campaign.
type Point struct {
	Seconds  float64 `json:"seconds"`
	Coverage int     `json:"coverage"`
}

// MutatorStats counts a mutator's runs, and the features and seconds credited to it.
type MutatorStats = mutate.MutatorStats

// MethodStats counts a method's requests by how they were answered.
type MethodStats = stage2.MethodStats

const maxPoints = 512

// extend adds a point if the curve has room for one so soon, and thins a full curve.
func extend(curve []Point, p Point) []Point {
	if n := len(curve); n >= 2 && curve[n-1].Seconds-curve[n-2].Seconds < max(1, 2*p.Seconds/maxPoints) {
		curve = curve[:n-1]
	}
	if len(curve) >= maxPoints {
		var thinned []Point
		for i := 0; i < len(curve); i += 2 {
			thinned = append(thinned, curve[i])
		}
		curve = thinned
	}
	return append(slices.Clone(curve), p)
}

// snapshot brings the status up to date, and returns it.
func (c *campaign) snapshot() Status {
	findings := slices.DeleteFunc(c.findings.List(), func(f triage.Finding) bool { return f.Fixed })
	c.mu.Lock()
	defer c.mu.Unlock()
	s, elapsed := &c.status, time.Since(c.started)
	plus := func(earlier float64, d time.Duration) float64 { return math.Round((earlier+d.Seconds())*100) / 100 }
	was := c.earlier.Spent
	s.Seconds = plus(c.earlier.Seconds, elapsed)
	s.Spent = Spent{plus(was.Repeats, c.spent.repeats), plus(was.Confirming, c.spent.confirming), plus(was.Minimizing, c.spent.minimizing)}
	s.Stability.Percent = 100 - math.Round(1000*float64(s.Stability.Checked-s.Stability.Recurred)/float64(max(1, s.Stability.Checked)))/10
	s.Corpus, s.Findings, s.SeedsLeft = c.schedule.Len(), len(findings), len(c.seeds)
	s.Coverage.Total, s.HubAway = c.target.Coverage().Total(), c.team != nil && c.team.Away()
	s.Curve = extend(s.Curve, Point{s.Seconds, s.Coverage.Total})
	s.Mutators, s.Methods = c.engine.Stats()
	s.TimeLeft, s.Titles = max(0, c.opts.Time-elapsed), nil
	for _, f := range findings {
		s.Titles = append(s.Titles, f.Title)
	}
	return *s
}
