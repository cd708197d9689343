package syntax

import (
	"slices"
	"time"

	"github.com/lspproxy/lspproxy/internal/text"
)

const (
	// maxText bounds what is parsed. Larger files are data, not code.
	maxText = 2 << 20
	// slots is how many recent texts are kept to reparse from: a few files of a
	// case, each with a stack of mutations.
	slots = 8
	// maxMisses in a row show that a text's own errors use up the work of every
	// reparse. Of a sound text's mutants, about one in twenty misses.
	maxMisses = 6
	// stallLimit is how long a child may stay silent. Work limits end a parse
	// long before, so only a scanner's endless loop gets here.
	stallLimit = 10 * time.Second
)

// Work is counted in the parser's allocations, not in time, so that the same
// calls give the same trees on a busy machine. Valid code takes about one
// allocation for each two bytes.

// fullWork is the limit for a text seen for the first time.
func fullWork(size int) int { return 50_000 + 10*size }

// editWork is the limit for a text that is one edit away from a known one. It is
// tight, as recovering from an error can cost a hundred clean parses.
func editWork(size int, e text.Edit) int { return 400 + size/16 + 4*len(e.Text) }

// A Parser parses texts, fastest when they differ little from recent ones. It
// is not safe for concurrent use.
type Parser struct {
	child  *child
	recent [slots]entry
	clock  int
	stall  time.Duration
}

// An entry is a recent text. Its index names the child's copy of its tree.
type entry struct {
	lang  *Language
	text  string
	tree  *Tree
	state entryState
	used  int
	// misses counts the edits in a row that were too costly to parse.
	misses int
}

type entryState int

const (
	parsed   entryState = iota // the child holds the tree
	guessed                    // it does not, but a full parse may succeed
	hopeless                   // a full parse has failed
)

// NewParser returns a parser. Its process starts on first use.
func NewParser() *Parser { return &Parser{stall: stallLimit} }

// Close ends the parser's process.
func (p *Parser) Close() {
	if p.child != nil {
		p.child.stop()
		p.child = nil
	}
	for i := range p.recent {
		if p.recent[i].state == parsed {
			p.recent[i].state = guessed
		}
	}
}

// Parse returns the tree of src. When a small change to a recent text is too
// costly to parse, that text's tree is shifted around the change. When there is
// no grammar, or it gives up, aborts or stalls, the result is Tokenize(src).
func (p *Parser) Parse(lang *Language, src string) *Tree {
	if !lang.HasGrammar() || len(src) > maxText {
		return Tokenize(src)
	}
	p.clock++
	from, edit := p.nearest(lang, src)
	if from < 0 {
		return p.parseWhole(p.oldest(), lang, src, fullWork(len(src)))
	}
	base := &p.recent[from]
	base.used = p.clock
	if base.state == guessed {
		p.parseWhole(from, lang, base.text, fullWork(len(base.text)))
	}
	if base.text == src {
		return base.tree
	}
	to := p.oldest()
	if !base.tree.HasGrammar() {
		// Unless the edit mends the text, this fails as the base did.
		return p.parseWhole(to, lang, src, editWork(0, text.Edit{Text: src}))
	}
	next := entry{lang: lang, text: src, used: p.clock - 1}
	if base.state == parsed && base.misses < maxMisses {
		base.misses++
		if next.tree = p.ask(lang, from, to, edit, src, editWork(len(src), edit)); next.tree != nil {
			base.misses = 0
		}
	}
	if next.tree == nil {
		next.tree, next.state = base.tree.Shift(edit, src).findHeader(lang, src), max(guessed, base.state)
	}
	p.recent[to] = next
	return next.tree
}

// parseWhole parses src from scratch into a slot.
func (p *Parser) parseWhole(slot int, lang *Language, src string, work int) *Tree {
	e := &p.recent[slot]
	if e.lang != lang || e.text != src {
		*e = entry{lang: lang, text: src}
	}
	e.used, e.state = p.clock, hopeless
	if tree := p.ask(lang, noSlot, slot, text.Edit{Text: src}, src, work); tree != nil {
		e.tree, e.state = tree, parsed
	} else if e.tree == nil {
		e.tree = Tokenize(src)
	}
	return e.tree
}

// nearest returns the slot of the recent text that is the smallest edit away
// from src, or -1 if none shares half of src.
func (p *Parser) nearest(lang *Language, src string) (slot int, edit text.Edit) {
	slot = -1
	best := 0
	for i := range p.recent {
		if p.recent[i].lang != lang {
			continue
		}
		e := diff(p.recent[i].text, src)
		cost := len(e.Text) + e.End - e.Start
		if cost > 0 && p.recent[i].state != parsed {
			cost = 2*cost + 64 // a sibling mutant is often near by chance
		}
		if 2*len(e.Text) <= len(src) && (slot < 0 || cost < best) {
			slot, edit, best = i, e, cost
		}
	}
	return slot, edit
}

// diff is text.Diff, made quick for long texts by skipping equal blocks.
func diff(before, after string) text.Edit {
	const block = 128
	start := 0
	for start+block < min(len(before), len(after)) && before[start:start+block+1] == after[start:start+block+1] {
		start += block
	}
	start = text.Floor(before, start)
	before, after = before[start:], after[start:]
	end, growth := len(before), len(after)-len(before)
	for min(end, end+growth) >= block && before[end-block:end] == after[end+growth-block:end+growth] {
		end -= block
	}
	for !text.IsBoundary(before, end) {
		end++
	}
	e := text.Diff(before[:end], after[:end+growth])
	e.Start, e.End = e.Start+start, e.End+start
	return e
}

func (p *Parser) oldest() int {
	slot := 0
	for i := range p.recent {
		if p.recent[i].used < p.recent[slot].used {
			slot = i
		}
	}
	return slot
}

// ask has the child edit the text in one slot and parse the result, src, into
// another. It returns nil if the child runs out of work or is lost.
func (p *Parser) ask(lang *Language, from, to int, e text.Edit, src string, work int) *Tree {
	if p.child == nil {
		c, err := startChild()
		if err != nil {
			return nil
		}
		p.child = c
	}
	nodes, err := p.child.parse(request{
		Language: uint32(slices.Index(languages, lang)), From: uint32(from), To: uint32(to),
		Start: uint32(e.Start), End: uint32(e.End), Size: uint32(len(e.Text)), Work: uint32(work),
	}, e.Text, p.stall)
	if err != nil {
		p.Close()
	}
	if len(nodes) == 0 {
		return nil
	}
	nodes[0].Start, nodes[0].End = 0, len(src)
	return newTree(nodes, grammarKinds(lang)).findHeader(lang, src)
}
