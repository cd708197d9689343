// Package affinity tells which cases can share a server process. Its keys last
// for one run of the program.
package affinity

import (
	"hash/maphash"

	"github.com/lspproxy/lspproxy/internal/workspace"
	"github.com/lspproxy/lspproxy/testcase"
)

var seed = maphash.MakeSeed()

// Process is equal for cases with the same profile and project files. A server
// reads those as it starts.
func Process(c *testcase.Case) uint64 {
	sum := maphash.Bytes(seed, c.Profile.Initialize) + 3*maphash.Bytes(seed, c.Profile.Settings)
	for _, f := range c.Files {
		if workspace.IsProjectFile(f.Path) {
			sum += maphash.Comparable(seed, f)
		}
	}
	return sum
}
