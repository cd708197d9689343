package coverage

import (
	"context"
	"errors"
)

func openAFL(context.Context, server) (Source, error) { return nil, errors.ErrUnsupported }
