// Package testserver is a language server for tests, with faults that real ones
// cannot show on demand. It runs inside the test binary.
//
// Words in a document trigger the faults. LOADCRASH panics as the text arrives;
// FIRE does so once an earlier text has held ARM; FLAKY only where a breadcrumb
// in the cache folder is missing. A hover on a text with BOOM panics, with SPIN
// never ends, with HOG eats memory, and with QUIT exits in silence.
//
// It counts positions by itself, so that it can check the executor's.
package testserver

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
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
	if len(os.Args) < 2 || os.Args[1] != flag {
		return
	}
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

func (s *server) handle(m frame.Message) {
	var p params
	_ = json.Unmarshal(m.Params, &p) // Generated parameters need not fit.
	if m.IsResponse() {
		send(object{"id": s.asking, "result": json.RawMessage(m.Result)})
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
			send(object{"id": json.RawMessage(m.ID), "result": s.answer(m, p)})
		}
	}
}

func (s *server) load(p params, text string) {
	s.documents[p.TextDocument.URI] = text
	breadcrumb := filepath.Join(os.Getenv("XDG_CACHE_HOME"), "flaked")
	if strings.Contains(text, "LOADCRASH") || s.armed && strings.Contains(text, "FIRE") ||
		strings.Contains(text, "FLAKY") && os.Mkdir(breadcrumb, 0o700) == nil {
		panic("cannot load")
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
		return object{"serverInfo": object{"name": "test"}, "capabilities": object{
			"positionEncoding": s.encoding, "textDocumentSync": 2, "hoverProvider": true, "documentSymbolProvider": true,
			"callHierarchyProvider": true, "documentFormattingProvider": true,
		}}
	case "textDocument/hover":
		return s.hover(text, p.Position)
	case "textDocument/documentSymbol":
		return []any{object{"name": "first", "kind": 12, "range": firstBytes(2), "selectionRange": firstBytes(1)}}
	case "textDocument/formatting":
		return []any{object{"range": firstBytes(0), "newText": "// formatted\n"}}
	case "textDocument/prepareCallHierarchy":
		return []any{object{"name": "one", "data": os.Getpid()}, object{"name": "two", "data": os.Getpid()}}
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

func (s *server) hover(text string, at position) any {
	switch {
	case strings.Contains(text, "BOOM"):
		panic(fmt.Sprint("cannot hover at ", at.Line))
	case strings.Contains(text, "QUIT"):
		os.Exit(3)
	}
	for strings.Contains(text, "SPIN") {
		s.armed = !s.armed
	}
	for strings.Contains(text, "HOG") {
		s.received = append(s.received, strings.Repeat("x", 16<<20))
	}
	return object{"contents": text, "offset": s.offset(text, at)}
}
