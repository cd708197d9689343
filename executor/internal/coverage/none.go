package coverage

import "github.com/lspproxy/lspproxy/executor/internal/launch"

// none is the source, and the probe, that never reports anything.
type none struct{}

func (none) Mode() string       { return "none" }
func (none) Build() string      { return "" }
func (none) Total() int         { return 0 }
func (none) Mark([]Feature)     {}
func (none) Forget([]Feature)   {}
func (none) Close()             {}
func (none) Collect() []Feature { return nil }

func (none) Start(spec launch.Spec) (*launch.Process, Probe, error) {
	p, err := launch.Start(spec)
	return p, none{}, err
}
