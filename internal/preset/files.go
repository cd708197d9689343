package preset

import (
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/testcase"
)

// Disk returns the files to write, in order, before the server starts on a case.
func (p Preset) Disk(files []testcase.File) (disk []testcase.File) {
	for name, text := range p.Workspace {
		disk = append(disk, testcase.File{Path: name, Text: text})
	}
	return slices.DeleteFunc(append(disk, files...), func(f testcase.File) bool { return p.Withholds(f.Path) })
}

// Withholds reports whether a file of the workspace must not reach the disk. It
// ignores letter case, as some file systems do.
func (p Preset) Withholds(relPath string) bool {
	return slices.ContainsFunc(p.UnsafeFiles, func(unsafe string) bool {
		return strings.Contains("/"+strings.ToLower(relPath)+"/", "/"+strings.ToLower(unsafe)+"/")
	})
}
