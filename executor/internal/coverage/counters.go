package coverage

import (
	"context"

	"github.com/lspproxy/lspproxy/executor/internal/counters"
)

func openCounters(_ context.Context, s server) (Source, error) {
	source, err := counters.Open(s.program)
	if err != nil {
		if target, inspectErr := s.target(); inspectErr == nil && !target.Interpreted() {
			source, err = counters.Open(target.Program)
		}
	}
	if err != nil {
		return nil, err
	}
	return source, nil
}
