package seedgen

import (
	"github.com/lspproxy/lspproxy/internal/casename"
	"github.com/lspproxy/lspproxy/testcase"
)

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
