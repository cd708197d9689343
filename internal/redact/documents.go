package redact

import (
	"bytes"
	"strings"

	"github.com/lspproxy/lspproxy/internal/vocabulary"
	"github.com/lspproxy/lspproxy/internal/workspace"
)

// coverByForm masks what the rules find in any state of any document, and learns it.
func (x *redactor) coverByForm() {
	x.replay(func(r *revision, st *state) {
		st.windows(r, func(s string, offset int) {
			spans := search(s, byForm(x.patterns, r.doc.mode))
			for i, p := range spans {
				if x.cover(st.cells[offset+p.start:], s[p.start:p.end], p.kind); p.kind.secret() {
					x.border(st, offset+p.start, offset+p.end, p.kind)
				}
				if !r.passing(offset+p.start, offset+p.end) {
					x.addSecrets(spans[i : i+1])
				} else {
					x.stages[strings.Clone(p.value)] = true
				}
			}
			if r.prev == nil && workspace.IsProjectFile(r.doc.path) {
				x.sight("", spans)
			}
		})
		for _, e := range r.hunks {
			if r.blind {
				x.cover(st.cells[e.Start:], e.Text, Unchecked)
			}
		}
		if r.cutShort {
			x.coverUnfinished(r, st)
		}
	})
}

// coverUnfinished masks the typing that a later edit, which is not in the session,
// could turn into a secret: the word or string at the cursor, and any that looks random.
func (x *redactor) coverUnfinished(r *revision, st *state) {
	s := string(st.text)
	cover := func(start, end int) {
		for i := start; i < end; i++ {
			from := i
			for i < end && x.typed[st.cells[i]] {
				i++
			}
			typed := s[from:i]
			x.cover(st.cells[from:], typed, Unfinished)
			eachWord(typed, func(start, end int) { // It may have been saved to disk.
				if w := typed[start:end]; len(w) >= gram && !wordlike(w) && !common(w) {
					x.addSecret(lowerASCII(w), Unfinished)
				}
			})
		}
	}
	eachWord(s, func(start, end int) {
		if x.typed[st.cells[start]] && end-start >= 8 && random(s[start:end]) {
			cover(start, end)
		}
	})
	for _, e := range r.hunks {
		start, end := e.Start+len(e.Text), e.Start+len(e.Text)
		if open := openQuote(s, end); open >= 0 {
			cover(open+1, quotedValue(s, open+1, s[open:open+1]).end)
			continue
		}
		for start > 0 && !oneOf(s[start-1], breaks) {
			start--
		}
		for end < len(s) && !oneOf(s[end], breaks) {
			end++
		}
		cover(start, end)
	}
}

// coverKnown masks the names and the secrets that stand out of context in documents.
func (x *redactor) coverKnown() {
	x.replay(func(r *revision, st *state) {
		st.windows(r, func(s string, offset int) {
			for _, p := range search(s, x.finder(r.doc.mode)) {
				if p.kind == Echo && !wordlike(p.value) || !r.passing(offset+p.start, offset+p.end) {
					x.cover(st.cells[offset+p.start:], s[p.start:p.end], p.kind)
				}
			}
		})
	})
}

// maskDocuments works out the text that each revision carries with its masks, and
// what a server may have seen of a secret while it was typed.
func (x *redactor) maskDocuments() {
	counted := make([]bool, len(x.mask))
	var ordinary []byte
	x.replay(func(r *revision, st *state) {
		if masked := x.masked(st, r.start, r.end); !bytes.Equal(masked, st.text[r.start:r.end]) {
			x.texts[r] = string(masked)
		}
		for _, e := range r.hunks {
			if end := e.Start + len(e.Text); r.typed {
				x.notePartials(st, e.Start, end)
				if string(x.masked(st, e.Start, end)) != e.Text {
					x.firstTyped, x.hidden[r.event] = min(x.firstTyped, r.event), true
				}
			}
		}
		// Counting where a text is at its longest counts a typed secret once.
		if r.next == nil || r.next.deletes() {
			x.countRuns(r, st, counted)
		}
		if r.next == nil {
			ordinary = append(append(ordinary, x.masked(st, 0, len(st.text))...), '\n')
		}
	})
	if len(x.partials) > 0 {
		s := string(ordinary)
		eachWord(s, func(start, end int) { delete(x.partials, s[start:end]) })
	}
}

func (r *revision) deletes() bool {
	for _, e := range r.hunks {
		if e.Start < e.End {
			return true
		}
	}
	return false
}

// countRuns counts the runs of masked cells of which none has been counted yet.
func (x *redactor) countRuns(r *revision, st *state, counted []bool) {
	for i := 0; i < len(st.cells); i++ {
		kind, fresh, changes := x.kind(st.cells[i]), true, false
		for ; i < len(st.cells) && x.mask[st.cells[i]] != 0; i++ {
			c := st.cells[i]
			fresh, changes, counted[c] = fresh && !counted[c], changes || x.mask[c] != st.text[i], true
		}
		if fresh && changes {
			x.count(kind, r.doc.path)
		}
	}
}

// notePartials takes the words around an edit that have a masked cell, and how they
// begin. Some servers end a word at any character that is not ASCII.
func (x *redactor) notePartials(st *state, start, cursor int) {
	const longest = 256
	start, end := max(0, start-longest), min(len(st.text), cursor+longest)
	if !x.anyMasked(st.cells[start:end]) {
		return
	}
	s := string(st.text[start:end])
	note := func(from, to int) {
		for ; to > from; to-- {
			if !x.anyMasked(st.cells[start+from : start+to]) {
				return
			}
			if !x.partials[s[from:to]] && !vocabulary.All().Reserved(s[from:to]) {
				x.partials[strings.Clone(s[from:to])] = true
			}
		}
	}
	eachWord(s, func(from, to int) {
		note(from, to)
		for i := from; i < to; i++ {
			ascii := i
			i = after(s, i, "_")
			note(ascii, i)
		}
	})
}

func (x *redactor) anyMasked(cells []cell) bool {
	for _, c := range cells {
		if x.mask[c] != 0 {
			return true
		}
	}
	return false
}

// findPartials finds the stages of typed secrets, which are too short or too much like
// words for any other way.
func (x *redactor) findPartials(s, _ string) (spans []span) {
	eachWord(s, func(start, end int) {
		quoted := oneOf(at(s, start-1), "'\"`") || end == len(s) && start > 0
		if x.partials[s[start:end]] && (end-start > 1 || quoted) {
			spans = append(spans, span{start: start, end: end, kind: Echo})
		}
	})
	return spans
}
