//go:build !linux || !amd64

package breakpoints

import (
	"context"
	"errors"

	"github.com/lspproxy/lspproxy/executor/internal/feature"
	"github.com/lspproxy/lspproxy/executor/internal/launch"
)

var errSystem = errors.New("breakpoints need Linux on x86-64")

// Inspect fails on this system.
func Inspect(context.Context, []string) (Target, error) { return Target{}, errSystem }

// Start fails on this system.
func (s *Source) Start(launch.Spec) (*launch.Process, feature.Probe, error) {
	return nil, nil, errSystem
}

type sharedMemory struct{}

func newSharedMemory() (*sharedMemory, error)       { return nil, errSystem }
func (*sharedMemory) grow(int) ([]byte, int, error) { return nil, 0, errSystem }
func (*sharedMemory) close()                        {}
