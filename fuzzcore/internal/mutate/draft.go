package mutate

import (
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/fuzzcore/internal/choose"
	"github.com/lspproxy/lspproxy/fuzzcore/internal/stage1"
	"github.com/lspproxy/lspproxy/fuzzcore/internal/stage2"
	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/testcase"
)

const (
	// A request costs far less than a parse, so each change gets many.
	requestsPerChange = 14
	// A document may grow to maxText bytes, or by an eighth if it is larger.
	maxText = 16 << 10
	// No chain of mutants takes a case's files or steps past these, unless its
	// seed already was.
	maxFiles = 64
	maxSteps = 300
)

// A draft is a mutant in the making, and the document that it is working on.
type draft struct {
	*Mutator
	Mutant
	parent *Parent

	// turn counts the earlier plays of a scenario with rounds, in this language.
	turn int

	path    string
	text    string
	source  *stage1.Source // of text as it was when last needed
	changed [][2]int
	// edits are all that were followed, in order.
	edits []text.Edit
}

func (m *Mutator) newDraft(p *Parent) *draft {
	return &draft{
		Mutator: m, parent: p, path: p.open.Path, text: p.source.Text, source: p.source,
		Mutant: Mutant{Case: p.focused.Clone(), pairs: map[int]stage2.Pair{}},
	}
}

func (d *draft) withinLimits() bool {
	from := d.parent.original
	grown := d.Case.Bytes() - from.Bytes()
	return (d.path != d.parent.open.Path || len(d.text) <= max(maxText, len(d.parent.source.Text)*9/8)) &&
		grown <= 4*max(maxText, len(d.text)) &&
		len(d.Case.Files) <= max(maxFiles, len(d.parent.focused.Files), len(from.Files)) &&
		len(d.Case.Steps) <= max(maxSteps, len(from.Steps))
}

func (d *draft) chance(p float64) bool { return choose.Chance(d.r, p) }

// propose asks Stage I for a change to the current text.
func (d *draft) propose() (text.Edit, bool) { return d.proposeFor(d.current()) }

func (d *draft) current() *stage1.Source {
	if d.source.Text != d.text {
		d.source = d.Mutator.source(d.source.Lang, d.text)
	}
	return d.source
}

func (d *draft) proposeFor(source *stage1.Source) (text.Edit, bool) {
	const tries = 4
	for range tries {
		i := d.changeLedger.draw(d.r, func(i int) bool {
			// The paper's mutators are all that its strategies have, so they make do with tokens.
			return !d.Engine.changes[i].grammar || source.Tree.HasGrammar() || !d.Strategy.adaptive
		})
		if i < 0 {
			break
		}
		if e, ok := d.Engine.changes[i].propose(d.Engine, d.r, source); ok {
			d.changes = append(d.changes, i)
			return e, true
		}
	}
	return text.Edit{}, false
}

// proposeMany returns up to n changes that do not touch, the last in the text
// first, so that they can be applied in that order.
func (d *draft) proposeMany(n int) []text.Edit { return d.proposeIn(d.current(), n) }

func (d *draft) proposeIn(source *stage1.Source, n int) []text.Edit {
	var edits []text.Edit
	for range n {
		e, ok := d.proposeFor(source)
		if !ok {
			break
		}
		if touches(edits, e) {
			d.changes = d.changes[:len(d.changes)-1]
			continue
		}
		edits = append(edits, e)
	}
	return apart(edits)
}

func touches(edits []text.Edit, e text.Edit) bool {
	return slices.ContainsFunc(edits, func(other text.Edit) bool { return e.Start <= other.End && other.Start <= e.End })
}

// apart drops the edits that touch an earlier one, and puts the last in the text first.
func apart(edits []text.Edit) (kept []text.Edit) {
	for _, e := range edits {
		if !touches(kept, e) {
			kept = append(kept, e)
		}
	}
	slices.SortFunc(kept, func(a, b text.Edit) int { return b.Start - a.Start })
	return kept
}

// few returns 1, or less and less often 2, 3 or 4.
func (d *draft) few() int {
	n := 1
	for n < 4 && d.chance(0.45) {
		n++
	}
	return n
}

// follow applies an edit to the draft's idea of the document.
func (d *draft) follow(e text.Edit) {
	d.text, d.edits = e.Apply(d.text), append(d.edits, e)
	d.changed = slices.DeleteFunc(slices.Clone(d.changed), func(span [2]int) bool { return span[1] >= e.Start && span[0] < e.End })
	for i, span := range d.changed {
		if span[0] >= e.End {
			d.changed[i] = [2]int{span[0] + text.Growth(e), span[1] + text.Growth(e)}
		}
	}
	d.changed = append(d.changed, [2]int{e.Start, e.Start + len(e.Text)})
}

// rewrite lands edits in the document's opening text. It must not have been
// edited yet.
func (d *draft) rewrite(edits ...text.Edit) {
	for _, e := range edits {
		d.Case.EditFile(d.path, e)
		d.follow(e)
	}
}

// edit sends edits as one notification.
func (d *draft) edit(edits ...text.Edit) {
	d.Case.Append(testcase.Step{Op: testcase.OpEdit, Path: d.path, Edits: edits})
	for _, e := range edits {
		d.follow(e)
	}
}

func (d *draft) do(op testcase.Op) { d.Case.Append(testcase.Step{Op: op, Path: d.path}) }

func (d *draft) notify(method string, params map[string]any) {
	d.Case.Append(testcase.Step{Op: testcase.OpNotify, Method: method, Params: params})
}

// turnTo makes another file the current document, and opens it if need be.
func (d *draft) turnTo(path string) {
	state := d.Case.StateAt(len(d.Case.Steps))
	open := opening(d.parent.original, path)
	if _, isOpen := state.Open[path]; !isOpen {
		d.Case.Append(open)
	}
	d.path, d.changed = path, nil
	d.text, _ = state.Text(path)
	if d.source = d.parent.source; d.text != d.source.Text {
		d.source = d.Mutator.source(languageOf(open), d.text)
	}
}

func (d *draft) tree() *syntax.Tree {
	if d.text == d.source.Text {
		return d.source.Tree
	}
	if tree := d.patchedTree(); tree != nil {
		return tree
	}
	return d.parse(d.source.Lang, d.text)
}

// patchedTree spares the parser what it does slowly: new code at the end, edits
// that bring in only a few tokens, and those that lie far apart, with all between
// them. It is nil for any others.
func (d *draft) patchedTree() *syntax.Tree {
	const few, near = 40, 256 // bytes
	source, typed := d.parent.source, 0
	if !source.Tree.HasGrammar() || d.Strategy.style != stage2.Living {
		return nil
	}
	for _, e := range d.edits {
		typed += len(e.Text)
	}
	if added, ok := strings.CutPrefix(d.text, source.Text); ok && typed > few {
		if more := d.parse(source.Lang, added); more.HasGrammar() {
			return source.Tree.Append(more)
		}
	}
	if typed > few && len(text.Diff(source.Text, d.text).Text) < typed+near {
		return nil
	}
	tree, content := source.Tree, source.Text
	for _, e := range d.edits {
		if !e.Fits(content) {
			return nil // They were made to another document.
		}
		content = e.Apply(content)
		tree = tree.Shift(e, content)
	}
	if content != d.text {
		return nil
	}
	return tree
}

func (d *draft) scene(tree *syntax.Tree) *stage2.Scene {
	return &stage2.Scene{Case: d.Case, Path: d.path, Text: d.text, Tree: tree, Changed: d.changed, Pairs: d.pairs}
}

// ask has Stage II aim about n operations at the document.
func (d *draft) ask(n int) { d.dispatcher.Ask(d.r, d.scene(d.tree()), n) }

// askAt adds one operation with the cursor at offset.
func (d *draft) askAt(method string, offset int) {
	d.dispatcher.AskAt(d.r, d.scene(nil), method, offset)
}

// finish asks the usual number of operations. It is true, for scenarios to return.
func (d *draft) finish() bool {
	d.ask(requestsPerChange)
	return true
}
