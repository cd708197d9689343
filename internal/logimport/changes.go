package logimport

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/lspproxy/lspproxy/internal/text"
)

// Neovim sends each change of a buffer to all its servers, but not in the same
// messages: servers count columns in different units, and a request flushes the
// changes for its own server early. A change in the wrong run garbles the text.

// A document is one that a run has open.
type document struct {
	version int
	// owed are the changes that other runs have got and this one has not, up to
	// the version owedUntil.
	owed      []uint64
	owedUntil int
}

// signatures returns a hash for each change, which is the same in every encoding.
func (e *entry) signatures() []uint64 {
	if e.signed == nil {
		for _, c := range e.ContentChanges {
			if c.Range != nil {
				e.signed = append(e.signed, hash(fmt.Sprint(c.Range.Start.Line, c.Range.End.Line, " ", c.Text)))
			}
		}
	}
	return e.signed
}

// follow keeps r's documents, and what its peers are owed, up to date.
func (r *run) follow(e *entry, peers []*run) {
	doc, version := r.documents[e.URI], e.TextDocument.Version
	switch {
	case len(e.URI) > 8*headSize, e.Method == didChange && doc == nil && r.greetedAt > 0:
	case e.Method == didClose:
		delete(r.documents, e.URI)
	case e.Method == didOpen:
		put(r.documents, e.URI, &document{version: version})
		put(r.traits, hash(e.TextDocument.LanguageID), true)
	case e.Method == didChange && r.format.shared:
		news := e.signatures()
		if doc != nil && startsWith(news, doc.owed) {
			news = news[len(doc.owed):]
		}
		put(r.documents, e.URI, &document{version: version})
		for _, peer := range peers {
			if theirs := peer.documents[e.URI]; theirs != nil && max(theirs.version, theirs.owedUntil) < version && len(theirs.owed) < headSize {
				theirs.owed, theirs.owedUntil = append(theirs.owed, news...), version
			}
		}
	case e.Method == didChange:
		put(r.documents, e.URI, &document{version: version})
	}
}

func startsWith(list, start []uint64) bool {
	return len(list) >= len(start) && slices.Equal(list[:len(start)], start)
}

// changes weighs the evidence that a didChange is for r.
func (r *run) changes(e *entry, ahead []*entry) int {
	doc := r.documents[e.URI]
	if doc == nil {
		return when(r.knows(e.URI), proof)
	}
	mine, version := e.signatures(), e.TextDocument.Version
	score := proof + when(version > doc.version, 2*strong) - when(r.fullSync != (len(mine) == 0), strong)
	if len(doc.owed) > 0 && len(mine) > 0 {
		if startsWith(mine, doc.owed) && (version > doc.owedUntil) == (len(mine) > len(doc.owed)) {
			score += 2 * weak
		} else {
			score -= 2 * weak
		}
	}
	// One that has left a request unanswered may be dead.
	score += when(r.isAskedNext(ahead), faint) - when(r.askedAt > r.heardAt, 1)
	if len(doc.owed) == 0 && (r.encoding == text.UTF8 || r.encoding == text.UTF32) {
		score += e.widerThanCopy(ahead) * (when(r.encoding == text.UTF8, 2*weak) - weak)
	}
	return score
}

// widerThanCopy follows e's changes and their copies for another server until both
// have caught up. It returns 1 if e's side has the greater columns, -1 if it has
// the smaller ones, and 0 if the choice makes no difference or is unknown.
func (e *entry) widerThanCopy(ahead []*entry) int {
	type side struct {
		signatures []uint64
		widths     []int
		last       *entry
	}
	var mine, theirs side
	add := func(s *side, e *entry) {
		s.signatures, s.last = append(s.signatures, e.signatures()...), e
		for _, c := range e.ContentChanges {
			if c.Range != nil {
				s.widths = append(s.widths, c.Range.Start.Character+c.Range.End.Character+c.RangeLength)
			}
		}
	}
	add(&mine, e)
	for _, next := range ahead {
		front, back := &mine, &theirs
		if len(theirs.widths) > len(mine.widths) {
			front, back = back, front
		}
		if next.Method != didChange || next.URI != e.URI || bytes.Equal(next.body, front.last.body) {
			continue
		}
		news, lead := next.signatures(), front.signatures[len(back.signatures):]
		order := cmp.Compare(next.TextDocument.Version, front.last.TextDocument.Version)
		if len(news) > 0 && (startsWith(news, lead) || startsWith(lead, news)) && order == cmp.Compare(len(news), len(lead)) {
			add(back, next)
		} else if order > 0 {
			add(front, next)
		}
		n := min(len(mine.widths), len(theirs.widths))
		if wider := slices.Compare(mine.widths[:n], theirs.widths[:n]); wider != 0 || len(mine.widths) == len(theirs.widths) {
			return wider
		}
	}
	return 0
}
