package testserver

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"github.com/lspproxy/lspproxy/internal/frame"
)

// A fault replaces the reply to a method, for a text that holds a word.
type fault struct {
	word, method string
	strike       func(s *server, id json.RawMessage)
}

// LateBy is how long the server works on a text with OVERDUE.
const LateBy = 1200 * time.Millisecond

const hover = "textDocument/hover"

func faults() []fault {
	gives := func(result any) func(*server, json.RawMessage) {
		return func(_ *server, id json.RawMessage) { reply(id, result) }
	}
	third := object{"start": position{Line: 2}, "end": position{Line: 2}}
	edit := object{"range": firstBytes(2), "newText": ""}
	return []fault{
		{"BOOM", hover, func(s *server, _ json.RawMessage) { s.hoverPanics() }},
		{"QUIT", hover, func(*server, json.RawMessage) { os.Exit(3) }},
		{"SPIN", hover, (*server).spin},
		{"HOG", hover, (*server).hog},
		{"RECOVER", hover, (*server).recovers},
		{"WHIM", hover, func(s *server, id json.RawMessage) { // It never says the same twice.
			send(object{"id": id, "error": object{"code": -32000 - len(s.received), "message": strings.Repeat("no ", len(s.received))}})
		}},
		{"SHAPE", hover, gives(object{"contents": 5})},
		{"FAR", hover, gives(object{"contents": "", "range": object{"start": position{Line: 9000}, "end": position{Line: 9001}}})},
		{"TWICE", hover, func(_ *server, id json.RawMessage) { reply(id, nil); reply(id, nil) }},
		{"MUTE", hover, func(*server, json.RawMessage) {}},
		{"LOST", hover, func(*server, json.RawMessage) {
			fmt.Fprintln(os.Stderr, "an earlier warning\n\nthread 'worker' panicked at src/hover.rs:7:1:\nno node")
		}},
		{"LOGGED", hover, func(_ *server, id json.RawMessage) {
			fmt.Fprintln(os.Stderr, "an earlier warning\n\nthread 'worker' panicked at src/hover.rs:9:1:\nno type")
			send(object{"id": id, "error": object{"code": -32603, "message": "request handler panicked: no type"}})
		}},
		{"THIRD", "textDocument/documentSymbol", gives([]any{object{"name": "on the third line", "kind": 12, "range": third, "selectionRange": third}})},
		{"OVERLAP", "textDocument/formatting", gives([]any{edit, edit})},
		{"TOKEN", "textDocument/semanticTokens/full", gives(object{"data": []int{9000, 0, 1, 0, 0}})},
		{"DELTA", "textDocument/semanticTokens/full/delta", gives(object{"edits": []any{object{"start": 0, "deleteCount": 5}}})},
		{"NOISE", hover, func(_ *server, id json.RawMessage) { fmt.Println("debug: hovering"); reply(id, nil) }},
		{"SHORT", hover, func(_ *server, id json.RawMessage) { lie(id, -9) }},
		{"LONG", hover, func(_ *server, id json.RawMessage) { lie(id, 9) }},
		{"HUGE", hover, func(_ *server, id json.RawMessage) { lie(id, 1<<40) }},
		{"DEAF", hover, func(_ *server, id json.RawMessage) { reply(id, nil); time.Sleep(time.Hour) }},
		{"FLOOD", hover, func(*server, json.RawMessage) {
			flood(os.Stdout, frame.Append(nil, []byte(`{"jsonrpc":"2.0","id":"again","method":"workspace/workspaceFolders"}`)))
		}},
		{"BABBLE", hover, func(*server, json.RawMessage) { flood(os.Stdout, []byte("no header here\n")) }},
		{"CHATTER", hover, func(*server, json.RawMessage) { flood(os.Stderr, []byte("still working\n")) }},
	}
}

func (s *server) hoverPanics() { panic(fmt.Sprint("cannot hover after ", len(s.received))) }

// Go cannot print the stack of a goroutine that is inside the race detector.
//
//go:norace
func (s *server) spin(json.RawMessage) {
	for s.documents != nil {
		s.armed = !s.armed
	}
}

func panicLate() {
	for started := time.Now(); time.Since(started) < LateBy; {
		runtime.Gosched()
	}
	panic("cannot analyse")
}

// hog stops growing at 1 GiB, in case nothing else stops it.
func (s *server) hog(json.RawMessage) {
	for blocks := 0; s.documents != nil; blocks++ {
		if blocks < 64 {
			s.received = append(s.received, strings.Repeat("x", 16<<20))
		}
	}
}

func (s *server) recovers(id json.RawMessage) {
	defer func() {
		send(object{"id": id, "error": object{"code": -32603, "message": fmt.Sprintf("panic: %v\n\n%s", recover(), debug.Stack())}})
	}()
	s.received[len(s.received)] = ""
}

func lie(id json.RawMessage, by int64) {
	body := fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":null}`, id)
	fmt.Printf("Content-Length: %d\r\n\r\n%s", int64(len(body))+by, body)
}

func flood(f *os.File, piece []byte) {
	for data := []byte(strings.Repeat(string(piece), 100)); ; {
		if _, err := f.Write(data); err != nil {
			os.Exit(0)
		}
	}
}

// loadFails reports whether a text brings the server down as it arrives.
func (s *server) loadFails(text string) bool {
	breadcrumb := filepath.Join(os.Getenv("XDG_CACHE_HOME"), "flaked")
	// A breadcrumb that is there is taken away, so that every other process fails.
	return strings.Contains(text, "LOADCRASH") || s.armed && strings.Contains(text, "FIRE") ||
		strings.Contains(text, "ONCE") && os.Mkdir(breadcrumb, 0o700) == nil ||
		strings.Contains(text, "FLAKY") && os.Remove(breadcrumb) != nil && os.Mkdir(breadcrumb, 0o700) == nil
}
