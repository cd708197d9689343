package executor

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/lspproxy/lspproxy/executor/internal/conn"
	"github.com/lspproxy/lspproxy/internal/frame"
	"github.com/lspproxy/lspproxy/internal/profile"
	"github.com/lspproxy/lspproxy/internal/reply"
	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/internal/transcript"
	"github.com/lspproxy/lspproxy/testcase"
)

// lasting lists the methods whose effect no transition can undo.
var lasting = []string{
	protocol.MethodInitialize, protocol.MethodWorkspaceDidChangeWorkspaceFolders,
	protocol.MethodTextDocumentDidOpen, protocol.MethodTextDocumentDidChange, protocol.MethodTextDocumentDidClose,
}

// marshalText encodes parameters that carry a document's text, which goes as it is.
func marshalText(params any) []byte {
	data, _ := json.Marshal(params) // They are strings, numbers and ranges.
	return data
}

// message sends a request or a notification.
func (p *play) message(step *testcase.Step, index int) error {
	p.invalid = false
	params, skip, err := p.fill(step.Params)
	if err != nil {
		return err
	}
	if skip == "" && step.Method == protocol.MethodWorkspaceDidChangeConfiguration {
		params = p.reconfigure(params)
		p.reconfigured = index >= 0
	}
	body := p.marshal(params)
	if skip == "" {
		skip = p.refusal(step.Method, body)
	}
	p.exiting = p.exiting || step.Method == protocol.MethodShutdown || step.Method == protocol.MethodExit
	// A notebook's cells take over the documents that they name.
	notebook := skip == "" && strings.HasPrefix(step.Method, "notebookDocument/") && p.capabilities["notebookDocumentSync"] != nil
	p.spent = p.spent || notebook || slices.Contains(lasting, step.Method)
	p.misled = p.misled || p.exiting || p.spent
	c := &call{Reply: Reply{Step: index, Skipped: true, Error: skip}, done: true}
	switch {
	case skip != "":
	case step.Op == testcase.OpNotify:
		p.notify(step.Method, body)
	default:
		c = p.request(step.Method, body, index)
		c.invalid = p.invalid
	}
	if step.Op == testcase.OpNotify {
		return nil
	}
	p.requests, p.labelled[step.ID] = append(p.requests, c), c
	if step.Async || p.garbled {
		return nil
	}
	if err := p.await(c.answered); err != nil {
		return err
	}
	return p.checkDelta()
}

// reconfigure adopts the settings that a notification announces, and returns it
// with the preset's added. One without settings makes the server ask for them.
func (s *server) reconfigure(params any) any {
	object, _ := params.(map[string]any)
	settings, ok := object["settings"].(map[string]any)
	if !ok {
		return params
	}
	s.configure(settings)
	return map[string]any{"settings": s.settings}
}

// refusal says why a message must not be sent, if it must not.
func (s *server) refusal(method string, params []byte) string {
	if method != protocol.MethodWorkspaceExecuteCommand || s.isBarrier(method, params) {
		return s.target.preset.Refusal(method, params)
	}
	object := profile.Object(params)
	command, _ := object["command"].(string)
	for name := range object {
		if name != "command" && strings.EqualFold(name, "command") {
			return "it names two commands" // Some servers' decoders ignore case.
		}
	}
	if slices.Contains(s.target.opts.AllowCommands, command) {
		return ""
	}
	return "the command is not on the allow-list: " + command
}

// raw sends bytes, unless they hold a command that is not allowed.
func (p *play) raw(data []byte) {
	frames := frame.NewReader(bytes.NewReader(data), len(data))
	for {
		f, err := frames.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if p.broken = p.broken || f.Body == nil; errors.Is(err, io.ErrUnexpectedEOF) {
			break
		}
		if m, err := frame.Scan(f.Body); err == nil && p.refusal(m.Method, m.Params) != "" {
			return
		}
	}
	p.garbled, p.misled = true, true
	p.notes.Note(transcript.Event{Raw: data})
	p.conn.SendRaw(data)
}

// hangUp ends a case after which the server owes no answer. It gets a moment
// for a last request, if it can still read one, and then the end of its input.
func (p *play) hangUp() error {
	if p.spent = true; p.target.opts.Harness {
		return nil
	}
	const moment = 20 // of the hang limit
	last := p.request(p.barrier, p.barrierParams(p.anyDocument()), -1)
	err := p.conn.Await(p.ctx, p.limit/moment, func() bool { return p.broken || last.done })
	if err != nil && !errors.Is(err, conn.ErrTimeout) {
		return err
	}
	p.conn.HangUp(p.limit / moment)
	return p.linger(p.limit / moment)
}

// fill replaces the holes in parameters, or says why the step must be skipped.
func (p *play) fill(params any) (filled any, skip string, err error) {
	filled = testcase.MapHoles(params, func(hole any) any {
		switch h := hole.(type) {
		case testcase.URI:
			return p.scratch.uri(string(h))
		case testcase.Place:
			p.invalid = p.invalid || h.Fault != ""
			return p.position(h)
		case testcase.Ref:
			var candidates []any
			if err == nil {
				candidates, err = p.candidates(h)
			}
			if value := reply.Choose(candidates, h); value != nil {
				return value
			}
			if h.Fallback == nil {
				skip = "the step that it depends on gave nothing"
			}
			p.invalid = true // It was meant for another text.
			return h.Fallback
		}
		return hole
	})
	return filled, skip, err
}

func (p *play) candidates(ref testcase.Ref) ([]any, error) {
	if c := p.labelled[ref.Step]; c != nil {
		if !p.garbled {
			if err := p.await(c.answered); err != nil {
				return nil, err
			}
		}
		// An item from an excused reply, or about an earlier text, is no valid parameter.
		p.invalid = p.invalid || c.excused || c.changes != p.changes && ref.Pick != "resultId"
		if _, ok := p.decoded[c]; !ok {
			p.decoded[c] = reply.Decode(c.Result)
		}
		return reply.Pick(p.decoded[c], ref.Pick), nil
	}
	name := p.changed[ref.Step]
	if err := p.settle(name); err != nil || p.documents[name] == nil {
		return nil, err
	}
	doc := p.documents[name]
	p.invalid = p.invalid || doc.pulled == nil && !doc.diagnosticsAreCurrent()
	return reply.Pick(reply.Decode(doc.problems()), ref.Pick), nil
}

func (s *server) mapper(path string) *text.Mapper {
	content, _ := s.state.Text(path)
	if m := s.mappers[path]; m == nil || m.Text() != content {
		s.mappers[path] = text.NewMapper(content, s.encoding)
	}
	return s.mappers[path]
}

func (p *play) position(place testcase.Place) text.Position {
	m := p.mapper(place.Path)
	position := m.OffsetPosition(place.Offset)
	switch place.Fault {
	case testcase.PastLine:
		position.Character += p.encoding.Len(m.Line(position.Line)) + 1
	case testcase.PastEnd:
		position.Line += m.Lines()
	case testcase.InsideChar:
		position.Character++
	}
	return position
}
