package cover

import (
	"cmp"
	"slices"

	"github.com/lspproxy/lspproxy/internal/affinity"
	"github.com/lspproxy/lspproxy/internal/casename"
	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/testcase"
)

// arrange puts together the cases that share a process, and within those the ones that
// share their other files and their header, because a server reads those slowly. Of
// such cases the small come first, so that they get the credit.
func arrange(cases []*testcase.Case) {
	parser, names := syntax.NewParser(), casename.Namer{}
	defer parser.Close()
	slices.SortStableFunc(cases, func(a, b *testcase.Case) int { return a.Bytes() - b.Bytes() })
	processes, contexts, rank := map[uint64]int{}, map[string]int{}, map[*testcase.Case][2]int{}
	for i, c := range cases {
		var path, header string
		if len(c.Steps) > 0 {
			path = c.Steps[0].Path
			text, _ := c.StateAt(0).Text(path)
			header = text[:parser.Parse(syntax.ByPath(path), text).HeaderEnd()]
		}
		process, context := affinity.Process(c), names.Context(c, path, header)
		processes[process], contexts[context] = cmp.Or(processes[process], i+1), cmp.Or(contexts[context], i+1)
		rank[c] = [2]int{processes[process], contexts[context]}
	}
	slices.SortStableFunc(cases, func(a, b *testcase.Case) int { return cmp.Or(rank[a][0]-rank[b][0], rank[a][1]-rank[b][1]) })
}
