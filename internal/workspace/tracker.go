// Package workspace follows the messages of a session and knows the workspace
// that they describe: its root, the position encoding, and each document's text.
//
// Paths are relative, have forward slashes and never lead out of the root.
// Texts are valid UTF-8, and every edit that is handed out fits.
package workspace

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/lspproxy/lspproxy/internal/frame"
	"github.com/lspproxy/lspproxy/internal/text"
)

// A Document is a text that the editor has opened. The tracker updates it in
// place.
type Document struct {
	// Path is as [Relative] gives it.
	Path     string
	Inside   bool
	Language string
	Text     string
	Open     bool

	// readings is what the text would be if the editor counted in each of
	// encodings.
	readings [len(encodings)]string
}

// An Action is what a message did to a document.
type Action int

// The actions.
const (
	None Action = iota
	Opened
	Changed
	Saved
	Closed
)

// An Update is the effect of one message. The zero value is no effect.
type Update struct {
	Action   Action
	Document *Document
	// Edits lead, one after another, from the text before the message to
	// Document.Text. Changed has them, and so has a save that brings other text.
	Edits []text.Edit
}

// A Tracker is fed a session's messages in order. The zero value is ready.
type Tracker struct {
	root         string
	initializeID []byte
	counting     counting
	documents    map[string]*Document
}

// Root returns the workspace root. If the editor names none, it is the folder
// of the first file opened, and "" until then.
func (t *Tracker) Root() string { return t.root }

// Path returns [Relative] for the tracker's root.
func (t *Tracker) Path(uri string) (rel string, inside bool) { return Relative(t.root, uri) }

// Agreed returns the encoding that was negotiated, in which the server counts.
func (t *Tracker) Agreed() text.Encoding { return encodings[t.counting.agreed] }

// Encoding returns the encoding in which the editor counts, going by its
// changes so far. It is [Tracker.Agreed] unless those show otherwise.
func (t *Tracker) Encoding() text.Encoding { return encodings[t.counting.best()] }

// Document returns the document at uri, open or closed, or nil.
func (t *Tracker) Document(uri string) *Document {
	rel, _ := t.Path(uri)
	return t.documents[rel]
}

// Forget drops the document at uri.
func (t *Tracker) Forget(uri string) {
	rel, _ := t.Path(uri)
	delete(t.documents, rel)
}

// Documents returns every document that was ever opened, ordered by path.
func (t *Tracker) Documents() []*Document {
	return slices.SortedFunc(maps.Values(t.documents), func(a, b *Document) int { return cmp.Compare(a.Path, b.Path) })
}

// Server takes a message from the server.
func (t *Tracker) Server(m frame.Message) {
	if t.initializeID == nil || !m.IsResponse() || !bytes.Equal(m.ID, t.initializeID) {
		return
	}
	t.initializeID = nil
	var result struct {
		Capabilities   struct{ PositionEncoding, OffsetEncoding text.Encoding }
		OffsetEncoding text.Encoding
	}
	_ = json.Unmarshal(m.Result, &result) // A member of the wrong type leaves the others usable.
	agreed := cmp.Or(result.Capabilities.PositionEncoding, result.OffsetEncoding, result.Capabilities.OffsetEncoding)
	t.counting.agreed = max(0, slices.Index(encodings[:], agreed))
}

var actions = map[string]Action{
	"textDocument/didOpen":   Opened,
	"textDocument/didChange": Changed,
	"textDocument/didSave":   Saved,
	"textDocument/didClose":  Closed,
}

type syncParams struct {
	TextDocument   struct{ URI, LanguageID, Text string }
	ContentChanges []contentChange
	Text           *string
}

type contentChange struct {
	Range *text.Range
	Text  string
}

// Client takes a message from the editor. A malformed message has no effect,
// and neither has one about a document that is not open.
func (t *Tracker) Client(m frame.Message) Update {
	if m.Method == "initialize" {
		t.root, t.initializeID = cmp.Or(Root(m.Params), t.root), bytes.Clone(m.ID)
	}
	action := actions[m.Method]
	var p syncParams
	if action == None || json.Unmarshal(m.Params, &p) != nil || p.TextDocument.URI == "" {
		return Update{}
	}
	if action == Opened {
		return t.open(p)
	}
	doc := t.Document(p.TextDocument.URI)
	if doc == nil || !doc.Open {
		return Update{}
	}
	update := Update{Action: action, Document: doc}
	switch action {
	case Changed:
		for _, change := range p.ContentChanges {
			update.Edits = append(update.Edits, t.counting.apply(doc, change))
		}
	case Saved:
		if p.Text != nil {
			update.Edits = t.counting.confirm(doc, *p.Text)
		}
	default:
		doc.Open = false
	}
	return update
}

func (t *Tracker) open(p syncParams) Update {
	if t.root == "" {
		t.root = RootOf(p.TextDocument.URI)
	}
	rel, inside := t.Path(p.TextDocument.URI)
	if rel == "." {
		return Update{}
	}
	if t.documents == nil {
		t.documents = map[string]*Document{}
	}
	doc := t.documents[rel]
	if doc == nil {
		doc = &Document{Path: rel, Inside: inside}
		t.documents[rel] = doc
	}
	doc.Language, doc.Open = p.TextDocument.LanguageID, true
	doc.replace(p.TextDocument.Text)
	return Update{Action: Opened, Document: doc}
}

// replace sets the whole text, on which every encoding agrees.
func (d *Document) replace(s string) text.Edit {
	edit := text.Diff(d.Text, s)
	d.Text = s
	for i := range d.readings {
		d.readings[i] = s
	}
	return edit
}
