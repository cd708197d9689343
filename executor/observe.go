package executor

import (
	"maps"
	"slices"

	"go.lsp.dev/protocol"

	"github.com/lspproxy/lspproxy/internal/reply"
	"github.com/lspproxy/lspproxy/testcase"
)

// observer captures what the server said about the case's last texts. Reading
// it is left for later, because few results are kept.
func (p *play) observer(c *testcase.Case) func() []testcase.Observation {
	diagnostics := map[string][]byte{}
	for name, doc := range p.documents {
		diagnostics[name] = doc.problems()
	}
	requests, offered, lastChange := p.requests, p.offered, p.lastChange
	root, rootURI, encoding, live := p.scratch.root, p.scratch.uri("."), p.encoding, !p.target.opts.Harness
	return func() []testcase.Observation {
		o := reply.NewObserver(c.StateAt(len(c.Steps)), root, encoding)
		for _, name := range slices.Sorted(maps.Keys(diagnostics)) {
			o.Diagnostics(name, diagnostics[name])
		}
		for _, request := range requests {
			if request.Step > lastChange && request.Result != nil {
				name := subject(c.Steps[request.Step].Params)
				if o.Result(request.method, name, request.Result); !live {
					o.Items(request.method, name, rootURI, request.Result)
				}
			}
		}
		for _, params := range offered {
			o.Result(protocol.MethodWorkspaceApplyEdit, "", params)
		}
		return o.Observations()
	}
}

// subject returns the document that a request is about, if it names one.
func subject(params any) string {
	object, _ := params.(map[string]any)
	document, _ := object["textDocument"].(map[string]any)
	name, _ := document["uri"].(testcase.URI)
	return string(name)
}
