package logimport

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lspproxy/lspproxy/recorder"
)

// maxHeld is ten times the lines that clangd logs before its first message.
const maxHeld = 200

// text gives output to the run that was last heard of in its channel. What a
// server says as it starts waits for its first message.
func (r *router) text(e *entry) {
	c := e.channel
	c.log.stderr.add(e.text)
	if len(e.command) > 0 {
		r.stderrOf(e)
		return
	}
	last := c.last
	if last != nil && last.finished {
		last = nil
	}
	if e.kind == bannerEntry {
		c.held = []*entry{e}
	} else if len(c.held) > 0 || last == nil && e.format != nil {
		if len(c.held) < maxHeld && len(e.text) < maxMessage/maxHeld {
			c.held = append(c.held, e)
		}
	} else if last != nil {
		last.output(e)
		if twin := last.twin; twin != nil && twin.channel == c && !twin.finished {
			twin.output(e)
		}
	}
}

// stderrOf takes text from a named program. If the log has lost the start of
// runs, it is taken to be from one of those.
func (r *router) stderrOf(e *entry) {
	for _, wanted := range []func(*run) bool{
		func(run *run) bool { return len(run.command) > 0 && run.command[0] == e.command[0] },
		func(run *run) bool { return len(run.command) == 0 && resembles(run.name, e.command[0]) },
		func(run *run) bool { return len(run.command) == 0 },
	} {
		runs := slices.DeleteFunc(r.peers(e), func(run *run) bool { return !wanted(run) })
		// Servers that start through node or a wrapper have the same name here.
		style := outputStyle(e.text)
		rank := func(run *run) int { return run.activeAt + when(run.traits[style] && !run.stale, r.tick) }
		if run := latest(runs, rank); run != nil {
			put(run.traits, style, true)
			if len(run.command) == 0 && resembles(run.name, e.command[0]) {
				run.command = e.command
			}
			run.output(e)
			return
		}
	}
}

// lost marks a gap in a run, or else counts the message for the log as a whole.
func (r *router) lost(e *entry) {
	c := e.channel
	run := latest(r.peers(e), lastActive)
	if run != nil && run.ended {
		run = nil
	}
	switch {
	case e.format == nil:
	case e.kind == lostEntry && run != nil:
		run.lose(e, e.text)
	case e.kind == lostEntry:
		t := c.log.tally(e.format)
		t.lost, t.firstLoss = t.lost+1, cmp.Or(t.firstLoss, e.text)
	case e.format.name == "clangd" && slices.ContainsFunc(r.runs, isLive):
		// These lines are clangd's stderr, beside bodies that it or the editor logs.
		for _, held := range c.held {
			if c.last != nil && !c.last.finished {
				c.last.output(held)
			}
		}
		c.held = nil
	case run != nil:
		run.lose(e, fmt.Sprintf("%.80s at line %d has no body", e.text, e.line))
	default:
		t := c.log.tally(e.format)
		if t.bodiless++; e.fromClient() {
			t.lastAsked = clip(e.text)
		}
		c.held = nil
	}
}

// exit gives a status to the server that the editor has lost. Its successor may
// have started by then.
func (r *router) exit(e *entry) {
	lost := latest(r.runs, func(run *run) int {
		return when(run.channel == e.channel && run.closed && run.exit == nil, run.activeAt)
	})
	run := e.channel.last
	if lost != nil && run.phase == greeting && !run.closed {
		run = lost
	}
	for i := 0; i < 2 && run != nil; i, run = i+1, run.twin {
		run.closed, run.exit = true, &recorder.Event{Kind: recorder.Exit, Status: e.status, Signal: e.text}
	}
}
