package coverage

import (
	"context"
	"errors"
)

func openV8(context.Context, server) (Source, error) { return nil, errors.ErrUnsupported }
