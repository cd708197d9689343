package coverage

import (
	"context"
	"fmt"

	"github.com/lspproxy/lspproxy/executor/internal/breakpoints"
)

func openBreakpoints(ctx context.Context, s server) (Source, error) {
	target, err := s.target()
	if err != nil {
		return nil, err
	}
	// A module can be named that an interpreter loads or starts.
	if target.Interpreted() && len(s.Modules) == 0 {
		return nil, fmt.Errorf("%s runs in %s, and breakpoints need native code",
			s.program, target.Program)
	}
	source, err := breakpoints.Open(ctx, target, breakpoints.Options{CacheDir: s.CacheDir, Modules: s.Modules, Log: s.Log})
	if err != nil {
		return nil, err
	}
	return source, nil
}
