package executor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"slices"

	"go.lsp.dev/protocol"

	"github.com/lspproxy/lspproxy/executor/internal/conn"
	"github.com/lspproxy/lspproxy/internal/frame"
	"github.com/lspproxy/lspproxy/internal/preset"
	"github.com/lspproxy/lspproxy/internal/profile"
	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/internal/transcript"
	"github.com/lspproxy/lspproxy/internal/workspace"
	"github.com/lspproxy/lspproxy/testcase"
)

// Diagnostics can rightly never come, so an idle server gets a fraction of the hang limit.
const diagnosticsPatience = 4

// readiness is what a process has shown of its work in the background.
type readiness struct {
	// idle is what its last status said, and settled is set after its first barrier.
	idle, settled bool
}

// noteProgress takes the notifications that a preset names.
func (s *server) noteProgress(m frame.Message) {
	switch m.Method {
	case "":
	case s.target.preset.Status:
		s.idle = profile.Object(m.Params)[s.target.preset.Idle] == true
	case s.target.preset.Indexed:
		uri, _ := profile.Object(m.Params)["uri"].(string)
		if name, _ := workspace.Relative(s.scratch.root, uri); s.documents[name] != nil {
			s.documents[name].indexed = s.documents[name].version
		}
	}
}

// awaitWorkspace waits for a server that answers emptily until it has loaded the
// workspace. One that never says so is fuzzed as it is.
func (s *server) awaitWorkspace(ctx context.Context) error {
	if s.target.preset.Status == "" {
		return nil
	}
	s.notes.Note(transcript.Event{Expect: &transcript.Notice{Method: s.target.preset.Status, Flag: s.target.preset.Idle}})
	if err := s.conn.Await(ctx, startTimeout, func() bool { return s.idle }); err != nil && !errors.Is(err, conn.ErrTimeout) {
		return s.startError(err)
	}
	return nil
}

// pace follows a step on a document, for servers that do not make requests wait.
func (p *play) pace(name string) error {
	if pace := p.target.preset.Pace; pace == preset.EveryChange || pace == preset.FirstChange && !p.settled {
		return p.settle(name)
	}
	return nil
}

// isBarrier recognises a barrier in a journal, which may be a command.
func (s *server) isBarrier(method string, params []byte) bool {
	return method == s.barrier && slices.ContainsFunc(slices.Collect(maps.Keys(s.documents)), func(name string) bool {
		return bytes.Equal(params, s.barrierParams(name))
	})
}

func (s *server) barrierStep(name string) testcase.Step {
	return testcase.Step{Op: testcase.OpRequest, Method: s.barrier, Params: s.target.preset.AskAbout(testcase.URI(name))}
}

func (s *server) barrierParams(name string) []byte {
	return s.marshal(s.target.preset.AskAbout(s.scratch.uri(name)))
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
	if p.target.preset.Indexed != "" && p.serves(name) {
		if err := p.expect(p.target.preset.Indexed, name, func() bool { return doc.indexed >= doc.version }); err != nil {
			return err
		}
	}
	barrier := p.request(p.barrier, p.barrierParams(name), -1)
	if err := p.await(barrier.answered); err != nil {
		return err
	}
	p.settled = true
	doc.unsettled, doc.lost = false, barrier.Error != "" && p.barrier == p.target.preset.Barrier
	doc.pulled = p.reported(barrier.Result)
	if !p.target.preset.AwaitDiagnostics || !p.serves(name) {
		return nil
	}
	return p.expect(published, name, func() bool { return doc.diagnosed >= doc.version })
}

// expect waits for a notification that the server does not owe. One that is still
// at work gets the whole limit, or its crash would be laid to a later case.
func (p *play) expect(method, document string, done func() bool) error {
	p.notes.Note(transcript.Event{Expect: &transcript.Notice{Method: method, About: p.scratch.uri(document)}})
	for range diagnosticsPatience {
		err := p.conn.Await(p.ctx, p.limit/diagnosticsPatience, done)
		if !errors.Is(err, conn.ErrTimeout) {
			return err
		}
		if errors.Is(err, conn.ErrIdle) {
			break
		}
	}
	return nil
}

// reported returns the diagnostics in a barrier's result, or nil.
func (s *server) reported(result []byte) []byte {
	if read := s.target.preset.ReadBarrier; read != nil {
		return read(result)
	}
	var report struct {
		Items json.RawMessage `json:"items"`
	}
	if s.barrier != protocol.MethodTextDocumentDiagnostic || json.Unmarshal(result, &report) != nil {
		return nil
	}
	return report.Items
}

// problems returns the document's diagnostics. A server that is asked for them
// publishes at most the empty list that follows a close.
func (d *document) problems() []byte {
	if d.pulled != nil {
		return d.pulled
	}
	return d.diagnostics
}

// serves is false for files that the server may ignore.
func (s *server) serves(name string) bool {
	lang := syntax.ByPath(path.Base(name))
	return lang != nil && slices.Contains(s.target.preset.Languages, lang.ID)
}
