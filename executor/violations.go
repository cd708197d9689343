package executor

import (
	"bytes"
	"errors"
	"strconv"

	"go.lsp.dev/protocol"

	"github.com/lspproxy/lspproxy/executor/internal/conn"
	"github.com/lspproxy/lspproxy/executor/internal/oracle"
	"github.com/lspproxy/lspproxy/internal/profile"
	"github.com/lspproxy/lspproxy/internal/schema"
	"github.com/lspproxy/lspproxy/internal/transcript"
)

// A delta is a reply that should turn previous into the document's tokens.
type delta struct {
	*call
	uri             string
	reply, previous oracle.Tokens
}

func (s *server) readLegend() {
	count := func(name string) int {
		list, _ := profile.Section(s.capabilities, "semanticTokensProvider.legend."+name).([]any)
		return len(list)
	}
	s.legend = oracle.Legend{Types: count("tokenTypes"), Modifiers: count("tokenModifiers")}
}

// checkReply holds a successful reply to the protocol.
func (s *server) checkReply(c *call, doc oracle.Document) {
	method := schema.Lookup(c.method)
	if method == nil || method.Result == nil || !s.watches(Protocol) {
		return
	}
	found := oracle.Check(method.Result, "the result", c.Result, doc)
	if found == nil && oracle.Feature(c.method) == "semanticTokens" {
		found = s.checkTokens(c, doc)
	}
	s.violation(c, found)
}

func (s *server) checkTokens(c *call, doc oracle.Document) *oracle.Fault {
	tokens := oracle.ReadTokens(c.Result)
	previous, known := s.tokens[doc.URI]
	switch {
	case tokens.IsDelta:
		delete(s.tokens, doc.URI)
		if known && doc.Lines != nil && profile.Object(c.params)["previousResultId"] == previous.ResultID {
			s.delta = &delta{c, doc.URI, tokens, previous}
		}
		return nil
	case c.method != protocol.MethodTextDocumentSemanticTokensRange:
		s.tokens[doc.URI] = tokens
	}
	return tokens.Check(s.legend, doc, s.encoding)
}

// checkDelta asks for the full result, if the last reply was a delta.
func (p *play) checkDelta() error {
	d := p.delta
	if p.delta = nil; d == nil || d.changes != p.changes {
		return nil
	}
	full := p.request(protocol.MethodTextDocumentSemanticTokensFull, marshalText(map[string]any{"textDocument": map[string]any{"uri": d.uri}}), -1)
	err := p.await(full.answered)
	if tokens, ok := p.tokens[d.uri]; ok && tokens.Data != nil {
		p.violation(d.call, d.reply.CheckDelta(d.previous, tokens))
	}
	return err
}

// checkDiagnostics knows the text only if the version says which it was, or if
// there has been no other.
func (s *server) checkDiagnostics(params []byte, uri string, current bool) {
	if !s.watches(Protocol) {
		return
	}
	doc := oracle.Document{URI: uri}
	if current || !s.edited {
		doc, _ = s.document(uri, s.changes)
	}
	const method = protocol.MethodTextDocumentPublishDiagnostics
	s.violation(&call{method: method, Reply: Reply{Step: -1}}, oracle.Check(schema.Lookup(method).Params, "the parameters", params, doc))
}

// answeredAgain takes a reply that no request is waiting for.
func (s *server) answeredAgain(id int64) {
	for _, calls := range s.answered {
		if c := calls[id]; c != nil && !c.excused {
			s.miscounted(c, "is answered twice", transcript.Evidence{ID: id, Twice: true})
		}
	}
}

func (s *server) miscounted(c *call, problem string, evidence transcript.Evidence) {
	signature := oracle.Feature(c.method) + ": a request " + problem
	if c.cancelled { // A server cancels all methods in one place.
		signature = "a cancelled request " + problem
	}
	s.addFault(fault{outcome: Protocol, evidence: evidence, Failure: Failure{
		Signature: signature, Title: signature, Step: c.Step,
		Detail: "The request " + c.method + " " + problem + ". The protocol asks for exactly one response.",
	}})
}

// garbage takes output that is no message.
func (s *server) garbage(problem string, data []byte) {
	if data = bytes.TrimSpace(data); len(data) > 0 {
		s.violation(&call{Reply: Reply{Step: -1}}, &oracle.Fault{
			Problem: problem, Evidence: data, Detail: "Editors cannot read this, which starts " + strconv.Quote(string(data[:min(len(data), 40)])) + ":",
		})
	}
}

// ignored tells a server that has dropped a request from one that hangs: it is
// idle, and still answers others.
func (p *play) ignored(cause error) bool {
	var oldest *call
	for _, c := range p.calls {
		if oldest == nil || c.id < oldest.id {
			oldest = c
		}
	}
	if oldest == nil || !errors.Is(cause, conn.ErrIdle) {
		return false
	}
	const patience = 4 // of the hang limit
	probe := p.request(p.barrier, p.barrierParams(p.anyDocument()), -1)
	if err := p.conn.Await(p.ctx, p.limit/patience, probe.answered); err != nil {
		return errors.Is(err, conn.ErrGarbled) // The probe's reply has filled a body that was too short.
	}
	// The protocol lets a server keep a request for the workspace's diagnostics open.
	if _, excused := p.excuse(oldest); oldest.done || excused || oldest.method == protocol.MethodWorkspaceDiagnostic {
		return true
	}
	// A thread that has died with the request is the better finding, and no other
	// request's excuse covers it.
	before := len(p.faults)
	p.excused = false
	if p.collectPanics(true); len(p.faults) == before {
		p.miscounted(oldest, "is never answered", transcript.Evidence{ID: oldest.id})
	} else if f := &p.faults[before]; f.Step < 0 {
		f.Step, f.Detail = oldest.Step, keepsRunning+"never answers "+oldest.method+", and "+f.says
	}
	return true
}
