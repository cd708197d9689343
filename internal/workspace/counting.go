package workspace

import "github.com/lspproxy/lspproxy/internal/text"

// encodings begins with the protocol's default.
var encodings = [...]text.Encoding{text.UTF16, text.UTF8, text.UTF32}

const (
	// A position past the end of a line is legal, so it is only a hint that the
	// encoding is wrong. One inside a character is proof.
	hint, proof = 1, 2
	// hopeless is the lead in doubt at which an encoding is no longer followed:
	// its text is garbled for good, and following it costs a pass per change.
	hopeless = 8 * proof
)

// counting works out the unit in which an editor really counts. It applies each
// change in every encoding, and believes the agreed one until another fits
// better. The text is then right even if the evidence comes late.
type counting struct {
	agreed  int
	doubt   [len(encodings)]int
	dropped [len(encodings)]bool
}

func (c *counting) best() int {
	best, least := c.agreed, c.doubt[c.agreed]-hint
	for i, doubt := range c.doubt {
		if !c.dropped[i] && doubt < least {
			best, least = i, doubt
		}
	}
	return best
}

// apply applies a change to doc and returns it as an edit.
func (c *counting) apply(doc *Document, change contentChange) text.Edit {
	if change.Range == nil {
		return doc.replace(change.Text)
	}
	var edits [len(encodings)]text.Edit
	before := doc.readings
	for i, enc := range encodings {
		if c.dropped[i] {
			continue
		}
		m := text.NewMapper(before[i], enc)
		c.doubt[i] += max(misfit(m, enc, change.Range.Start), misfit(m, enc, change.Range.End))
		edits[i] = m.RangeEdit(*change.Range, change.Text)
		if i > 0 && !c.dropped[0] && edits[i] == edits[0] && before[i] == before[0] {
			doc.readings[i] = doc.readings[0]
		} else {
			doc.readings[i] = edits[i].Apply(before[i])
		}
	}
	best := c.best()
	for i, doubt := range c.doubt {
		c.dropped[i] = c.dropped[i] || i != c.agreed && doubt > c.doubt[best]+hopeless
	}
	edit := edits[best]
	if before[best] != doc.Text {
		edit = text.Diff(doc.Text, doc.readings[best])
	}
	doc.Text = doc.readings[best]
	return edit
}

// confirm takes the text that the editor says it saved, and returns the edit
// that corrects doc, if that needs one.
func (c *counting) confirm(doc *Document, saved string) []text.Edit {
	for i, reading := range doc.readings {
		if reading != saved {
			c.doubt[i] += proof
		}
	}
	if edit := doc.replace(saved); edit.Start < edit.End || edit.Text != "" {
		return []text.Edit{edit}
	}
	return nil
}

// misfit returns how strongly p speaks against the encoding of m.
func misfit(m *text.Mapper, enc text.Encoding, p text.Position) int {
	if _, exact := m.PositionOffset(p); exact || p.Line < 0 || p.Line >= m.Lines() {
		return 0
	}
	line := m.Line(p.Line)
	if p.Character < enc.Len(line) {
		return proof
	}
	for _, other := range encodings {
		if p.Character == other.Len(line) {
			return proof
		}
	}
	return hint
}
