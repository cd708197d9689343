package recorder

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"go.lsp.dev/uri"

	"github.com/lspproxy/lspproxy/internal/control"
	"github.com/lspproxy/lspproxy/internal/workspace"
)

// listen lets commands reach the recorder until it finishes.
func (r *Recorder) listen() {
	stop, err := control.Folder(r.options.ControlDir).Listen(r.answer)
	if err != nil && r.options.Warn != nil {
		r.options.Warn(err.Error())
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stopListening = stop
}

// answer carries out a request in its turn among the bytes, and returns once the
// file shows its effect.
func (r *Recorder) answer(request control.Request) (reply control.Reply) {
	done := make(chan bool, 1)
	r.mu.Lock()
	if !r.stopped {
		act := func(e *encoder) { done <- e.obey(request) }
		r.batch.chunks = append(r.batch.chunks, chunk{at: time.Since(r.started), end: len(r.batch.data), act: act})
	}
	r.mu.Unlock()
	notify(r.wake)
	notify(r.hurry)
	select {
	case reply.Open = <-done:
	case <-r.encoded:
	}
	session := r.out.sync()
	r.mu.Lock()
	defer r.mu.Unlock()
	if reply.Relay = r.status; session != "" {
		reply.Session, _ = filepath.Abs(session)
	}
	if r.stopped {
		reply.State, reply.Reason = control.Off, cmp.Or(reply.Reason, "the server has ended")
	}
	return reply
}

// report changes what the recorder says about itself.
func (r *Recorder) report(change func(status *control.Relay)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.status)
}

// obey reports whether the request's file is open.
func (e *encoder) obey(request control.Request) (open bool) {
	defer e.flush()
	if e.checkPause(); request.Mark != nil && !e.gate.Paused() {
		e.mark(*request.Mark)
	}
	return request.File != "" && e.gate.Find(request.File) != ""
}

func (e *encoder) mark(m control.Mark) {
	event := Event{Kind: Mark, Text: m.Note}
	if m.File != "" && !e.policy.Withholds(m.File) {
		event.Path, _ = workspace.Relative(e.root, cmp.Or(e.gate.Find(m.File), string(uri.File(m.File))))
		event.Line, event.Column = m.Line, m.Column
	}
	e.write(event)
	e.recorder.report(func(s *control.Relay) { s.Marks++ })
}

// checkPause pauses or resumes, if the user has asked for that.
func (e *encoder) checkPause() {
	r := e.recorder
	paused, state := control.Folder(r.options.ControlDir).Paused(e.parent, e.editor), control.Recording
	switch {
	case paused && !e.gate.Paused():
		r.out.pause()
		e.write(Event{Kind: Pause})
		e.gate.Pause()
	case !paused && e.gate.Paused():
		e.resume()
	}
	if paused {
		state = control.Paused
	} else {
		r.out.begin()
	}
	r.report(func(s *control.Relay) { s.State = state })
}

func (e *encoder) resume() {
	for _, s := range e.sides {
		s.late = s.begun
	}
	e.stderr.rest, e.stderr.late = nil, e.stderr.midLine
	e.write(Event{Kind: Resume})
	e.gate.Resume()
	e.flush()
	e.recorder.out.resume()
	if e.snapshot != nil {
		notify(e.snapshot.resumed)
	}
}

// meetEditor takes the editor's process id from initialize. It need not be the
// relay's parent, so it may bring a pause.
func (e *encoder) meetEditor(params []byte) {
	var p struct{ ProcessID int }
	if _ = json.Unmarshal(params, &p); p.ProcessID > 0 && p.ProcessID != os.Getpid() { // It may be null.
		e.editor = p.ProcessID
		e.recorder.report(func(s *control.Relay) { s.Editor = e.editor })
		e.checkPause()
	}
}
