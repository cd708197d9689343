package mutate

import (
	"strings"
	"unicode/utf8"

	"github.com/lspproxy/lspproxy/fuzzcore/internal/choose"
	"github.com/lspproxy/lspproxy/internal/habits"
	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/testcase"
)

const (
	// Only the last maxKeys characters of a change are typed or deleted one by one.
	maxKeys = 24
	// Each request while typing costs a parse, so there are only so many.
	maxInterruptions = 4
)

// A delivery brings one change to the server.
type delivery func(*draft, text.Edit)

// deliver makes a scenario of a delivery.
func deliver(d *draft, how delivery) bool {
	e, ok := d.propose()
	if !ok {
		return false
	}
	how(d, e)
	return d.finish()
}

func paste(d *draft) bool     { return deliver(d, pasted) }
func typeKeys(d *draft) bool  { return deliver(d, typed) }
func backspace(d *draft) bool { return deliver(d, backspaced) }
func undo(d *draft) bool      { return deliver(d, undone) }
func fullText(d *draft) bool  { return deliver(d, sentWhole) }

// habitual makes a few edits in the ways that the recordings show.
func habitual(d *draft) bool {
	deliveries := map[habits.EditKind]delivery{
		habits.Typed: typed, habits.Backspaced: backspaced, habits.Pasted: pasted, habits.Replaced: pasted,
		habits.Deleted: deleted, habits.Undone: undone, habits.Batched: inTwoParts, habits.FullText: sentWhole,
	}
	for range d.few() {
		kind, known := d.Habits.EditKind(d.r)
		e, ok := d.propose()
		if !known || !ok {
			return false
		}
		deliveries[kind](d, e)
	}
	return d.finish()
}

func batch(d *draft) bool {
	edits := d.proposeMany(2 + d.r.IntN(4))
	d.edit(edits...)
	return len(edits) > 1 && d.finish()
}

func pasted(d *draft, e text.Edit) {
	if d.chance(0.1) {
		// An editor that shows tokens asks for their difference after each change.
		d.askAt("textDocument/semanticTokens/full", 0)
		defer d.askAt("textDocument/semanticTokens/full/delta", 0)
	}
	d.edit(e)
}

func deleted(d *draft, e text.Edit) { d.edit(text.Edit{Start: e.Start, End: e.End}) }

func inTwoParts(d *draft, e text.Edit) {
	d.edit(text.Edit{Start: e.Start, End: e.End}, text.Edit{Start: e.Start, End: e.Start, Text: e.Text})
}

func sentWhole(d *draft, e text.Edit) {
	d.edit(e)
	d.Case.Steps[len(d.Case.Steps)-1].Full = true
}

// undone makes a change, takes it back, and often makes it again.
func undone(d *draft, e text.Edit) {
	inverse := text.Invert(e, d.text)
	d.edit(e)
	d.ask(requestsPerChange / 3)
	d.edit(inverse)
	if d.chance(0.5) {
		d.edit(e)
	}
}

// typed replaces the selection key by key, and asks what an editor would.
func typed(d *draft, e text.Edit) {
	split := text.Floor(e.Text, len(e.Text)-maxKeys)
	if split > 0 || e.End > e.Start {
		d.edit(text.Edit{Start: e.Start, End: e.End, Text: e.Text[:split]})
	}
	cursor, left := e.Start+split, maxInterruptions
	for _, key := range e.Text[split:] {
		d.edit(text.Edit{Start: cursor, End: cursor, Text: string(key)})
		cursor += utf8.RuneLen(key)
		if method := d.promptedBy(key); method != "" && left > 0 {
			d.askAt(method, cursor)
			left--
		}
	}
	d.changed = [][2]int{{e.Start, cursor}}
}

// promptedBy returns the request that an editor might send after a key.
func (d *draft) promptedBy(key rune) string {
	switch {
	case strings.ContainsRune("(,<{", key):
		return "textDocument/signatureHelp"
	case strings.ContainsRune(".>:#@/", key), (key >= utf8.RuneSelf || syntax.IsWordByte(byte(key))) && d.chance(0.15):
		return "textDocument/completion"
	case strings.ContainsRune("\n;}", key):
		return "textDocument/onTypeFormatting"
	}
	return ""
}

// backspaced deletes the selection from its end, and pastes what replaces it.
func backspaced(d *draft, e text.Edit) {
	cursor := e.End
	for keys := 0; cursor > e.Start && keys < maxKeys; keys++ {
		previous := text.Floor(d.text, cursor-1)
		d.edit(text.Edit{Start: previous, End: cursor})
		cursor = previous
		if d.chance(float64(maxInterruptions) / (2 * maxKeys)) {
			d.askAt(choose.One(d.r, []string{"textDocument/completion", "textDocument/signatureHelp"}), cursor)
		}
	}
	if cursor > e.Start || e.Text != "" {
		d.edit(text.Edit{Start: e.Start, End: cursor, Text: e.Text})
	}
}

// overlap leaves requests running while the text changes, and cancels some.
func overlap(d *draft) bool {
	for _, e := range d.proposeMany(d.few()) {
		from := len(d.Case.Steps)
		d.ask(requestsPerChange / 3)
		var cancels []testcase.Step
		for i := range d.Case.Steps[from:] {
			if step := &d.Case.Steps[from+i]; step.Op == testcase.OpRequest {
				step.Async = true
				if d.chance(0.4) {
					cancels = append(cancels, testcase.Step{Op: testcase.OpCancel, Target: step.ID})
				}
			}
		}
		d.Case.Append(cancels...)
		d.edit(e)
	}
	return len(d.changed) > 0 && d.finish()
}
