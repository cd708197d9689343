package logimport

import (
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
func (e *entry) signatures() (list []uint64) {
	for _, c := range e.ContentChanges {
		if c.Range != nil {
			list = append(list, hash(fmt.Sprint(c.Range.Start.Line, c.Range.End.Line, " ", c.Text)))
		}
	}
	return list
}

// follow keeps r's documents, and what its peers are owed, up to date.
func (r *run) follow(e *entry, peers []*run) {
	doc, version := r.documents[e.URI], e.TextDocument.Version
	switch {
	case len(e.URI) > 8*headSize:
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
		return 0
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
	score -= when(r.askedAt > r.heardAt, 1)
	if len(ahead) > 0 && ahead[0].asks() && r.isAsked(ahead[0]) >= proof+when(ahead[0].name != "" && r.name != "", 1) {
		score += faint
	}
	wider := e.widerThanCopy(ahead)
	return score + when(r.encoding == text.UTF8, wider*weak) - when(r.encoding == text.UTF32, wider*weak)
}

// widerThanCopy finds the same changes as sent to another server, and returns 1
// if e has greater columns than those, -1 if it has smaller ones, and else 0.
func (e *entry) widerThanCopy(ahead []*entry) int {
	mine := e.signatures()
	for _, other := range ahead {
		if other.Method != didChange || other.URI != e.URI || other.TextDocument.Version < e.TextDocument.Version {
			continue
		}
		theirs := other.signatures()
		sameVersion := other.TextDocument.Version == e.TextDocument.Version
		if len(theirs) != len(other.ContentChanges) || len(mine) != len(e.ContentChanges) ||
			!startsWith(theirs, mine) || sameVersion != (len(theirs) == len(mine)) {
			continue
		}
		difference := 0
		for i, c := range e.ContentChanges {
			difference += c.width() - other.ContentChanges[i].width()
		}
		if difference != 0 {
			return max(-1, min(difference, 1))
		}
	}
	return 0
}

func (c change) width() int { return c.Range.Start.Character + c.Range.End.Character + c.RangeLength }
