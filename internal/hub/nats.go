package hub

import (
	"context"
	"errors"
)

func openNATS(context.Context, string, bool) (backend, string, error) {
	return nil, "", errors.New("this build has no NATS back end: name a folder")
}
