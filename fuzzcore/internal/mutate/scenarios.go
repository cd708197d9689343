package mutate

import (
	"slices"

	"github.com/lspproxy/lspproxy/fuzzcore/internal/choose"
	"github.com/lspproxy/lspproxy/fuzzcore/internal/stage1"
	"github.com/lspproxy/lspproxy/fuzzcore/internal/stage2"
	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/testcase"
)

// A scenario is one way to make a mutant. It reports false if it does not apply.
type scenario struct {
	name string
	// share is its part of the campaign's time, before credit.
	share float64
	// disturbs is set if it makes the server read other files again, or restart.
	disturbs bool
	// near is set if it keeps most of the code, and the server's set-up.
	near bool
	play func(*draft) bool
	// round, if set, counts the forms that it takes in turn. Each opens up much code,
	// so every language gets them all early, whatever they cost.
	round func(*Mutator, *syntax.Language) int
}

// slowness is the presumed cost of a run, against an ordinary case.
func (s scenario) slowness(freshProcess bool) float64 {
	if s.disturbs && !freshProcess {
		return 20
	}
	return 1
}

func textScenarios() []scenario {
	return []scenario{
		{name: "opening text", share: 24, near: true, play: inOpeningText},
		{name: "paste", share: 8, near: true, play: paste},
	}
}

func livingScenarios() []scenario {
	return append(textScenarios(), []scenario{
		{name: "ask again", share: 5, near: true, play: (*draft).finish},
		{name: "many changes", share: 12, near: true, play: manyChanges},
		{name: "rework", share: 20, near: true, play: rework},
		{name: "unfinished", share: 8, near: true, play: unfinished},
		{name: "new code", share: 8, play: newCode},
		{name: "idioms", share: 20, play: changedIdioms(1, 2)},
		{name: "many idioms", share: 20, play: changedIdioms(3, 7)},
		{name: "type", share: 3, near: true, play: typeKeys},
		{name: "backspace", share: 1, near: true, play: backspace},
		{name: "undo", share: 1, play: undo},
		{name: "batch", share: 2, play: batch},
		{name: "full text", share: 1, play: fullText},
		{name: "habitual edits", share: 2, near: true, play: habitual},
		{name: "overlap and cancel", share: 1.5, play: overlap},
		{name: "accept offer", share: 3, near: true, play: acceptOffer},
		{name: "cross", share: 2, play: cross},
		{name: "parent's steps", share: 1.5, disturbs: true, play: underOldSteps},
		{name: "new program", share: 1, disturbs: true, play: newProgram},
		{name: "idiom alone", share: 2, disturbs: true, play: idiomAlone, round: loneIdioms},
		{name: "excerpt", share: 2, disturbs: true, play: excerpt},
		{name: "header", share: 1, disturbs: true, play: changeHeader},
		{name: "other file", share: 1.5, disturbs: true, play: otherFile},
		{name: "save and reopen", share: 0.5, disturbs: true, play: saveAndReopen},
		{name: "create, rename, delete", share: 1, disturbs: true, play: fileOperation},
		{name: "configuration", share: 1.5, disturbs: true, play: reconfigure, round: variantCount},
		{name: "profile", share: 1, disturbs: true, play: varyProfile},
	}...)
}

func inOpeningText(d *draft) bool {
	edits := d.proposeMany(d.few())
	d.rewrite(edits...)
	return len(edits) > 0 && d.finish()
}

// manyChanges gets more from one parse, most of whose cost does not depend on the text.
func manyChanges(d *draft) bool {
	edits := d.proposeMany(5 + d.r.IntN(8))
	d.rewrite(edits...)
	d.ask(2 * requestsPerChange)
	return len(edits) > 0
}

// rework makes several changes to a line or two, in one place or a few. Code that
// someone is working on is wrong in more than one way at once.
func rework(d *draft) bool {
	var edits []text.Edit
	for range d.few() {
		edits = append(edits, d.proposeIn(d.source.Passage(d.r), 1+d.few())...)
	}
	edits = apart(edits)
	d.rewrite(edits...)
	return len(edits) > 0 && d.finish()
}

// unfinished changes a line or two, and ends the document soon after, as it is while
// someone writes at its end. Whatever is open there is never closed.
func unfinished(d *draft) bool {
	const reach = 60 // bytes
	edits := d.proposeIn(d.source.Passage(d.r), 1+d.few())
	if len(edits) == 0 {
		return false
	}
	if end := text.Floor(d.text, edits[0].End+1+d.r.IntN(reach)); end > edits[0].End && end < len(d.text) {
		d.rewrite(text.Edit{Start: end, End: len(d.text)})
	}
	d.rewrite(edits...)
	return d.finish()
}

// newCode puts generated programs after the document, or in place of its body.
func newCode(d *draft) bool {
	lang := d.source.Lang
	if !lang.HasGrammar() {
		return false
	}
	e := text.Edit{Start: len(d.text), End: len(d.text)}
	for range d.few() + d.r.IntN(3) {
		program := stage1.Generate(d.r, lang, d.pool, d.FragmentRate)
		if lang.Prelude != "" { // Such a language allows its header only at the top.
			program = program[d.parser.Parse(lang, program).HeaderEnd():]
		}
		e.Text += "\n" + program
	}
	if d.chance(0.6) {
		e.Start = d.source.From
	}
	d.rewrite(e)
	return d.finish()
}

// newProgram starts the document afresh, without its header.
func newProgram(d *draft) bool {
	if !d.source.Lang.HasGrammar() {
		return false
	}
	d.rewrite(text.Edit{End: len(d.text), Text: stage1.Generate(d.r, d.source.Lang, d.pool, d.FragmentRate)})
	return d.finish()
}

// excerpt keeps a run of the document's top-level parts, and often drops its
// header. Small texts that include nothing run many times faster.
func excerpt(d *draft) bool {
	tree := d.source.Tree
	parts := slices.DeleteFunc(slices.Collect(tree.Children(0)), func(i int) bool { return tree.Nodes[i].Start < d.source.From })
	if len(parts) == 0 {
		return false
	}
	first := d.r.IntN(len(parts))
	last := first + d.r.IntN(len(parts)-first)
	head := text.Edit{Start: d.source.From, End: tree.Nodes[parts[first]].Start, Text: "\n"}
	if lang := d.source.Lang; lang != nil && lang.Prelude == "" && d.chance(0.7) {
		head.Start = 0
	}
	d.rewrite(text.Edit{Start: tree.Nodes[parts[last]].End, End: len(d.text), Text: "\n"}, head)
	return d.finish()
}

// changeHeader changes what the other scenarios leave alone.
func changeHeader(d *draft) bool {
	if d.source.From == 0 {
		return false
	}
	header := d.Mutator.source(d.source.Lang, d.text[:d.source.From])
	header.From = 0
	e, ok := d.proposeFor(header)
	if !ok {
		return false
	}
	d.edit(e)
	return d.finish()
}

// underOldSteps changes the code beneath the parent's own edits and requests.
func underOldSteps(d *draft) bool {
	c := d.parent.original
	i := slices.IndexFunc(c.Files, func(f testcase.File) bool { return f.Path == d.path })
	if i < 0 {
		return false
	}
	e, ok := d.proposeFor(d.Mutator.source(d.source.Lang, c.Files[i].Text))
	if !ok {
		return false
	}
	d.Case = c.Clone()
	d.Case.EditFile(d.path, e)
	return true
}

// cross plays another case's operations on this one's code.
func cross(d *draft) bool {
	script := stage2.ScriptOf(d.donor(), requestsPerChange, func(path, text string) *syntax.Tree {
		return d.parse(syntax.ByPath(path), text)
	})
	d.rewrite(d.proposeMany(d.r.IntN(2))...)
	d.dispatcher.Perform(d.r, d.scene(d.tree()), script)
	return len(d.Case.Steps) > 1
}

// acceptOffer makes an edit that the server proposed, and goes on from there.
func acceptOffer(d *draft) bool {
	offers := slices.DeleteFunc(slices.Clone(d.Case.Observed), func(o testcase.Observation) bool { return o.Kind != testcase.Offer })
	if len(offers) == 0 {
		return false
	}
	home := d.path
	byPath := map[string][]text.Edit{}
	var paths []string
	for _, span := range slices.Backward(choose.One(d.r, offers).Spans) {
		later := byPath[span.Path]
		if len(later) == 0 {
			paths = append(paths, span.Path)
		} else if span.End > later[len(later)-1].Start {
			return false // Its edits overlap.
		}
		byPath[span.Path] = append(later, span.Edit)
	}
	for _, path := range paths {
		if path != home {
			d.turnTo(path)
			d.edit(byPath[path]...)
		}
	}
	d.turnTo(home)
	if edits := byPath[home]; len(edits) > 0 {
		d.edit(edits...)
	}
	return d.finish()
}
