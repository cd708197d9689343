package seedgen

import (
	"maps"
	"slices"
	"time"

	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/recorder"
	"github.com/lspproxy/lspproxy/testcase"
)

// A mark is a moment that the user pointed out. It gets an episode of its own,
// with the steps that led up to it, wherever the other episodes were cut.
type mark struct {
	at     time.Duration
	lastID int
	// aim are steps at the marked place, which draw the mutators there.
	aim []timedStep
}

// A pastStep has been cut already, and knows how to be taken back.
type pastStep struct {
	timedStep
	disk             string
	document         testcase.Document
	existed, wasOpen bool
}

func (c *cutter) noteMark(e recorder.Event) {
	m := mark{at: e.At, lastID: c.lastID}
	if doc, open := c.now.Open[e.Path]; open {
		offset := offsetOf(doc.Text, e.Line, e.Column)
		params := map[string]any{
			"textDocument": map[string]any{"uri": testcase.URI(e.Path)},
			"position":     testcase.Place{Path: e.Path, Offset: offset},
		}
		m.aim = []timedStep{
			{Step: testcase.Step{Op: testcase.OpEdit, ID: -1, Path: e.Path, Edits: []text.Edit{{Start: offset, End: offset}}}},
			{Step: testcase.Step{Op: testcase.OpRequest, ID: -1, Method: "textDocument/hover", Params: params}},
		}
	}
	c.marks = append(c.marks, m)
}

// offsetOf returns the place nearest to a line and a byte column, both from 1.
func offsetOf(s string, line, column int) int {
	offset, _ := text.NewMapper(s, text.UTF8).PositionOffset(text.Position{Line: max(line, 1) - 1, Character: max(column, 1) - 1})
	return offset
}

// remember keeps a step that is about to be applied to c.before, for later marks.
func (c *cutter) remember(s timedStep) {
	past := pastStep{timedStep: s}
	past.disk, past.existed = c.before.Disk[s.Path]
	past.document, past.wasOpen = c.before.Open[s.Path]
	if len(c.marks) == 0 {
		c.past = c.past[max(0, len(c.past)-maxSteps):]
	}
	c.past = append(c.past, past)
}

func (p pastStep) undo(state *testcase.State) {
	if delete(state.Disk, p.Path); p.existed {
		state.Disk[p.Path] = p.disk
	}
	if delete(state.Open, p.Path); p.wasOpen {
		state.Open[p.Path] = p.document
	}
}

// cutMarks makes the episodes of the marks from before a time.
func (c *cutter) cutMarks(before time.Duration) {
	for ; len(c.marks) > 0 && c.marks[0].at <= before; c.marks = c.marks[1:] {
		if episode := c.markedEpisode(c.marks[0]); episode != nil {
			c.done = append(c.done, episode)
		}
	}
}

func (c *cutter) markedEpisode(m mark) *testcase.Case {
	state := &testcase.State{Disk: maps.Clone(c.before.Disk), Open: maps.Clone(c.before.Open)}
	steps := make([]timedStep, len(c.past), len(c.past)+len(c.steps))
	for i, p := range slices.Backward(c.past) {
		p.undo(state)
		steps[i] = p.timedStep
	}
	steps = slices.DeleteFunc(append(steps, c.steps...), func(s timedStep) bool { return s.ID > m.lastID })
	start := max(0, len(steps)-maxSteps)
	for _, s := range steps[:start] {
		_ = state.Apply(&s.Step) // The converter has taken the same step.
	}
	if steps = append(steps[start:], m.aim...); len(state.Open) == 0 && !slices.ContainsFunc(steps, asksServer) {
		return nil
	}
	then := *c.converter
	then.before = state
	episode := (&cutter{converter: &then, lastUse: c.lastUse, project: newProject(state.Text)}).episode(steps)
	episode.Origin.Marked = true
	return episode
}
