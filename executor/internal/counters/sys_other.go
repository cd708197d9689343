//go:build !linux

package counters

import (
	"errors"
	"os"
)

func readMemory(int, *os.File, []byte, uint64) error { return errors.ErrUnsupported }
