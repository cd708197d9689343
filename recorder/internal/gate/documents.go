package gate

import (
	"encoding/json"
	"maps"
	"os"
	"slices"

	"github.com/lspproxy/lspproxy/internal/jsonwalk"
	"github.com/lspproxy/lspproxy/recorder/internal/tree"
)

const (
	didOpen   = "textDocument/didOpen"
	didChange = "textDocument/didChange"
	didSave   = "textDocument/didSave"
	didClose  = "textDocument/didClose"
)

// A document is one that is open in the editor, in the session, or in both.
type document struct {
	uri, language string
	version       json.RawMessage
	open, stored  bool
	// changed and reopened say what the session has missed.
	changed, reopened bool
	// concealed lasts until the editor sends the whole text anew.
	concealed bool
}

// synchronize takes m if it opens, changes, saves or closes a document.
func (g *Gate) synchronize(m Message) bool {
	if m.Method != didOpen && m.Method != didChange && m.Method != didSave && m.Method != didClose {
		return false
	}
	var p struct {
		TextDocument struct {
			URI, LanguageID string
			Version         json.RawMessage
		}
	}
	_ = json.Unmarshal(m.Params, &p) // A member of the wrong type leaves the others usable.
	sent := p.TextDocument
	if sent.URI == "" {
		return false
	}
	d := g.documents[sent.URI]
	if d == nil {
		d = &document{uri: sent.URI}
		g.documents[d.uri] = d
	}
	if m.Method == didOpen {
		g.policy.Refresh()
		d.language, d.concealed = sent.LanguageID, false
	}
	if d.open = m.Method == didOpen || d.open && m.Method != didClose; sent.Version != nil {
		d.version = sent.Version
	}
	if g.withholds(d.uri) || tree.IsKeyFile(d.uri, m.Body) {
		g.conceal(d)
	} else {
		g.follow(d, m)
	}
	if !g.paused {
		g.reconcile(d)
	} else if !d.open && !d.stored {
		delete(g.documents, d.uri)
	}
	return true
}

func (g *Gate) conceal(d *document) {
	if !d.concealed {
		d.concealed = true
		g.restrict()
		g.shadow.forget(d.uri)
	}
}

func (g *Gate) follow(d *document, m Message) {
	if g.shadow.feed(m, g.paused); m.Method == didClose {
		g.shadow.forget(d.uri)
	}
	if g.paused {
		d.changed, d.reopened = d.changed || m.Method == didChange, d.reopened || m.Method == didOpen
		return
	}
	if d.stored = d.open; g.wary {
		g.storeWhole(m)
	} else {
		g.store(m)
	}
}

// catchUp brings every document in step after a pause.
func (g *Gate) catchUp() {
	for _, uri := range slices.Sorted(maps.Keys(g.documents)) {
		if g.withholds(uri) {
			g.conceal(g.documents[uri])
		}
		g.reconcile(g.documents[uri])
	}
}

// reconcile makes up the messages that take a document from what the session
// has to what it may have now. A whole text is right in every position encoding,
// and shows nothing of how it came about.
func (g *Gate) reconcile(d *document) {
	type object = map[string]any
	wanted := d.open && !d.concealed
	if d.stored && (!wanted || d.reopened) {
		g.invent(didClose, object{"textDocument": object{"uri": d.uri}})
		d.stored = false
	}
	if wanted && (!d.stored || d.changed) {
		if text, known := g.shadow.text(d.uri); known && d.stored {
			g.invent(didChange, object{"textDocument": object{"uri": d.uri, "version": d.version}, "contentChanges": []object{{"text": text}}})
		} else if known {
			g.invent(didOpen, object{"textDocument": object{"uri": d.uri, "version": d.version, "languageId": d.language, "text": text}})
			d.stored = true
		}
	}
	if d.changed, d.reopened = false, false; !d.open {
		delete(g.documents, d.uri)
	}
}

func (g *Gate) invent(method string, params any) {
	g.storeWhole(Scan(true, jsonwalk.Marshal(map[string]any{"jsonrpc": "2.0", "method": method, "params": params})))
}

func (g *Gate) learnDocuments() {
	for uri, d := range g.documents {
		if text, known := g.shadow.text(uri); known && d.stored {
			g.words.learn(uri)
			g.words.learn(text)
		}
	}
}

// Find returns the URI under which the session has the file at abs open, or "".
func (g *Gate) Find(abs string) string {
	wanted, _ := os.Stat(abs)
	for _, uri := range slices.Sorted(maps.Keys(g.documents)) {
		if name, ok := pathOf(uri); ok && g.documents[uri].stored {
			if info, err := os.Stat(name); name == abs || err == nil && os.SameFile(info, wanted) {
				return uri
			}
		}
	}
	return ""
}
