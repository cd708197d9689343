package redact

import (
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/lspproxy/lspproxy/internal/frame"
	"github.com/lspproxy/lspproxy/internal/jsonwalk"
	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/internal/workspace"
	"github.com/lspproxy/lspproxy/recorder"
)

type object = map[string]any

// A syncStyle is how an editor reports a change.
type syncStyle int

const (
	byRange syncStyle = iota
	byLine
	byText
)

// An editor writes the session of one document.
type editor struct {
	events    []recorder.Event
	uri, text string
	encoding  text.Encoding
	style     syncStyle
	// echo makes the server repeat each change in its log, and the word at the cursor
	// in a diagnostic. It also makes each key ask for completions.
	echo bool
}

func newEditor(name, content string, encoding text.Encoding) *editor {
	e := &editor{uri: "file:///w/" + name, text: content, encoding: encoding}
	e.add(recorder.Client, object{"id": 1, "method": "initialize", "params": object{"rootUri": "file:///w"}})
	e.add(recorder.Server, object{"id": 1, "result": object{"capabilities": object{"positionEncoding": encoding}}})
	e.notify("textDocument/didOpen", object{"textDocument": object{"uri": e.uri, "text": content}})
	return e
}

func (e *editor) add(from recorder.Kind, message object) {
	e.events = append(e.events, recorder.Event{Kind: from, Message: jsonwalk.Marshal(message)})
}

func (e *editor) notify(method string, params any) {
	e.add(recorder.Client, object{"method": method, "params": params})
}

func (e *editor) replace(start, end int, s string) {
	edit := text.Edit{Start: start, End: end, Text: s}
	after := edit.Apply(e.text)
	if e.style == byLine {
		from, to := lineStart(e.text, start), lineEnd(e.text, end)
		edit = text.Edit{Start: from, End: to, Text: e.text[from:start] + s + e.text[end:to]}
	}
	change := object{"range": text.NewMapper(e.text, e.encoding).OffsetsRange(edit.Start, edit.End), "text": edit.Text}
	if e.text = after; e.style == byText {
		change = object{"text": after}
	}
	e.notify("textDocument/didChange", object{"textDocument": object{"uri": e.uri}, "contentChanges": []object{change}})
	if e.echo {
		cursor := start + len(s)
		word := after[before(after, cursor, "_"):cursor]
		e.events = append(e.events, recorder.Event{Kind: recorder.Stderr, Text: "<<< " + string(e.events[len(e.events)-1].Message) + "\n"})
		if utf8.RuneCountInString(s) == 1 {
			e.notify("textDocument/completion", object{"context": object{"triggerCharacter": s}})
		}
		e.add(recorder.Server, object{"method": "textDocument/publishDiagnostics", "params": object{
			"uri": e.uri, "diagnostics": []object{{"message": "undeclared '" + word + "'"}},
		}})
	}
}

// typeAt types key by key after the first occurrence of a text. \b is backspace.
func (e *editor) typeAt(after, keys string) {
	cursor := strings.Index(e.text, after) + len(after)
	for _, key := range keys {
		if key == '\b' {
			start := text.Floor(e.text, cursor-1)
			e.replace(start, cursor, "")
			cursor = start
		} else {
			e.replace(cursor, cursor, string(key))
			cursor += len(string(key))
		}
	}
}

func (e *editor) quit() { e.events = append(e.events, recorder.Event{Kind: recorder.Exit}) }

func (e *editor) redacted() []recorder.Event {
	_, events, _ := Session(recorder.Header{}, e.events, Options{})
	return events
}

// states returns every text that a document has had.
func states(events []recorder.Event) (all []string) {
	var tracker workspace.Tracker
	for _, e := range events {
		if m, err := frame.Scan(e.Message); err == nil && e.Kind == recorder.Server {
			tracker.Server(m)
		} else if u := tracker.Client(m); u.Document != nil {
			all = append(all, u.Document.Text)
		}
	}
	return all
}

func lastState(events []recorder.Event) string {
	all := states(events)
	return all[len(all)-1]
}

// everything returns the events as they are written, and then their states.
func everything(events []recorder.Event) string {
	lines, _ := json.Marshal(events)
	return string(lines) + strings.Join(states(events), "\n")
}

// fake makes a token at run time, so that no scanner finds one in this file.
func fake(prefix string, size int) string {
	const alphabet = "Q7vK2mZ9pXw4RtB8nLc3JhY6dGf5"
	b := []byte(prefix)
	for i := range size {
		b = append(b, alphabet[(i*(len(prefix)%3*2+9)+i/len(alphabet)+len(prefix))%len(alphabet)])
	}
	return string(b)
}
