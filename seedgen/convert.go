package seedgen

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/lspproxy/lspproxy/internal/frame"
	"github.com/lspproxy/lspproxy/internal/reply"
	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/internal/workspace"
	"github.com/lspproxy/lspproxy/recorder"
	"github.com/lspproxy/lspproxy/testcase"
)

// notSteps are the editor's messages that the executor sends by itself, or that
// carry a token which only the recorded server knew.
var notSteps = []string{"initialize", "initialized", "shutdown", "exit", "$/progress", "window/workDoneProgress/cancel"}

// A timedStep has an ID that is unique in its session.
type timedStep struct {
	testcase.Step
	at time.Duration
	// about is the document that the step concerns, if any.
	about string
}

// A converter turns the events of one session into steps.
type converter struct {
	command []string
	tracker workspace.Tracker
	root    relocator
	editor  editor
	replies replies
	mapper  *text.Mapper
	mapped  text.Encoding

	// steps lead from before to now.
	before, now *testcase.State
	steps       []timedStep
	lastID      int
	at          time.Duration

	// touched holds the paths whose first text some step relies on.
	touched  map[string]bool
	isFolder map[string]bool
	// waiting holds the unanswered requests by their id on the wire, and blocker
	// is the one that the editor has sent nothing after.
	waiting map[string]source
	blocker int
	// version is the step that last opened or changed each document.
	version map[string]int
}

func newConverter(h recorder.Header) *converter {
	empty := &testcase.Case{}
	return &converter{
		command: h.Command, replies: replies{}, before: empty.StateAt(0), now: empty.StateAt(0),
		touched: map[string]bool{}, isFolder: map[string]bool{}, waiting: map[string]source{}, version: map[string]int{},
	}
}

func (c *converter) feed(e recorder.Event) {
	c.at = max(c.at, e.At)
	switch e.Kind {
	case recorder.Client:
		if m, err := frame.Scan(e.Message); err == nil {
			c.fromEditor(m)
		}
	case recorder.Server:
		if m, err := frame.Scan(e.Message); err == nil {
			c.fromServer(m)
		}
	case recorder.File, recorder.Change, recorder.Remove:
		c.fromDisk(e)
	case recorder.Pause:
		c.blocker = 0 // The pause hides its reply.
	case recorder.Alias:
		c.root = c.root.with(e.Text)
	}
}

// add appends a step, which the caller has made possible, and returns its ID.
func (c *converter) add(step testcase.Step, about string) int {
	if step.Op != testcase.OpDisk {
		for i := len(c.steps) - 1; c.blocker != 0 && i >= 0 && c.steps[i].ID >= c.blocker; i-- {
			c.steps[i].Async = c.steps[i].ID == c.blocker
		}
		c.blocker = 0
	}
	c.lastID++
	step.ID = c.lastID
	_ = c.now.Apply(&step)
	c.touched[step.Path] = true
	c.steps = append(c.steps, timedStep{step, c.at, about})
	return step.ID
}

func (c *converter) fromEditor(m frame.Message) {
	update := c.tracker.Client(m)
	if root := c.tracker.Root(); root != c.root.root {
		c.root = newRelocator(root)
	}
	c.editor.said(m)
	switch {
	case update.Action != workspace.None:
		c.sync(update, m)
	case m.IsResponse() || slices.Contains(notSteps, m.Method):
	case m.Method == "$/cancelRequest":
		var p struct{ ID json.RawMessage }
		_ = json.Unmarshal(m.Params, &p) // Without an id there is no target.
		if target := c.waiting[string(p.ID)].step; target != 0 {
			c.add(testcase.Step{Op: testcase.OpCancel, Target: target}, "")
		}
	case m.IsRequest():
		params, about := c.params(m.Method, reply.Decode(m.Params))
		c.blocker = c.add(testcase.Step{Op: testcase.OpRequest, Method: m.Method, Params: params}, about)
		c.waiting[string(m.ID)] = source{step: c.blocker, method: m.Method, about: about}
	default:
		params, about := c.params(m.Method, reply.Decode(m.Params))
		c.add(testcase.Step{Op: testcase.OpNotify, Method: m.Method, Params: params}, about)
	}
}

func (c *converter) fromServer(m frame.Message) {
	c.tracker.Server(m)
	c.editor.asked(m)
	if asked, ok := c.waiting[string(m.ID)]; ok && m.IsResponse() {
		delete(c.waiting, string(m.ID))
		if c.blocker == asked.step {
			c.blocker = 0
		}
		asked.result = m.Result
		c.replies.remember(asked)
	}
	if m.Method == published {
		var p struct {
			URI         string
			Diagnostics json.RawMessage
		}
		_ = json.Unmarshal(m.Params, &p) // Without a URI there is no version.
		if name, _ := c.tracker.Path(p.URI); c.version[name] != 0 {
			c.replies.remember(source{step: c.version[name], method: published, about: name, result: p.Diagnostics})
		}
	}
}
