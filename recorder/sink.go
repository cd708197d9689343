package recorder

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"unicode"
)

// maxBacklog is how many bytes may wait for the disk: many minutes of editing.
const maxBacklog = 16 << 20

var errSlowDisk = errors.New("the disk is too slow: choose another folder with --sessions")

type sessionFile interface {
	io.WriteCloser
	io.ReaderAt
	Truncate(size int64) error
	Name() string
}

// create makes a session file whose name sorts by time and tells the server.
func create(dir string, header Header) (sessionFile, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	server := "server"
	if len(header.Command) > 0 {
		server = strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || unicode.IsDigit(r) {
				return r
			}
			return '-'
		}, filepath.Base(header.Command[0]))
	}
	stem := fmt.Sprintf("%s-%.40s-%d", header.Started.Format("20060102-150405"), server, os.Getpid())
	for name, n := stem, 2; ; n++ {
		file, err := os.OpenFile(filepath.Join(dir, name+extension), os.O_RDWR|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o600)
		if !errors.Is(err, os.ErrExist) {
			return file, err
		}
		name = fmt.Sprintf("%s-%d", stem, n)
	}
}

// A sink carries whole lines to the file, so that nothing else waits for the disk.
type sink struct {
	stop func(cause error)
	done chan struct{}

	mu      sync.Mutex
	changed sync.Cond
	backlog []byte
	closed  bool
	discard bool
	gap     []byte // the last line, if the recording stopped early
	whole   string // the file, once it is written and has no such gap
}

func newSink(header Header, stop func(error)) *sink {
	s := &sink{stop: stop, done: make(chan struct{}), backlog: appendLine(nil, header)}
	s.changed.L = &s.mu
	return s
}

func appendLine(dst []byte, value json.Marshaler) []byte {
	line, err := value.MarshalJSON()
	if err != nil {
		panic(err) // Headers and events without a message hold nothing that can fail.
	}
	return append(append(dst, line...), '\n')
}

// add queues lines, or stops the recording if the disk has fallen too far behind.
func (s *sink) add(lines []byte) {
	s.mu.Lock()
	overflow := !s.closed && len(s.backlog) > maxBacklog
	if !s.closed && !overflow {
		s.backlog = append(s.backlog, lines...)
		s.changed.Broadcast()
	}
	s.mu.Unlock()
	if overflow {
		s.stop(errSlowDisk)
	}
}

// addWhenIdle is add for a caller that can wait, and so need not take the room
// of messages. It reports whether the sink is still open.
func (s *sink) addWhenIdle(lines []byte) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.backlog) > maxBatch && !s.closed {
		s.changed.Wait()
	}
	if !s.closed {
		s.backlog = append(s.backlog, lines...)
		s.changed.Broadcast()
	}
	return !s.closed
}

// close ends the file after what is queued.
func (s *sink) close() { s.end(nil, false) }

// abort ends the file after what is queued, with a gap.
func (s *sink) abort(gap Event) { s.end(appendLine(nil, gap), false) }

// remove deletes the file.
func (s *sink) remove() { s.end(nil, true) }

func (s *sink) end(gap []byte, discard bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.gap == nil {
		s.gap = gap
	}
	s.closed, s.discard = true, s.discard || discard
	s.changed.Broadcast()
}

func (s *sink) run(create func() (sessionFile, error), created func()) {
	defer close(s.done)
	file, err := create()
	if err != nil {
		s.stop(fmt.Errorf("%w: choose another folder with --sessions", err))
		return
	}
	if created != nil {
		var background sync.WaitGroup
		background.Go(created)
		defer background.Wait()
	}
	size, err := s.copyTo(file)
	if err != nil {
		s.stop(fmt.Errorf("%w: make room, or choose another folder with --sessions", err))
	}
	s.mu.Lock()
	gap, discard := s.gap, s.discard
	if gap == nil && !discard && err == nil {
		s.whole = file.Name()
	}
	s.mu.Unlock()
	if gap != nil && size > 0 {
		if _, err := file.Write(gap); err != nil {
			markFullFile(file, size, gap)
		}
	}
	if err := file.Close(); err != nil {
		s.stop(err)
	}
	if discard || size == 0 {
		_ = os.Remove(file.Name())
	}
}

// copyTo writes the backlog until the sink closes, and returns the file's size.
func (s *sink) copyTo(file sessionFile) (size int64, err error) {
	var lines []byte
	for {
		s.mu.Lock()
		for len(s.backlog) == 0 && !s.closed {
			s.changed.Wait()
		}
		lines, s.backlog = s.backlog, reuse(lines)
		s.changed.Broadcast()
		s.mu.Unlock()
		if len(lines) == 0 {
			return size, nil
		}
		n, err := file.Write(lines)
		if err != nil {
			size += int64(bytes.LastIndexByte(lines[:n], '\n') + 1)
			_ = file.Truncate(size)
			return size, err
		}
		size += int64(n)
	}
}

// markFullFile gives up the last lines of a file that cannot grow past size, to
// make room for the gap. It keeps the header, and only ever whole lines.
func markFullFile(file sessionFile, size int64, gap []byte) {
	tail := make([]byte, min(size, maxBatch))
	start := size - int64(len(tail))
	n, _ := file.ReadAt(tail, start)
	if end := bytes.LastIndexByte(tail[:max(0, n-len(gap))], '\n'); end >= 0 {
		size = start + int64(end) + 1
	}
	_ = file.Truncate(size)
	if _, err := file.Write(gap); err != nil {
		_ = file.Truncate(size)
	}
}

// reuse empties buf, and lets go of the memory that a rare large message took.
func reuse(buf []byte) []byte {
	if cap(buf) > 4*maxBatch {
		return nil
	}
	return buf[:0]
}
