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
	if target.Interpreted() {
		return nil, fmt.Errorf("%s runs in %s, and breakpoints need native code",
			s.program, target.Program)
	}
	source, err := breakpoints.Open(ctx, target, s.CacheDir, s.Log)
	if err != nil {
		return nil, err
	}
	return source, nil
}
