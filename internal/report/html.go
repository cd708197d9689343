// Package report presents results: a campaign as one page for people, and
// failures as SARIF and JUnit for CI systems.
package report

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/fuzzcore"
	"github.com/lspproxy/lspproxy/internal/axis"
	"github.com/lspproxy/lspproxy/internal/dashboard"
	"github.com/lspproxy/lspproxy/internal/hub"
	"github.com/lspproxy/lspproxy/internal/outdir"
	"github.com/lspproxy/lspproxy/internal/preset"
	"github.com/lspproxy/lspproxy/internal/triage"
	"github.com/lspproxy/lspproxy/internal/writeup"
	"github.com/lspproxy/lspproxy/testcase"
)

//go:embed page.html
var pageTemplate string

// maxLog is how much of a stack, or of the end of a log, a page holds.
const maxLog = 16 << 10

type page struct {
	fuzzcore.Status
	Name     string
	Chart    chart
	Findings []finding
	Yields   map[string][]yield // by kind of mutator

	// Fleet is set on a hub's page. Recorded has its builds that ran recordings.
	Fleet    *hub.Fleet
	Running  int
	Recorded []hub.Build
}

type finding struct {
	triage.Finding
	Folder, Rate, Stack, Stderr, Problem string
	Sources                              []testcase.File
	Story                                []writeup.Action
}

type yield struct {
	fuzzcore.MutatorStats
	// Bar is PerSecond as a percentage of the best.
	PerSecond, Bar float64
}

// HTML returns the page for the campaign in a folder. It has no script, and loads nothing.
func HTML(out string, log *slog.Logger) ([]byte, error) {
	var p page
	if err := outdir.Read(out, &p.Status); err != nil {
		return nil, err
	}
	findings, err := triage.CampaignFindings(out, log)
	if err != nil {
		return nil, err
	}
	for _, f := range findings {
		p.Findings = append(p.Findings, describe(f))
	}
	p.Name, p.Chart, p.Yields = preset.ProgramName(p.Server), plot(p.Curve, p.Coverage.Seeds), yields(p.Mutators)
	p.Methods = slices.DeleteFunc(p.Methods, func(m fuzzcore.MethodStats) bool { return !m.Advertised })
	slices.SortStableFunc(p.Methods, func(a, b fuzzcore.MethodStats) int { return b.Useful - a.Useful })
	return p.render()
}

func (p page) render() ([]byte, error) {
	t, err := template.New("page").Funcs(template.FuncMap{
		"clock": dashboard.Clock, "grouped": dashboard.Grouped, "whyNot": dashboard.WhyNot, "visible": writeup.Visible,
		"build":   dashboard.BuildName,
		"odd":     func(i int) bool { return i%2 == 1 },
		"percent": func(part, whole int) int { return 100 * part / max(1, whole) },
	}).Parse(pageTemplate)
	if err != nil {
		return nil, err
	}
	var b bytes.Buffer
	err = t.Execute(&b, p)
	return b.Bytes(), err
}

func describe(f triage.Finding) finding {
	read := func(name string) string {
		data, _ := os.ReadFile(filepath.Join(f.Path, name)) // Not all have one.
		return strings.TrimSpace(string(data))
	}
	d := finding{Finding: f, Folder: "findings/" + filepath.Base(f.Path), Rate: writeup.Rate(f.Failed, f.Runs)}
	stack, stderr := read(writeup.StackFile), read(writeup.StderrFile)
	d.Stack, d.Stderr = stack[:min(len(stack), maxLog)], stderr[max(0, len(stderr)-maxLog):]
	if c, err := testcase.Load(filepath.Join(f.Path, outdir.CaseFile)); err != nil {
		d.Problem = err.Error()
	} else {
		d.Sources, d.Story = writeup.ShownFiles(c), writeup.Story(c)
	}
	return d
}

func yields(mutators []fuzzcore.MutatorStats) map[string][]yield {
	kinds := map[string][]yield{}
	for _, m := range mutators {
		kinds[m.Kind] = append(kinds[m.Kind], yield{MutatorStats: m, PerSecond: m.Features / max(m.Seconds, 0.01)})
	}
	for _, list := range kinds {
		slices.SortStableFunc(list, func(a, b yield) int { return cmp.Compare(b.PerSecond, a.PerSecond) })
		for i := range list {
			list[i].Bar = 100 * list[i].PerSecond / max(list[0].PerSecond, 1)
		}
	}
	return kinds
}

// The plot's area within the page's drawing.
const plotWidth, plotHeight = 800, 240

type chart struct {
	Line    string
	X, Y    []tick
	SeedsAt float64
}

type tick struct {
	At    float64
	Label string
}

func plot(curve []fuzzcore.Point, seeds int) (c chart) {
	end, top := 1.0, 1
	for _, p := range curve {
		end, top = max(end, p.Seconds), max(top, p.Coverage)
	}
	counts := axis.Counts(top)
	y := func(coverage float64) float64 { return plotHeight * (1 - coverage/counts[len(counts)-1].Value) }
	for _, p := range curve {
		c.Line += fmt.Sprintf("%.1f,%.1f ", plotWidth*p.Seconds/end, y(float64(p.Coverage)))
	}
	for _, t := range counts {
		c.Y = append(c.Y, tick{y(t.Value), t.Label})
	}
	for _, t := range axis.Times(end) {
		c.X = append(c.X, tick{plotWidth * t.Value / end, t.Label})
	}
	c.SeedsAt = y(float64(min(seeds, top)))
	return c
}
