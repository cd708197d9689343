package executor

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"github.com/lspproxy/lspproxy/executor/internal/oracle"
	"github.com/lspproxy/lspproxy/executor/internal/replies"
	"github.com/lspproxy/lspproxy/internal/frame"
	"github.com/lspproxy/lspproxy/internal/profile"
	"github.com/lspproxy/lspproxy/internal/transcript"
	"github.com/lspproxy/lspproxy/internal/workspace"
)

// A server that asks for more edits than this in one case is flooding.
const maxOffered = 64

// A call is a request that was sent.
type call struct {
	Reply
	id     int64
	method string
	params []byte
	sent   time.Time
	done   bool

	// changes counts those that were made to texts before it was sent.
	changes int
	// invalid is known as it is sent, and excused once it is answered.
	invalid, excused bool
	cancelled        bool
	errorText        string
}

func (c *call) answered() bool { return c.done }

// marshal encodes parameters, with the workspace's real root in them.
func (s *server) marshal(params any) []byte {
	if params == nil {
		return nil
	}
	data, _ := json.Marshal(params) // They are decoded JSON and our own structs.
	if bytes.Contains(data, []byte("{{lspproxy:")) {
		return []byte(s.scratch.expand.Replace(string(data)))
	}
	return data
}

func (s *server) notify(method string, params []byte) {
	s.send(jsonrpc2.AppendNotification(nil, method, params))
}

func (s *server) send(body []byte) {
	s.notes.Note(transcript.Event{Send: body})
	s.conn.Send(body)
}

func (s *server) request(method string, params []byte, step int) *call {
	s.lastID++
	c := &call{Reply: Reply{Step: step}, id: s.lastID, method: method, params: params, sent: time.Now(), changes: s.changes}
	s.calls[c.id] = c
	s.send(jsonrpc2.AppendCall(nil, jsonrpc2.NewNumberID(c.id), method, params))
	return c
}

func (s *server) receive(m frame.Message) {
	method := m.Method
	switch {
	case m.IsResponse():
		method = s.complete(m)
	case m.IsRequest():
		s.answer(m)
	case m.Method == protocol.MethodTextDocumentPublishDiagnostics:
		s.diagnose(m.Params)
	case m.Method == protocol.MethodWindowLogMessage || m.Method == protocol.MethodWindowShowMessage:
		s.checkLog(m.Params)
	default:
		s.noteProgress(m)
	}
	if probe, ok := s.probe.(*replies.Probe); ok {
		probe.Observe(method, m)
	}
}

// complete ends the call that m answers, and returns its method.
func (s *server) complete(m frame.Message) string {
	id, _ := strconv.ParseInt(string(bytes.Trim(m.ID, `"`)), 10, 64)
	c := s.calls[id]
	if c == nil {
		s.answeredAgain(id)
		return ""
	}
	delete(s.calls, id)
	c.done, c.Result, c.Elapsed = true, m.Result, time.Since(c.sent)
	s.answered[0][id] = c
	s.notes.Note(transcript.Event{Await: id})
	doc, excused := s.excuse(c)
	if m.Error != nil {
		c.Error, c.errorText = cmp.Or(m.Error.Message, "error "+strconv.Itoa(int(m.Error.Code))), oracle.ErrorText(m.Error)
	}
	switch c.excused = excused; {
	case excused:
	case m.Error != nil:
		s.checkError(c)
	default:
		s.checkReply(c, doc)
	}
	return c.method
}

// answer agrees to whatever the server asks, and does none of it: an offered
// edit is kept for a later case to make.
func (s *server) answer(m frame.Message) {
	var result any
	switch m.Method {
	case protocol.MethodWorkspaceConfiguration:
		var params protocol.ConfigurationParams
		_ = protocol.Unmarshal(m.Params, &params) // A malformed request gets no sections.
		sections := make([]any, len(params.Items))
		for i, item := range params.Items {
			sections[i] = profile.Section(s.settings, *cmp.Or(item.Section, new(string)))
		}
		result = sections
	case protocol.MethodWorkspaceWorkspaceFolders:
		result = []any{map[string]any{"uri": s.scratch.uri("."), "name": "workspace"}}
	case protocol.MethodWorkspaceApplyEdit:
		if len(s.offered) < maxOffered {
			s.offered = append(s.offered, m.Params)
		}
		result = map[string]any{"applied": true}
	case protocol.MethodWindowShowDocument:
		result = map[string]any{"success": true}
	case protocol.MethodClientRegisterCapability:
		s.register(m.Params)
	}
	body := s.marshal(result)
	if body == nil {
		body = []byte("null")
	}
	id := jsonrpc2.NewStringID(string(bytes.Trim(m.ID, `"`)))
	if n, err := strconv.ParseInt(string(m.ID), 10, 64); err == nil {
		id = jsonrpc2.NewNumberID(n)
	}
	s.conn.Answer(jsonrpc2.AppendResponse(nil, id, body, nil))
}

func (s *server) register(data []byte) {
	var params protocol.RegistrationParams
	if s.info == nil || protocol.Unmarshal(data, &params) != nil {
		return
	}
	for _, r := range params.Registrations {
		if !slices.Contains(s.info.Registered, r.Method) && len(s.info.Registered) < maxOffered {
			info := *s.info
			info.Registered = append(slices.Clip(info.Registered), r.Method)
			s.info = &info
		}
	}
}

func (s *server) diagnose(data []byte) {
	var params struct {
		URI         string          `json:"uri"`
		Version     *int            `json:"version"`
		Diagnostics json.RawMessage `json:"diagnostics"`
	}
	if json.Unmarshal(data, &params) != nil {
		return
	}
	path, _ := workspace.Relative(s.scratch.root, params.URI)
	doc := s.documents[path]
	if doc != nil {
		doc.diagnostics, doc.diagnosed = params.Diagnostics, *cmp.Or(params.Version, &doc.version)
		doc.versioned = params.Version != nil
	}
	s.checkDiagnostics(data, params.URI, doc != nil && params.Version != nil && *params.Version == doc.version)
}

// barriers are requests that need a parsed file and nothing but its URI, each
// with the capability that advertises it.
var barriers = [][2]string{
	{protocol.MethodTextDocumentDiagnostic, "diagnosticProvider"},
	{protocol.MethodTextDocumentDocumentSymbol, "documentSymbolProvider"},
	{protocol.MethodTextDocumentFoldingRange, "foldingRangeProvider"},
	{protocol.MethodTextDocumentSemanticTokensFull, "semanticTokensProvider"},
}

// declare reads the result of initialize.
func (s *server) declare(data []byte) {
	var result struct {
		Capabilities json.RawMessage     `json:"capabilities"`
		ServerInfo   protocol.ServerInfo `json:"serverInfo"`
	}
	_ = protocol.Unmarshal(data, &result) // A server may declare nothing.
	version, _ := result.ServerInfo.Version.Get()
	s.info = &ServerInfo{Name: result.ServerInfo.Name, Version: version, Capabilities: result.Capabilities}

	capabilities := profile.Object(result.Capabilities)
	s.capabilities = capabilities
	s.readLegend()
	incremental := json.Number(strconv.Itoa(int(protocol.TextDocumentSyncKindIncremental)))
	s.incremental = capabilities["textDocumentSync"] == any(incremental) ||
		profile.Section(capabilities, "textDocumentSync.change") == any(incremental)
	s.saveText = profile.Section(capabilities, "textDocumentSync.save.includeText") == true
	s.barrier = s.target.preset.Barrier
	for _, b := range barriers {
		if advertised := capabilities[b[1]]; advertised != nil && advertised != false {
			s.barrier = cmp.Or(s.barrier, b[0])
		}
	}
	// Even a refusal shows that the server has read everything before it.
	s.barrier = cmp.Or(s.barrier, protocol.MethodTextDocumentDocumentSymbol)
}
