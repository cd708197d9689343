package seedgen

import (
	"path/filepath"

	"github.com/lspproxy/lspproxy/internal/casename"
	"github.com/lspproxy/lspproxy/testcase"
)

// Saver returns a function that writes cases into dir, each under a name made
// from its content, and counts those that were not there yet. It writes the
// files that cases share only once, and is not safe for concurrent use.
func Saver(dir string) func(cases []*testcase.Case) (added int, err error) {
	folder, names := testcase.NewFolder(dir), casename.Namer{}
	return func(cases []*testcase.Case) (added int, err error) {
		for _, c := range cases {
			name := names.Name(c) + ".json"
			if isFile(filepath.Join(dir, name)) {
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

// withoutRepeats passes on the cases that it has not seen before.
func withoutRepeats(emit func(Input)) func(Input) {
	names, seen := casename.Namer{}, map[string]bool{}
	return func(in Input) {
		var fresh []*testcase.Case
		for _, c := range in.Cases {
			if name := names.Name(c); !seen[name] {
				seen[name] = true
				fresh = append(fresh, c)
			}
		}
		if in.Cases = fresh; len(fresh) > 0 {
			emit(in)
		}
	}
}
