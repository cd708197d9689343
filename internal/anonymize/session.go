package anonymize

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/lspproxy/lspproxy/internal/frame"
	"github.com/lspproxy/lspproxy/internal/jsonwalk"
	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/internal/workspace"
	"github.com/lspproxy/lspproxy/recorder"
)

// A player follows the documents of a session.
type player struct {
	workspace.Tracker
	// before holds each document's text before the last message.
	before map[*workspace.Document]string
}

// play takes an event, and returns its message, its effect and the text before it.
func (p *player) play(e recorder.Event) (m frame.Message, u workspace.Update, before string) {
	m, err := frame.Scan(e.Message)
	switch {
	case err != nil:
	case e.Kind == recorder.Server:
		p.Server(m)
	default:
		if u = p.Client(m); u.Document != nil {
			before, p.before[u.Document] = p.before[u.Document], u.Document.Text
		}
	}
	return m, u, before
}

func sourceOf(doc *workspace.Document, s string) source {
	return source{doc.Path, cmp.Or(syntax.ByID(doc.Language), syntax.ByPath(doc.Path)), s}
}

// Session returns the anonymous form of a session that has been redacted. Logs, and
// what is not a message, are left out.
func Session(header recorder.Header, events []recorder.Event, key []byte) (recorder.Header, []recorder.Event) {
	r := rewriter{player: player{before: map[*workspace.Document]string{}}, shadows: map[*workspace.Document]string{}}
	sources, root := r.survey(events)
	r.namer = newNamer(key, sources, header.Dir, root)
	out := make([]recorder.Event, 0, len(events))
	for _, e := range events {
		switch e.Kind {
		case recorder.Stderr, recorder.Stray:
			continue
		case recorder.Client, recorder.Server:
			e.Message = r.message(e)
		case recorder.File, recorder.Change:
			e.Text = r.text(source{e.Path, syntax.ByPath(e.Path), e.Text}, stage{})
		case recorder.Alias:
			e.Text = r.path(e.Text)
		default:
			e.Text = blank(e.Text, false)
		}
		e.Path = r.path(e.Path)
		out = append(out, e)
	}
	return recorder.Header{Started: header.Started, Command: r.command(header.Command), Dir: r.path(header.Dir)}, out
}

type rewriter struct {
	*namer
	player
	keys typist
	// shadows holds each document's anonymous text.
	shadows map[*workspace.Document]string
}

// survey returns the texts that are not half typed, and the root.
func (r *rewriter) survey(events []recorder.Event) (sources []source, root string) {
	p := player{before: map[*workspace.Document]string{}}
	for _, e := range events {
		if e.Kind == recorder.File || e.Kind == recorder.Change {
			sources = append(sources, source{e.Path, syntax.ByPath(e.Path), e.Text})
		}
		_, u, s := p.play(e)
		if u.Action == workspace.Opened || u.Action == workspace.Closed {
			sources = append(sources, sourceOf(u.Document, u.Document.Text))
		}
		for _, edit := range u.Edits {
			if s = edit.Apply(s); u.Action == workspace.Changed {
				r.keys.note(u.Document.Path, s, edit)
			}
		}
	}
	r.keys.settle()
	for _, doc := range p.Documents() {
		sources = append(sources, sourceOf(doc, doc.Text))
	}
	// A library's header that was opened says nothing of whose its names are.
	return slices.DeleteFunc(sources, func(src source) bool { return isLibrary(src.path) }), p.Root()
}

func (r *rewriter) message(e recorder.Event) []byte {
	m, u, before := r.play(e)
	doc, isSetting := u.Document, e.Kind == recorder.Client && m.IsResponse()
	out := jsonwalk.Rewrite(e.Message, func(at *jsonwalk.Place, s string) string {
		switch {
		case doc == nil || at.Key || at.Member() != "text":
			return r.value(at, s, isSetting && at.Under("result"))
		case u.Action == workspace.Changed:
			return "" // The changes are made anew.
		case u.Action == workspace.Saved && len(u.Edits) == 0:
			return r.shadows[doc]
		}
		r.shadows[doc] = r.text(sourceOf(doc, doc.Text), stage{})
		return r.shadows[doc]
	})
	if doc != nil && u.Action != workspace.Changed && len(r.shadows[doc]) != len(doc.Text) {
		r.shadows[doc] = r.text(sourceOf(doc, doc.Text), stage{}) // The text was missing, or oddly named.
	}
	if u.Action != workspace.Changed {
		return out
	}
	return r.withChanges(out, u, before)
}

// withChanges gives a didChange the changes that lead to the anonymous text.
func (r *rewriter) withChanges(raw []byte, u workspace.Update, s string) []byte {
	var message, params map[string]json.RawMessage
	var recorded, changes []map[string]json.RawMessage
	_ = json.Unmarshal(raw, &message) // What cannot be read stays empty.
	_ = json.Unmarshal(message["params"], &params)
	_ = json.Unmarshal(params["contentChanges"], &recorded)
	doc := u.Document
	for i, edit := range u.Edits {
		s = edit.Apply(s)
		before, after := r.shadows[doc], r.text(sourceOf(doc, s), r.keys.next())
		if r.shadows[doc] = after; i >= len(recorded) || len(recorded[i]["range"]) <= len("null") {
			changes = append(changes, map[string]json.RawMessage{"text": jsonwalk.Marshal(after)})
			continue
		}
		for j, e := range follow(before, after, edit) {
			mapper, change := text.NewMapper(before, r.Encoding()), recorded[i]
			var place text.Range
			// The recorded range stays as it is, right or wrong, if it makes this edit.
			if j > 0 || json.Unmarshal(change["range"], &place) != nil || mapper.RangeEdit(place, e.Text) != e {
				change = map[string]json.RawMessage{"range": jsonwalk.Marshal(mapper.OffsetsRange(e.Start, e.End))}
			}
			change["text"] = jsonwalk.Marshal(e.Text)
			changes, before = append(changes, change), e.Apply(before)
		}
	}
	if params == nil || changes == nil {
		return raw
	}
	params["contentChanges"] = jsonwalk.Marshal(changes)
	message["params"] = jsonwalk.Marshal(params)
	return jsonwalk.Marshal(message)
}
