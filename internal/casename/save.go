package casename

import (
	"os"
	"path/filepath"

	"github.com/lspproxy/lspproxy/testcase"
)

// Saver returns a function that writes cases into dir, each under a name made
// from its content, and counts those that were not there yet. It writes the
// files that cases share only once, and is not safe for concurrent use.
func Saver(dir string) func(cases []*testcase.Case) (added int, err error) {
	folder, names := testcase.NewFolder(dir), Namer{}
	return func(cases []*testcase.Case) (added int, err error) {
		for _, c := range cases {
			name := names.Name(c) + ".json"
			if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.Mode().IsRegular() {
				continue
			}
			if err := folder.Save(name, c); err != nil {
				return added, err
			}
			added++
		}
		return added, nil
	}
}
