package recorder

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"path/filepath"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/lspproxy/lspproxy/internal/frame"
	"github.com/lspproxy/lspproxy/internal/workspace"
)

// An encoder turns the bytes of all streams into lines, in the order in which
// their messages were completed.
type encoder struct {
	recorder *Recorder
	sides    map[Kind]*side
	now      time.Duration
	lines    []byte
	stderr   []byte // the start of a character that the next read completes
	root     string
	snapshot *snapshot
}

// A side runs a frame reader as a coroutine that pauses when it needs more bytes.
type side struct {
	unread []byte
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
	s.unread = s.unread[n:]
	return n, nil
}

func newEncoder(r *Recorder) *encoder {
	e := &encoder{recorder: r, sides: map[Kind]*side{}}
	for _, from := range []Kind{Client, Server} {
		s := new(side)
		s.resume, s.end = iter.Pull(func(pause func(struct{}) bool) {
			s.pause = pause
			e.readFrames(from, frame.NewReader(s, maxMessage))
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
		if s := e.sides[c.from]; s != nil {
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
	if len(e.stderr) > 0 {
		e.write(Event{Kind: Stderr, Text: string(e.stderr)})
	}
	e.flush()
	if e.snapshot != nil && !e.snapshot.finish() {
		e.write(Event{Kind: Gap, Text: "the server ended before the workspace was copied"})
	}
	e.now = exit.At
	e.write(exit)
	e.flush()
	e.recorder.out.close()
}

// release ends the coroutines and the snapshot.
func (e *encoder) release() {
	for _, s := range e.sides {
		s.end()
	}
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

func (e *encoder) writeStderr(data []byte) {
	data = append(e.stderr, data...)
	whole := len(data)
	for i := max(0, whole-utf8.UTFMax+1); i < whole; i++ {
		if !utf8.FullRune(data[i:]) {
			whole = i
		}
	}
	if whole > 0 {
		e.write(Event{Kind: Stderr, Text: string(data[:whole])})
	}
	e.stderr = bytes.Clone(data[whole:])
}

func (e *encoder) readFrames(from Kind, in *frame.Reader) {
	for {
		f, err := in.Next()
		switch _, tooLarge := errors.AsType[*frame.TooLargeError](err); {
		case tooLarge:
			e.write(Event{Kind: Gap, From: from, Text: err.Error()})
		case errors.Is(err, io.ErrUnexpectedEOF):
			e.write(Event{Kind: Gap, From: from, Text: "the stream ended inside a message"})
			return
		case err != nil:
			return
		case f.Body == nil:
			e.write(Event{Kind: Stray, From: from, Text: string(f.Stray)})
		case !json.Valid(f.Body):
			e.write(Event{Kind: Stray, From: from, Text: string(frame.Append(nil, f.Body))})
		default:
			if e.writeMessage(from, f.Body); from == Client {
				e.observe(f.Body)
			}
		}
	}
}

// writeMessage keeps the body as it is, except that it has to fit on one line.
// Valid JSON has line ends only where a space means the same.
func (e *encoder) writeMessage(from Kind, body []byte) {
	if bytes.IndexByte(body, '\n') >= 0 || bytes.IndexByte(body, '\r') >= 0 {
		for i, c := range body {
			if c == '\n' || c == '\r' {
				body[i] = ' '
			}
		}
	}
	line := append(e.lines, `{"t":`...)
	line = strconv.AppendFloat(line, milliseconds(e.now), 'f', -1, 64)
	line = append(append(append(line, `,"kind":"`...), from...), `","msg":`...)
	e.lines = append(append(line, body...), "}\n"...)
}

// observe learns the root and the opened files from an editor's message.
func (e *encoder) observe(body []byte) {
	m, err := frame.Scan(body)
	if err != nil {
		return
	}
	switch m.Method {
	case "shutdown", "exit":
		e.recorder.serving.Store(false)
	case "initialize":
		e.recorder.serving.Store(true)
		e.enter(workspace.Root(m.Params), true)
	case "textDocument/didOpen":
		var p struct{ TextDocument struct{ URI string } }
		_ = json.Unmarshal(m.Params, &p) // Without a URI there is nothing to copy.
		e.enter(workspace.RootOf(p.TextDocument.URI), false)
		if rel, inside := workspace.Relative(e.root, p.TextDocument.URI); inside && e.snapshot != nil {
			e.snapshot.opened(rel)
		}
	}
}

// enter takes the first root that there is. One that the editor did not name is
// only where a file happens to be, so its subfolders are left alone.
func (e *encoder) enter(root string, named bool) {
	r := e.recorder
	if e.root != "" || root == "" {
		return
	}
	if e.root = root; r.options.Scope == nil {
		return
	}
	dir := filepath.FromSlash(root)
	scope, err := r.options.Scope(dir)
	switch {
	case err != nil:
		r.out.remove()
		r.stop(err)
	case scope.Skip:
		r.out.remove()
		r.halt()
	case scope.SnapshotSize > 0:
		if target, err := filepath.EvalSymlinks(dir); err == nil && target != dir {
			e.write(Event{Kind: Alias, Text: filepath.ToSlash(target)})
		}
		e.flush()
		e.snapshot = startSnapshot(r, dir, named, scope)
	}
}
