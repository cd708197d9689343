package experiment

import (
	"bytes"
	"cmp"
	"fmt"
	"html"
	"slices"

	"github.com/lspproxy/lspproxy/internal/axis"
)

// The picture's size, and the edges of the plot within it.
const (
	width, height            = 860, 440
	left, right, top, bottom = 70.0, 670.0, 44.0, 396.0
	lineHeight               = 15.0
)

// plot draws each arm's median as a line, over a band for its range.
func plot(s Server, seconds float64) []byte {
	most := 1.0
	for _, r := range s.Arms {
		most = max(most, r.Coverage.Max)
	}
	counts := axis.Counts(int(most))
	y := func(coverage float64) float64 { return bottom - (bottom-top)*coverage/counts[len(counts)-1].Value }
	x := func(part float64) float64 { return left + (right-left)*part }

	var b bytes.Buffer
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="12" fill="#333">
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="%g" y="24" font-size="15"><tspan font-weight="bold">%s</tspan>: coverage by %s on one core, median and range</text>
`, width, height, left, html.EscapeString(s.Name), html.EscapeString(s.Mode))
	for _, t := range counts {
		fmt.Fprintf(&b, `<path d="M%g %.1fH%g" stroke="#e4e4e4"/><text x="%g" y="%.1f" text-anchor="end">%s</text>`+"\n", left, y(t.Value), right, left-8, y(t.Value)+4, t.Label)
	}
	for _, t := range axis.Times(seconds) {
		fmt.Fprintf(&b, `<text x="%.1f" y="%g" text-anchor="middle">%s</text>`+"\n", x(t.Value/seconds), bottom+20, t.Label)
	}

	rows := slices.SortedStableFunc(slices.Values(s.Arms), func(a, b Row) int { return cmp.Compare(a.Coverage.Median, b.Coverage.Median) })
	labelAt := bottom + lineHeight
	for _, r := range rows {
		var line, upper, lower string
		for i, at := range r.curve {
			point := func(coverage float64) string {
				return fmt.Sprintf(" %.0f,%.1f", x(float64(i+1)/curveSteps), y(coverage))
			}
			line, upper, lower = line+point(at.Median), upper+point(at.Max), point(at.Min)+lower
		}
		stroke := fmt.Sprintf(`fill="none" stroke="%s" stroke-width="2" stroke-dasharray="%s"`, r.arm.colour, cmp.Or(r.arm.dashes, "none"))
		labelAt = min(labelAt-lineHeight, y(r.Coverage.Median))
		fmt.Fprintf(&b, `<path d="M%s%sZ" fill="%s" opacity=".13"/><path d="M%g,%g%s" %s/>`+"\n", upper, lower, r.arm.colour, left, bottom, line, stroke)
		fmt.Fprintf(&b, `<path d="M%g %.1fh28" %s/><text x="%g" y="%.1f">%s</text>`+"\n", right+14, labelAt, stroke, right+48, labelAt+4, r.Arm)
	}
	b.WriteString("</svg>\n")
	return b.Bytes()
}
