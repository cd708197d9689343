package recorder

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"os"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/lspproxy/lspproxy/internal/frame"
	"github.com/lspproxy/lspproxy/recorder/internal/gate"
	"github.com/lspproxy/lspproxy/recorder/internal/tree"
)

// An encoder turns the bytes of all streams into lines, in the order in which
// their messages were completed.
type encoder struct {
	recorder *Recorder
	sides    map[Kind]*side
	now      time.Duration
	lines    []byte
	stderr   logStream
	policy   *tree.Policy
	gate     *gate.Gate
	root     string // as a reader of the session will see it
	snapshot *snapshot

	parent, editor int // process ids
	initializeID   []byte
	admitted       bool // the project's settings have been asked
	serving        bool // from initialize to shutdown
	spoken         bool // a message from the editor is stored
	masking        bool // the session says that strings are masked
}

type logStream struct {
	rest    []byte // the start of a character that the next read completes
	midLine bool
	late    bool // the line began in a pause
}

// A side runs a frame reader as a coroutine that pauses when it needs more bytes.
type side struct {
	unread []byte
	begun  bool // part of the next frame has arrived
	late   bool // and did so before a pause ended
	pause  func(struct{}) bool
	resume func() (struct{}, bool)
	end    func()
}

func (s *side) Read(p []byte) (int, error) {
	for len(s.unread) == 0 {
		if !s.pause(struct{}{}) {
			return 0, io.EOF
		}
	}
	n := copy(p, s.unread)
	s.unread, s.begun = s.unread[n:], true
	return n, nil
}

func newEncoder(r *Recorder) *encoder {
	e := &encoder{recorder: r, sides: map[Kind]*side{}, parent: os.Getppid(), policy: r.options.policy()}
	e.gate = gate.New(e.policy, e.store, func(work func()) { go r.guard(work) })
	for _, from := range []Kind{Client, Server} {
		s := new(side)
		s.resume, s.end = iter.Pull(func(pause func(struct{}) bool) {
			s.pause = pause
			e.readFrames(from, s)
		})
		e.sides[from] = s
	}
	return e
}

func (e *encoder) batch(b batch) {
	start := 0
	for _, c := range b.chunks {
		data := b.data[start:c.end]
		start, e.now = c.end, c.at
		if c.act != nil {
			c.act(e)
		} else if s := e.sides[c.from]; s != nil {
			s.unread = data
			s.resume()
		} else {
			e.writeStderr(data)
		}
	}
	e.flush()
}

func (e *encoder) finish(exit Event) {
	e.sides[Client].end()
	e.sides[Server].end()
	e.writeLog(Event{Kind: Stderr, Text: string(e.stderr.rest)})
	e.flush()
	paused := e.gate.Paused()
	if paused && !e.spoken {
		e.recorder.out.remove()
	}
	if !paused && e.snapshot != nil && !e.snapshot.finish() {
		e.write(Event{Kind: Gap, Text: "the server ended before the workspace was copied"})
	}
	e.now, exit.Crashed = exit.At, exit.Crashed && e.serving && !paused
	e.recorder.crashed.Store(exit.Crashed)
	e.write(exit)
	e.flush()
	e.recorder.out.close()
}

// release ends the coroutines, the gate and the snapshot.
func (e *encoder) release() {
	for _, s := range e.sides {
		s.end()
	}
	e.gate.Close()
	if e.snapshot != nil {
		e.snapshot.cancel()
	}
}

func (e *encoder) flush() {
	if len(e.lines) > 0 {
		e.recorder.out.add(e.lines)
		e.lines = reuse(e.lines)
	}
}

func (e *encoder) write(event Event) {
	event.At = e.now
	e.lines = appendLine(e.lines, event)
}

// writeLog writes as much of stderr or stray text as the gate allows.
func (e *encoder) writeLog(event Event) {
	event.Text = e.gate.Log(event.From == Client, event.Text)
	if e.noteMasking(); event.Text != "" {
		e.write(event)
	}
}

func (e *encoder) writeStderr(data []byte) {
	log := &e.stderr
	log.midLine = !bytes.HasSuffix(data, []byte("\n"))
	if log.late {
		var ended bool
		_, data, ended = bytes.Cut(data, []byte("\n"))
		log.late = !ended
	}
	data = append(log.rest, data...)
	whole := len(data)
	for i := max(0, whole-utf8.UTFMax+1); i < whole; i++ {
		if !utf8.FullRune(data[i:]) {
			whole = i
		}
	}
	e.writeLog(Event{Kind: Stderr, Text: string(data[:whole])})
	log.rest = bytes.Clone(data[whole:])
}

func (e *encoder) readFrames(from Kind, s *side) {
	for in := frame.NewReader(s, maxMessage); ; s.begun, s.late = in.Buffered() > 0, false {
		f, err := in.Next()
		hidden := s.late || e.gate.Paused()
		_, tooLarge := errors.AsType[*frame.TooLargeError](err)
		switch {
		case err == nil && f.Body != nil && json.Valid(f.Body):
			e.pass(gate.Scan(from == Client, f.Body), s.late)
		case hidden:
		case tooLarge:
			e.write(Event{Kind: Gap, From: from, Text: err.Error()})
		case errors.Is(err, io.ErrUnexpectedEOF):
			e.write(Event{Kind: Gap, From: from, Text: "the stream ended inside a message"})
		case f.Stray != nil:
			e.writeLog(Event{Kind: Stray, From: from, Text: string(f.Stray)})
		case f.Body != nil:
			e.writeLog(Event{Kind: Stray, From: from, Text: string(frame.Append(nil, f.Body))})
		}
		if err != nil && !tooLarge {
			return
		}
	}
}

func (e *encoder) pass(m gate.Message, late bool) {
	if e.observe(m); late {
		e.gate.PassLate(m)
	} else {
		e.gate.Pass(m)
	}
}

// writeMessage keeps the body as it is, except that it has to fit on one line.
// Valid JSON has line ends only where a space means the same.
func (e *encoder) writeMessage(from Kind, body []byte) {
	line := append(e.lines, `{"t":`...)
	line = strconv.AppendFloat(line, milliseconds(e.now), 'f', -1, 64)
	line = append(append(append(line, `,"kind":"`...), from...), `","msg":`...)
	line = append(line, body...)
	if body = line[len(line)-len(body):]; bytes.IndexByte(body, '\n') >= 0 || bytes.IndexByte(body, '\r') >= 0 {
		for i, c := range body {
			if c == '\n' || c == '\r' {
				body[i] = ' '
			}
		}
	}
	e.lines = append(line, "}\n"...)
}
