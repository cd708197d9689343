package logimport

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/lspproxy/lspproxy/internal/workspace"
	"github.com/lspproxy/lspproxy/recorder"
)

// An audit reads a run's events and finds what they hold and lack.
type audit struct {
	events, messages, fromClient int
	editor                       string
	// signature is the server that the messages give away, if it has no name.
	signature string
	stderr    stderrFacts
	imports   map[string]bool

	initialized, exited, asks bool
	// root is the one that a reader of the session finds, after event number rootAt.
	root   string
	rootAt int

	// uses are the documents, in the order of their first mention.
	uses      []*use
	byURI     map[string]*use
	languages []string

	waiting          map[callKey]call
	counts           bool // as in format
	lastID           *int
	skipped, orphans int
	losses           []string
	lost             int
}

// A use is what the editor does with one document.
type use struct {
	uri    string
	opened bool
	// blind counts the messages before its text is known. The first is event
	// number firstAt. If the one at wholeAt brings all the text, that is not zero.
	blind, firstAt, wholeAt int
}

func newAudit(f *format) *audit {
	return &audit{counts: f.counts, imports: map[string]bool{}, byURI: map[string]*use{}, waiting: map[callKey]call{}}
}

func (a *audit) add(e recorder.Event) {
	a.events++
	switch e.Kind {
	case recorder.Stderr:
		a.stderr.add(e.Text)
	case recorder.Gap:
		if a.lost++; a.lost <= 3 {
			a.losses = append(a.losses, e.Text)
		}
	default:
		m, _ := scanMessage(e.Kind, e.Message) // It has been scanned before.
		a.message(&m)
	}
}

func (a *audit) message(m *message) {
	a.messages++
	if _, asked := a.waiting[m.call()]; m.IsResponse() && !asked && !m.fromClient() && m.ID != nil {
		a.orphans++
	} else if m.IsResponse() {
		delete(a.waiting, m.call())
	}
	if !m.fromClient() {
		if m.Method == "window/logMessage" && bytes.Contains(m.Params, []byte(`"Pyright language server`)) {
			a.signature = "pyright-langserver"
		}
		return
	}
	a.fromClient++
	if m.IsRequest() {
		put(a.waiting, m.call(), call{method: clip(m.Method), tick: a.events})
		if n, ok := m.number(); ok {
			// Other editors, such as Eglot, spend a few numbers on requests that they drop.
			if a.lastID != nil && n-*a.lastID > when(!a.counts, 4) {
				a.skipped += n - *a.lastID - 1
			}
			a.lastID = &n
		}
	}
	switch {
	case m.Method == initialize:
		var p struct{ ClientInfo struct{ Name string } }
		_ = json.Unmarshal(m.Params, &p) // The name is optional.
		a.initialized, a.editor, a.root, a.rootAt = true, p.ClientInfo.Name, workspace.Root(m.Params), a.events
	case m.Method == "exit" || m.Method == "shutdown":
		a.exited = true
	case m.TextDocument.URI != "" && len(m.URI) <= 8*headSize:
		a.document(m)
	case m.IsRequest():
		a.asks = true
	}
}

func (a *audit) document(m *message) {
	u := a.byURI[m.URI]
	if u == nil && len(a.uses) == maxTracked {
		return
	} else if u == nil {
		u = &use{uri: m.URI, firstAt: a.events}
		a.uses, a.byURI[m.URI] = append(a.uses, u), u
	}
	text, whole := m.wholeText()
	if whole && strings.HasSuffix(m.URI, ".go") {
		a.noteImports(text)
	}
	switch {
	case m.Method == didOpen:
		u.opened = true
		if language := clip(m.TextDocument.LanguageID); len(a.languages) < maxRuns && !slices.Contains(a.languages, language) {
			a.languages = append(a.languages, language)
		}
		if a.root == "" {
			a.root, a.rootAt = workspace.RootOf(m.URI), a.events
		}
	case u.opened || u.wholeAt != 0 || m.Method == didClose:
	case whole:
		u.wholeAt = a.events
	default:
		u.blind++
	}
}

// wholeText returns the document's text, if the message has all of it.
func (m *message) wholeText() (string, bool) {
	switch {
	case m.Method == didOpen:
		return m.TextDocument.Text, true
	case m.Method == didSave && m.Text != nil:
		return *m.Text, true
	case m.Method == didChange && len(m.ContentChanges) > 0 && m.ContentChanges[0].Range == nil:
		return m.ContentChanges[0].Text, true
	}
	return "", false
}

// damage describes the messages that the log has lost.
func (a *audit) damage() []string {
	notes := slices.Clone(a.losses)
	if more := a.lost - len(a.losses); more > 0 {
		notes = append(notes, count(more, "more message")+" cannot be read")
	}
	return notes
}

// hole describes a part that is gone without a trace, going by the requests' numbers.
func (a *audit) hole() []string {
	if a.skipped == 0 && (a.orphans == 0 || !a.initialized) {
		return nil
	}
	return []string{fmt.Sprintf("the log skips %s: if it skips edits too, the text after them is not what the editor had",
		count(max(a.skipped, a.orphans), "request"))}
}

// ending describes the directions and the responses that are absent.
func (a *audit) ending() []string {
	switch {
	case a.fromClient == 0:
		return []string{"it has only the server's messages, so there is nothing to replay: import the editor's with it"}
	case a.fromClient == a.messages && a.messages > 3:
		return []string{"it has only the editor's messages, which is enough to replay"}
	case len(a.waiting) > 0:
		calls := slices.SortedFunc(maps.Values(a.waiting), func(x, y call) int { return cmp.Compare(x.tick, y.tick) })
		var methods []string
		for _, c := range calls {
			methods = append(methods, c.method)
		}
		return []string{fmt.Sprintf("%s unanswered: %s", count(len(calls), "request"), list(methods))}
	case !a.exited:
		return []string{"it ends before shutdown"}
	}
	return nil
}

// list joins the first few names.
func list(names []string) string {
	const most = 4
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// printable makes text from a log safe for a terminal.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, fmt.Sprintf("%.400s", s))
}
