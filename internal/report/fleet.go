package report

import (
	"slices"

	"github.com/lspproxy/lspproxy/internal/hub"
)

// FleetHTML returns the page for all the workers on a hub.
func FleetHTML(f *hub.Fleet) ([]byte, error) {
	p := page{Fleet: f, Name: f.Hub}
	for _, w := range f.Workers {
		p.Cases, p.Seconds = p.Cases+w.Cases, p.Seconds+w.Seconds*float64(w.Jobs)
	}
	for _, b := range f.Builds {
		p.Running += b.Running
	}
	p.Recorded = slices.DeleteFunc(slices.Clone(f.Builds), func(b hub.Build) bool { return len(b.Recordings) == 0 })
	for _, found := range f.Findings {
		d := describe(found)
		d.Folder = found.Path
		p.Findings = append(p.Findings, d)
	}
	return p.render()
}
