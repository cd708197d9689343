package executor

import (
	"errors"
	"maps"
	"path"
	"slices"

	"github.com/lspproxy/lspproxy/executor/internal/conn"
	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/testcase"
)

// Diagnostics can rightly never come, so they get a fraction of the hang limit.
const diagnosticsPatience = 4

func (s *server) barrierStep(name string) testcase.Step {
	return testcase.Step{
		Op: testcase.OpRequest, Method: s.barrier,
		Params: map[string]any{"textDocument": map[string]any{"uri": testcase.URI(name)}},
	}
}

func (s *server) barrierParams(name string) []byte {
	return s.marshal(map[string]any{"textDocument": map[string]any{"uri": s.scratch.uri(name)}})
}

// anyDocument returns an open document if there is one, else a missing one.
func (s *server) anyDocument() string {
	if len(s.documents) == 0 {
		return "none"
	}
	return slices.Min(slices.Collect(maps.Keys(s.documents)))
}

// settle waits until the server has dealt with a document's last change.
func (p *play) settle(name string) error {
	doc := p.documents[name]
	if doc == nil || !doc.unsettled || p.garbled || p.exiting {
		return nil
	}
	barrier := p.request(p.barrier, p.barrierParams(name), -1)
	if err := p.await(barrier.answered); err != nil {
		return err
	}
	doc.unsettled, doc.lost = false, barrier.Error != "" && p.barrier == p.target.preset.Barrier
	if !p.awaitsDiagnostics(name) {
		return nil
	}
	err := p.conn.Await(p.ctx, p.limit/diagnosticsPatience, func() bool { return doc.diagnosed >= doc.version })
	if errors.Is(err, conn.ErrTimeout) {
		return nil
	}
	return err
}

// awaitsDiagnostics is false for files that the server may ignore.
func (s *server) awaitsDiagnostics(name string) bool {
	lang := syntax.ByPath(path.Base(name))
	return s.target.preset.AwaitDiagnostics && lang != nil && slices.Contains(s.target.preset.Languages, lang.ID)
}
