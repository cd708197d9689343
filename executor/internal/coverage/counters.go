package coverage

import (
	"context"
	"slices"

	"github.com/lspproxy/lspproxy/executor/internal/breakpoints"
	"github.com/lspproxy/lspproxy/executor/internal/counters"
	"github.com/lspproxy/lspproxy/executor/internal/modules"
)

func openCounters(_ context.Context, s server) (Source, error) {
	// A Go program holds all its counters itself, so it need not be run.
	target := breakpoints.Target{Program: s.program}
	if len(s.Modules) > 0 || !counters.InGo(s.program) {
		target = s.nativeTarget()
	}
	files := slices.Concat([]string{target.Program}, target.Libraries, target.Plugins)
	filter, err := modules.NewFilter(s.Modules, files)
	if err != nil {
		return nil, err
	}
	if !filter.Empty() {
		files = slices.DeleteFunc(append(files, filter.Paths()...), func(path string) bool { return !filter.Selects(path) })
	}
	source, err := counters.Open(target.Program, target.Libraries, files)
	if err != nil {
		return nil, err
	}
	return source, nil
}
