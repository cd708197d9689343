//go:build !linux

package afl

import (
	"errors"
	"os"

	"github.com/lspproxy/lspproxy/executor/internal/launch"
)

var errSystem = errors.New("AFL++ builds can be covered on Linux only: use --coverage replies")

type segment struct {
	id   int
	data []byte
}

// Everything starts with a segment, so the other functions are never reached.
func newSegment(int) (*segment, error) { return nil, errSystem }

func (*segment) close()                         {}
func newMemoryFile() (*os.File, error)          { return nil, errSystem }
func widen(*os.File, int)                       {}
func readReady(*os.File, []byte) []byte         { return nil }
func forkServerMaps(*launch.Process) string     { return "" }
func signalChild(*launch.Process, uint32, bool) {}
func decodeStatus(uint32) (launch.Exit, bool)   { return launch.Exit{}, false }
