// Package testserver is a language server for tests, with faults that real ones
// cannot show on demand. It runs inside the test binary.
//
// Words in a document trigger the faults. LOADCRASH panics as the text arrives.
// FIRE does so once an earlier text has held ARM, ONCE in only one process, and
// FLAKY in every other, unless the server has the argument --fixed. OVERDUE panics
// after some work in the background, in place of its diagnostics. In a text with
// DRIFT, incremental edits are dropped. The faults of requests are in a table.
//
// It counts positions by itself, so that it can check the executor's.
package testserver

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"slices"
	"strings"

	"go.lsp.dev/uri"

	"github.com/lspproxy/lspproxy/internal/frame"
)

const flag = "--be-the-test-server"

// Command returns the command that starts the server.
func Command() []string {
	self, _ := os.Executable()
	return []string{self, flag}
}

// ServeIfAsked serves and exits if this process was started by Command. Call it
// first in TestMain.
func ServeIfAsked() {
	if len(os.Args) > 1 && os.Args[1] == flag {
		Serve()
	}
}

// Serve serves on standard input and output, and exits.
func Serve() {
	s := &server{documents: map[string]string{}, encoding: "utf-16"}
	frames := frame.NewReader(os.Stdin, 1<<30)
	for {
		f, err := frames.Next()
		if err != nil {
			os.Exit(0)
		}
		if m, err := frame.Scan(f.Body); err == nil {
			s.handle(m)
		}
	}
}

type object = map[string]any

type server struct {
	documents map[string]string
	encoding  string
	armed     bool
	received  []string
	// asking is the request that waits for the client's settings.
	asking json.RawMessage
}

type params struct {
	Capabilities struct {
		General struct{ PositionEncodings []string }
	}
	TextDocument struct {
		URI, Text string
		Version   int
	}
	ContentChanges []struct {
		Range *struct{ Start, End position }
		Text  string
	}
	Position position
}

func send(message object) {
	message["jsonrpc"] = "2.0"
	body, _ := json.Marshal(message)
	os.Stdout.Write(frame.Append(nil, body))
}

func reply(id json.RawMessage, result any) { send(object{"id": id, "result": result}) }

func (s *server) handle(m frame.Message) {
	var p params
	_ = json.Unmarshal(m.Params, &p) // Generated parameters need not fit.
	if m.IsResponse() {
		reply(s.asking, json.RawMessage(m.Result))
		return
	}
	s.received = append(s.received, m.Method)
	switch m.Method {
	case "test/settings":
		s.asking = m.ID
		send(object{"id": "ask", "method": "workspace/configuration", "params": object{"items": []any{object{"section": "test.level"}}}})
	case "textDocument/didOpen":
		s.load(p, p.TextDocument.Text)
	case "textDocument/didChange":
		text := s.documents[p.TextDocument.URI]
		for _, change := range p.ContentChanges {
			start, end := 0, len(text)
			if change.Range != nil && strings.Contains(text, "DRIFT") {
				continue
			}
			if change.Range != nil {
				start, end = s.offset(text, change.Range.Start), s.offset(text, change.Range.End)
			}
			text = text[:min(start, end)] + change.Text + text[end:]
		}
		s.load(p, text)
	case "textDocument/didClose":
		delete(s.documents, p.TextDocument.URI)
	case "exit":
		os.Exit(0)
	default:
		if m.IsRequest() {
			s.serve(m, p)
		}
	}
}

func (s *server) serve(m frame.Message, p params) {
	for _, f := range faults() {
		if f.method == m.Method && strings.Contains(s.documents[p.TextDocument.URI], f.word) {
			f.strike(s, m.ID)
			return
		}
	}
	reply(m.ID, s.answer(m, p))
}

func (s *server) load(p params, text string) {
	s.documents[p.TextDocument.URI] = text
	if !slices.Contains(os.Args, "--fixed") && s.loadFails(text) {
		panic("cannot load")
	}
	if strings.Contains(text, "OVERDUE") {
		go panicLate()
		return
	}
	s.armed = s.armed || strings.Contains(text, "ARM")
	diagnostics := []any{}
	if first, _, _ := strings.Cut(text, "\n"); strings.HasPrefix(first, "bad") {
		diagnostics = append(diagnostics, object{"range": firstBytes(3), "message": first})
	}
	send(object{"method": "textDocument/publishDiagnostics", "params": object{
		"uri": p.TextDocument.URI, "version": p.TextDocument.Version, "diagnostics": diagnostics,
	}})
}

func firstBytes(n int) object { return object{"start": position{}, "end": position{Character: n}} }

func (s *server) answer(m frame.Message, p params) any {
	text := s.documents[p.TextDocument.URI]
	switch m.Method {
	case "initialize":
		s.encoding = append(p.Capabilities.General.PositionEncodings, s.encoding)[0]
		return object{"serverInfo": object{"name": "test", "version": "1.0"}, "capabilities": object{
			"positionEncoding": s.encoding, "textDocumentSync": 2, "hoverProvider": true, "documentSymbolProvider": true,
			"callHierarchyProvider": true, "documentFormattingProvider": true,
			"semanticTokensProvider": object{"full": object{"delta": true}, "legend": object{"tokenTypes": []string{"word"}, "tokenModifiers": []string{}}},
		}}
	case hover:
		return object{"contents": text, "offset": s.offset(text, p.Position)}
	case "textDocument/documentSymbol":
		return []any{symbol("first", "detail", fmt.Sprint(crc32.ChecksumIEEE([]byte(text))), p)}
	case "textDocument/formatting":
		return []any{object{"range": firstBytes(0), "newText": "// formatted\n"}}
	case "textDocument/prepareCallHierarchy":
		return []any{symbol("one", "data", os.Getpid(), p), symbol("two", "data", os.Getpid(), p)}
	case "callHierarchy/incomingCalls", "callHierarchy/outgoingCalls", "textDocument/semanticTokens/range":
		return nil
	case "textDocument/semanticTokens/full", "textDocument/semanticTokens/full/delta":
		return object{"resultId": "1", "data": []int{0, 0, 1, 0, 0}}
	case "test/received":
		received := s.received
		s.received = nil
		return received
	case "test/pid":
		return os.Getenv("HOME") // The fence gives every server the same process id.
	case "test/disk":
		data, err := os.ReadFile(uri.URI(p.TextDocument.URI).FsPath())
		if err != nil {
			return nil
		}
		return string(data)
	}
	return json.RawMessage(m.Params)
}

func symbol(name, member string, value any, p params) object {
	return object{"name": name, "kind": 12, "uri": p.TextDocument.URI, "range": firstBytes(2), "selectionRange": firstBytes(1), member: value}
}
