package coverage

import (
	"context"

	v8 "github.com/lspproxy/lspproxy/executor/internal/v8"
)

func openV8(ctx context.Context, s server) (Source, error) {
	source, err := v8.Open(ctx, s.command, s.Modules, s.Log)
	if err != nil {
		return nil, err
	}
	return source, nil
}
