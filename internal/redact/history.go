package redact

import (
	"encoding/json"
	"strings"

	"github.com/lspproxy/lspproxy/internal/frame"
	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/internal/workspace"
	"github.com/lspproxy/lspproxy/recorder"
)

// A document is a buffer of the editor, or a file on disk.
type document struct {
	path string
	mode mode
	text string
	// blind is set while edits may have been missed, so that text is a guess.
	blind bool
	last  *revision
}

// A revision is a text that an event carries, and what it does to a document.
type revision struct {
	doc   *document
	event int
	// hunks apply one after another. Bytes outside them keep their identity.
	hunks []text.Edit
	// The event carries the bytes [start, end) of the new text.
	start, end int
	// typed is set for a didChange, and blind if its context is not known.
	typed, blind bool
	// cutShort is set if what was typed next is not in the session.
	cutShort   bool
	prev, next *revision
}

// A history is all that happened to the documents of a session.
type history struct {
	tracker   workspace.Tracker
	documents map[string]*document
	revisions []*revision
	// carried holds for each event the revisions of its texts, in order. A text that
	// fits no document has nil.
	carried map[int][]*revision
	ended   bool
}

func newHistory(events []recorder.Event) *history {
	h := &history{documents: map[string]*document{}, carried: map[int][]*revision{}}
	for i, e := range events {
		switch e.Kind {
		case recorder.Client, recorder.Server:
			if m, err := frame.Scan(e.Message); err == nil && e.Kind == recorder.Server {
				h.tracker.Server(m)
			} else if err == nil {
				h.client(i, m)
			}
		case recorder.File, recorder.Change:
			h.whole(i, h.document("disk", e.Path, ""), e.Text, false)
		case recorder.Pause: // Whatever changes during one is sent whole after it.
			for _, doc := range h.documents {
				doc.cutShort()
			}
		case recorder.Exit:
			h.ended = true
		default:
			if losesEdits(e) {
				h.loseTrack()
			}
		}
	}
	if !h.ended {
		h.loseTrack()
	}
	return h
}

// losesEdits reports whether the editor may have made edits that are not recorded.
func losesEdits(e recorder.Event) bool {
	return e.From == recorder.Client && (e.Kind == recorder.Gap || strings.Contains(e.Text, "{"))
}

func (h *history) loseTrack() {
	for _, doc := range h.documents {
		doc.blind = true
		doc.cutShort()
	}
}

// cutShort notes that the typing which came last may go on unseen.
func (d *document) cutShort() {
	r := d.last
	for r != nil && len(r.hunks) == 0 {
		r = r.prev
	}
	if r != nil && r.typed {
		r.cutShort = true
	}
}

func (h *history) document(where, path, languageID string) *document {
	doc := h.documents[where+":"+path]
	if doc == nil {
		doc = &document{path: path, mode: prose}
		h.documents[where+":"+path] = doc
	}
	if syntax.ByPath(path) != nil || syntax.ByID(languageID) != nil {
		doc.mode = code
	}
	return doc
}

func (h *history) client(event int, m frame.Message) {
	h.ended = h.ended || m.Method == "shutdown"
	update := h.tracker.Client(m)
	if update.Action == workspace.None {
		if m.Method == "textDocument/didChange" {
			h.unfit(m)
		}
		return
	}
	doc := h.document("editor", update.Document.Path, update.Document.Language)
	var p struct {
		Text           *string
		ContentChanges []struct {
			Range *text.Range
			Text  string
		}
	}
	switch {
	case update.Action == workspace.Opened:
		h.whole(event, doc, update.Document.Text, false)
	case json.Unmarshal(m.Params, &p) != nil: // The tracker has read the same.
	case update.Action == workspace.Saved && p.Text != nil:
		h.whole(event, doc, *p.Text, false)
	case update.Action == workspace.Changed:
		for i, change := range p.ContentChanges {
			if change.Range == nil {
				h.whole(event, doc, change.Text, true)
				continue
			}
			edit := update.Edits[i]
			r := h.add(event, doc, edit, true)
			r.start, r.end, r.blind = edit.Start, edit.Start+len(edit.Text), doc.blind
			if edit.Text == change.Text {
				h.carried[event] = append(h.carried[event], r)
			} else { // The tracker has changed its mind about the encoding.
				h.carried[event] = append(h.carried[event], nil)
			}
		}
	}
}

// unfit takes an edit that cannot be applied, which leaves its document in doubt.
func (h *history) unfit(m frame.Message) {
	var p struct{ TextDocument struct{ URI string } }
	_ = json.Unmarshal(m.Params, &p) // Without a URI, it changes no document.
	path, _ := h.tracker.Path(p.TextDocument.URI)
	if doc := h.documents["editor:"+path]; doc != nil {
		doc.blind = true
		doc.cutShort()
	}
}

func (h *history) whole(event int, doc *document, s string, typed bool) {
	r := h.add(event, doc, text.Diff(doc.text, s), typed)
	r.end, doc.blind = len(s), false
	h.carried[event] = append(h.carried[event], r)
}

func (h *history) add(event int, doc *document, e text.Edit, typed bool) *revision {
	r := &revision{doc: doc, event: event, hunks: refine(doc.text[e.Start:e.End], e.Text, e.Start), typed: typed, prev: doc.last}
	if doc.last != nil {
		doc.last.next = r
	}
	doc.text, doc.last, h.revisions = e.Apply(doc.text), r, append(h.revisions, r)
	return r
}

// refine turns the replacement of old at an offset into the edits that really change
// something. Editors send whole lines and whole texts, and a half-typed secret in an
// unchanged line must stay the same bytes.
func refine(old, s string, offset int) (hunks []text.Edit) {
	change := func(from, to string) {
		if e := text.Diff(from, to); e.Start < e.End || e.Text != "" {
			hunks = append(hunks, text.Edit{Start: offset + e.Start, End: offset + e.End, Text: strings.Clone(e.Text)})
		}
		offset += len(to)
	}
	// A line that both have once, and in the same order, is taken to be unchanged.
	once := func(s string) map[string]int {
		starts, start := map[string]int{}, 0
		for line := range strings.Lines(s) {
			if _, again := starts[line]; again {
				starts[line] = -1
			} else {
				starts[line] = start
			}
			start += len(line)
		}
		return starts
	}
	oldDone, done := 0, 0
	if strings.Contains(old, "\n") && strings.Contains(s, "\n") {
		inOld, inNew := once(old), once(s)
		for line := range strings.Lines(s) {
			if was, ok := inOld[line]; ok && was >= oldDone && inNew[line] >= 0 {
				change(old[oldDone:was], s[done:inNew[line]])
				oldDone, done, offset = was+len(line), inNew[line]+len(line), offset+len(line)
			}
		}
	}
	change(old[oldDone:], s[done:])
	return hunks
}
