//go:build !linux || !amd64

package breakpoints

import (
	"context"
	"errors"
	"os"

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

func shareMemory(int) (*os.File, []byte, error) { return nil, nil, errSystem }
func unshareMemory([]byte)                      {}
