// Package affinity tells which cases can share a server process, and which can
// follow each other cheaply. Its keys last for one run of the program.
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
	return maphash.Bytes(seed, c.Profile.Initialize) + 3*maphash.Bytes(seed, c.Profile.Settings) + files(c, workspace.IsProjectFile)
}

// Context is equal for cases that differ only in the file at path, after its
// header. A server can go from one to the other without reading anything else.
func Context(c *testcase.Case, path, header string) uint64 {
	return Process(c) + 5*maphash.Comparable(seed, testcase.File{Path: path, Text: header}) +
		7*files(c, func(other string) bool { return other != path })
}

// files hashes the chosen files in any order.
func files(c *testcase.Case, chosen func(path string) bool) (sum uint64) {
	for _, f := range c.Files {
		if chosen(f.Path) {
			sum += maphash.Comparable(seed, f)
		}
	}
	return sum
}
