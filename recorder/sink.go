package recorder

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"
)

// maxBacklog is how many bytes may wait for the disk: many minutes of editing.
const maxBacklog = 16 << 20

var errSlowDisk = errors.New("the disk is too slow: choose another folder with --sessions")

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
	name    string
	// The file is not made until it is wanted, so a pause from the start leaves none.
	wanted, ended    bool
	written, writing int64 // bytes
	paused           bool
	pauses           int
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
// of messages. It also waits out a pause, and reports whether the sink is still open.
func (s *sink) addWhenIdle(lines []byte) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for (len(s.backlog) > maxBatch || s.paused) && !s.closed {
		s.changed.Wait()
	}
	if !s.closed {
		s.backlog = append(s.backlog, lines...)
		s.changed.Broadcast()
	}
	return !s.closed
}

func (s *sink) change(apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	apply()
	s.changed.Broadcast()
}

func (s *sink) begin()  { s.change(func() { s.wanted = true }) }
func (s *sink) pause()  { s.change(func() { s.paused, s.pauses = true, s.pauses+1 }) }
func (s *sink) resume() { s.change(func() { s.paused = false }) }

// waitUntil returns with the lock held.
func (s *sink) waitUntil(ready func() bool) {
	for s.mu.Lock(); !ready(); {
		s.changed.Wait()
	}
}

// outsidePause calls read until a call has not overlapped a pause, and reports
// whether the sink is still open.
func (s *sink) outsidePause(read func()) bool {
	for seen := -1; ; read() {
		s.waitUntil(func() bool { return !s.paused || s.closed })
		open, undisturbed := !s.closed, seen == s.pauses
		seen = s.pauses
		if s.mu.Unlock(); !open || undisturbed {
			return open
		}
	}
}

func (s *sink) isPaused() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.paused
}

// sync waits until what is queued is in the file, and returns its name if it has one.
func (s *sink) sync() string {
	s.mu.Lock()
	target := s.written + int64(len(s.backlog)) + s.writing
	s.mu.Unlock()
	s.waitUntil(func() bool { return s.written >= target || s.ended || !s.wanted })
	defer s.mu.Unlock()
	if s.discard {
		return ""
	}
	return s.name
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
	defer s.change(func() { s.ended = true })
	s.waitUntil(func() bool { return s.wanted || s.closed })
	wanted := s.wanted && !s.discard
	if s.mu.Unlock(); !wanted {
		return
	}
	file, err := create()
	if err != nil {
		s.stop(fmt.Errorf("%w: choose another folder with --sessions", err))
		return
	}
	s.change(func() { s.name = file.Name() })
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
		s.waitUntil(func() bool { return len(s.backlog) > 0 || s.closed })
		lines, s.backlog = s.backlog, reuse(lines)
		s.writing = int64(len(lines))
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
		s.change(func() { s.written, s.writing = size, 0 })
	}
}

// reuse empties buf, and lets go of the memory that a rare large message took.
func reuse(buf []byte) []byte {
	if cap(buf) > 4*maxBatch {
		return nil
	}
	return buf[:0]
}
