package redact

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/internal/text"
)

// A cell is one byte of a document, from when it is written until it is deleted.
// Cells are numbered in the order in which they are written, from 1.
type cell = int32

// A state is a document after a revision.
type state struct {
	text  []byte
	cells []cell
}

// A deletion is the cells that a hunk removed, and those on either side.
type deletion struct {
	text        string
	cells       []cell
	left, right cell
}

// provenance knows which cells are masked.
type provenance struct {
	*history
	// mask holds each masked cell's byte, and 0 for the others.
	mask      []byte
	kinds     []uint8
	kindNames []Kind
	typed     []bool
	deletions []deletion
	// opens and closes hold the cells that have stood just before and after a secret.
	opens, closes map[cell]Kind
}

// replay visits the state after each revision. The first time, it also numbers the cells.
func (p *provenance) replay(visit func(r *revision, st *state)) {
	first := p.mask == nil
	if first {
		p.typed, p.opens, p.closes = []bool{false}, map[cell]Kind{}, map[cell]Kind{}
		p.grow()
	}
	states, next := map[*document]*state{}, cell(1)
	for _, r := range p.revisions {
		if states[r.doc] == nil {
			states[r.doc] = new(state)
		}
		st := states[r.doc]
		for _, e := range r.hunks {
			if first {
				p.note(r, st, e)
			}
			written := make([]cell, len(e.Text))
			for i := range written {
				written[i], next = next, next+1
			}
			st.text, st.cells = slices.Replace(st.text, e.Start, e.End, []byte(e.Text)...), slices.Replace(st.cells, e.Start, e.End, written...)
		}
		if visit(r, st); r.next == nil {
			delete(states, r.doc)
		}
	}
}

func (p *provenance) note(r *revision, st *state, e text.Edit) {
	p.typed = append(p.typed, slices.Repeat([]bool{r.typed}, len(e.Text))...)
	if p.grow(); e.Start == e.End {
		return
	}
	d := deletion{text: string(st.text[e.Start:e.End]), cells: slices.Clone(st.cells[e.Start:e.End])}
	if e.Start > 0 {
		d.left = st.cells[e.Start-1]
	}
	if e.End < len(st.cells) {
		d.right = st.cells[e.End]
	}
	p.deletions = append(p.deletions, d)
}

func (p *provenance) grow() {
	more := make([]byte, len(p.typed)-len(p.mask))
	p.mask, p.kinds = append(p.mask, more...), append(p.kinds, more...)
}

// cover masks the cells that spell s. A cell keeps its first kind.
func (p *provenance) cover(cells []cell, s string, kind Kind) {
	index := slices.Index(p.kindNames, kind)
	if index < 0 {
		index, p.kindNames = len(p.kindNames), append(p.kindNames, kind)
	}
	// An escape that is typed piece by piece can change what its bytes mean, so a
	// later, longer view of it has the last word.
	for i, c := range []byte(maskOf(s)) {
		if p.mask[cells[i]] == 0 {
			p.kinds[cells[i]] = uint8(index)
		}
		p.mask[cells[i]] = c
	}
}

func (p *provenance) kind(c cell) Kind {
	if p.mask[c] == 0 {
		return ""
	}
	return p.kindNames[p.kinds[c]]
}

// around is how many lines on either side of an edit are searched with it.
const around = 2

// windows yields the parts of a state that a revision may have changed the meaning of.
func (st *state) windows(r *revision, yield func(s string, offset int)) {
	// Patterns over many lines are also matched when typing comes to rest.
	atRest := r.prev != nil && (r.next == nil || !r.next.typed || r.cutShort)
	if atRest || len(r.hunks) > 0 && bytes.Contains(st.text, []byte("PRIVATE KEY")) {
		yield(string(st.text), 0)
		return
	}
	for _, e := range r.hunks {
		start, end := e.Start, e.Start+len(e.Text)
		low, high := max(0, start-reach), min(len(st.text), end+reach)
		for range around + 1 {
			start = low + max(0, bytes.LastIndexByte(st.text[low:start], '\n'))
			if n := bytes.IndexByte(st.text[end:high], '\n'); n >= 0 {
				end += n + 1
			} else {
				end = high
			}
		}
		for start > 0 && st.text[start]&0xC0 == 0x80 {
			start--
		}
		for end < len(st.text) && st.text[end]&0xC0 == 0x80 {
			end++
		}
		yield(string(st.text[start:end]), start)
	}
}

// passing reports whether the bytes [start, end) are only a stage of something that
// is being typed or deleted, as "dev" is of "device". Its longest form is not.
func (r *revision) passing(start, end int) bool {
	if r.next == nil || !r.next.typed || r.cutShort || len(r.hunks) != 1 || len(r.next.hunks) != 1 {
		return false
	}
	this, next := r.hunks[0], r.next.hunks[0]
	grows := next.Start == end && next.End == end && isAlnum(at(next.Text, 0))
	shrinks := this.Text == "" && this.Start == end && next.Text == "" && next.End == end && next.Start >= start
	return grows || shrinks
}

// breaks end a secret that has no quotes around it.
const breaks = " \t\r\n\"'`;,()[]{}<>"

// coverDeleted masks what was deleted from within a secret or from its ends: typing
// errors, and parts that were typed again. Later deletions come first, because each
// can make the neighbour of an earlier one part of a secret.
func (p *provenance) coverDeleted() {
	for _, d := range slices.Backward(p.deletions) {
		left, right := p.kind(d.left), p.kind(d.right)
		within := left != "" && right != "" && !strings.Contains(d.text, "\n")
		// A first try that was deleted to its last key has no masked neighbour.
		if p.typed[d.cells[0]] {
			left, right = cmp.Or(left, p.opens[d.left]), cmp.Or(right, p.closes[d.right])
		}
		if within {
			p.cover(d.cells, d.text, left)
			continue
		}
		if n := strings.IndexAny(d.text+" ", breaks); left != "" && left != Unchecked {
			p.cover(d.cells, d.text[:n], left)
		}
		if n := strings.LastIndexAny(d.text, breaks) + 1; right != "" && right != Unchecked {
			p.cover(d.cells[n:], d.text[n:], right)
		}
	}
}

// border notes the cells on either side of the bytes [start, end) of a state.
func (p *provenance) border(st *state, start, end int, kind Kind) {
	if start > 0 {
		p.opens[st.cells[start-1]] = kind
	}
	if end < len(st.cells) {
		p.closes[st.cells[end]] = kind
	}
}

// masked returns the bytes [start, end) of a state with their masks.
func (p *provenance) masked(st *state, start, end int) []byte {
	out := bytes.Clone(st.text[start:end])
	for i, c := range st.cells[start:end] {
		if p.mask[c] != 0 {
			out[i] = p.mask[c]
		}
	}
	return out
}
