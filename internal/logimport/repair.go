package logimport

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"go.lsp.dev/uri"

	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/internal/workspace"
	"github.com/lspproxy/lspproxy/recorder"
)

// A repair is what is added to a run so that it replays.
type repair struct {
	root string
	// first goes before all events, and files after event number filesAt.
	first, files []recorder.Event
	filesAt      int
	// opens holds the documents to open before an event, by its number. A nil text
	// stands for the one in that event.
	opens map[int]*string
	// gaps are the notes that every reader of the session should get.
	gaps, notes []string
	replayable  bool
}

func newRepair(a *audit, checkout *checkout) *repair {
	r := &repair{root: a.root, filesAt: a.rootAt, opens: map[int]*string{}, replayable: a.asks}
	if !a.initialized && a.fromClient > 0 {
		r.gaps = append(r.gaps, "no initialize: the log begins later, so replay takes an editor that supports everything")
		r.findRoot(a, checkout)
	}
	r.gaps = append(r.gaps, a.hole()...)
	var paths, unknown, guessed []string
	for _, u := range a.uses {
		name, inside := workspace.Relative(r.root, u.uri)
		if inside {
			paths = append(paths, name)
		}
		switch text, onDisk := checkout.read(name); {
		case u.blind > 0 && inside && onDisk:
			r.opens[u.firstAt], guessed = &text, append(guessed, name)
		case u.blind > 0:
			unknown = append(unknown, fmt.Sprintf("%s (%s)", name, count(u.blind, "message")))
			fallthrough
		default:
			if u.wholeAt != 0 {
				r.opens[u.wholeAt] = nil
			}
		}
		r.replayable = r.replayable || u.opened
	}
	r.replayable = r.replayable || len(r.opens) > 0
	if unknown != nil {
		r.gaps = append(r.gaps, "no didOpen before the edits or requests in "+list(unknown)+": give the text with import --workspace DIR")
	}
	if guessed != nil {
		r.gaps = append(r.gaps, "no didOpen for "+list(guessed)+": the workspace's text stands in, and edits fit only if it is what the editor had")
	}
	if r.replayable {
		r.addFiles(a, checkout, paths)
	}
	return r
}

// findRoot chooses a root for a log that has lost it. Left alone, a reader takes
// the first document's folder, and the documents beside that would be outside.
func (r *repair) findRoot(a *audit, checkout *checkout) {
	var paths []string
	for _, u := range a.uses {
		if abs, ok := workspace.FilePath(u.uri); ok {
			paths = append(paths, abs)
		}
	}
	if len(paths) == 0 {
		return
	}
	common := path.Dir(paths[0])
	for _, p := range paths {
		dir := common
		for !strings.HasPrefix(p, dir+"/") && len(dir) > len("c:") {
			dir = path.Dir(dir)
		}
		// A file that shares only /home/me with the rest is a library's.
		if strings.Count(dir, "/") > 2 {
			common = dir
		}
	}
	if workDir := portablePath(a.stderr.workDir); len(workDir) > len("c:/") && strings.HasPrefix(common+"/", workDir+"/") {
		common = workDir
	}
	if r.root = cmp.Or(checkout.rootOf(paths), common); r.root == a.root && !slices.ContainsFunc(a.uses, func(u *use) bool { return u.blind > 0 || u.wholeAt != 0 }) {
		return
	}
	params, _ := json.Marshal(map[string]any{"rootUri": uri.File(r.root)})
	r.first, r.filesAt = []recorder.Event{{Kind: recorder.Client, Message: envelope{Method: initialize, Params: params}.encode()}}, 0
}

// opening returns the didOpen that the log lacks before e, which is event number at.
func (r *repair) opening(at int, e recorder.Event) (recorder.Event, bool) {
	text, ok := r.opens[at]
	if !ok {
		return e, false
	}
	m, _ := scanMessage(e.Kind, e.Message) // It has been scanned before.
	if text == nil {
		whole, _ := m.wholeText()
		text = &whole
	}
	params, _ := json.Marshal(map[string]any{"textDocument": map[string]any{
		"uri": m.URI, "languageId": languageOf(m.URI), "version": 0, "text": *text,
	}})
	e.Message = envelope{Method: didOpen, Params: params}.encode()
	return e, true
}

func languageOf(documentURI string) string {
	if language := syntax.ByPath(documentURI); language != nil {
		return language.ID
	}
	return strings.TrimPrefix(path.Ext(documentURI), ".")
}
