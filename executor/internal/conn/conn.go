// Package conn exchanges messages with a server process without ever blocking
// on it: a server that floods, never reads or sends garbage costs a bounded
// amount of memory and time.
//
// One goroutine uses a Conn. Messages are queued, and move only during Await.
package conn

import (
	"context"
	"errors"
	"time"

	"github.com/lspproxy/lspproxy/executor/internal/launch"
	"github.com/lspproxy/lspproxy/internal/frame"
)

const (
	// maxMessage is several times the largest real replies: completion lists and
	// the semantic tokens of generated files.
	maxMessage = 64 << 20
	// A server that has this much to read is not reading: answers to it are dropped.
	maxBacklog = 16 << 20
	// patienceFactor bounds the wait for a server that is working but, on a busy
	// machine, has not had its limit's worth of processor time.
	patienceFactor = 6
)

var (
	// ErrClosed means that the server's output has ended.
	ErrClosed = errors.New("the server closed its output")
	// ErrTimeout means that the awaited condition did not come true in time.
	ErrTimeout = errors.New("the server did not answer in time")
)

// A Conn is a connection to a server.
type Conn struct {
	process *launch.Process
	handle  func(frame.Message)
	outbox  []byte
	writes  chan []byte
	reads   chan frame.Message
	closed  chan struct{}
	stderr  *stderrLog
	timer   *time.Timer
}

// New takes over a process. Await calls handle with each message from it.
func New(process *launch.Process, handle func(frame.Message)) *Conn {
	c := &Conn{
		process: process,
		handle:  handle,
		writes:  make(chan []byte),
		reads:   make(chan frame.Message, 4),
		closed:  make(chan struct{}),
		stderr:  drain(process.Stderr),
		timer:   time.NewTimer(time.Hour),
	}
	go c.read()
	go c.write()
	return c
}

func (c *Conn) read() {
	defer close(c.reads)
	frames := frame.NewReader(c.process.Stdout, maxMessage)
	for {
		f, err := frames.Next()
		if tooLarge := new(*frame.TooLargeError); err != nil && !errors.As(err, tooLarge) {
			return
		}
		if f.Body == nil {
			continue
		}
		m, err := frame.Scan(f.Body)
		if err != nil {
			continue
		}
		select {
		case c.reads <- m:
		case <-c.closed:
			return
		}
	}
}

func (c *Conn) write() {
	for data := range c.writes {
		if data == nil {
			c.process.Stdin.Close()
		}
		_, _ = c.process.Stdin.Write(data) // A dead server shows as the end of its output.
	}
}

// Send queues a message.
func (c *Conn) Send(body []byte) { c.outbox = frame.Append(c.outbox, body) }

// Answer queues a response, unless the server has stopped reading.
func (c *Conn) Answer(body []byte) {
	if len(c.outbox) < maxBacklog {
		c.Send(body)
	}
}

// SendRaw queues bytes as they are.
func (c *Conn) SendRaw(data []byte) { c.outbox = append(c.outbox, data...) }

// Await moves messages until all queued ones are on their way and done returns
// true. It gives up when the server has been idle for limit, or has used that
// much processor time.
func (c *Conn) Await(ctx context.Context, limit time.Duration, done func() bool) error {
	var watch stallWatch
	c.timer.Reset(limit / checksPerLimit)
	for len(c.outbox) > 0 || !done() {
		var writes chan []byte
		if len(c.outbox) > 0 {
			writes = c.writes
		}
		select {
		case writes <- c.outbox:
			c.outbox = nil
		case m, ok := <-c.reads:
			if !ok {
				return ErrClosed
			}
			c.handle(m)
		case <-c.timer.C:
			if watch.stalled(c.process.CPU(), limit) {
				return ErrTimeout
			}
			c.timer.Reset(limit / checksPerLimit)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

const checksPerLimit = 8

// A stallWatch tells a server that hangs from one that waits for a processor.
type stallWatch struct {
	checks      int
	first, last time.Duration
}

func (w *stallWatch) stalled(cpu, limit time.Duration) bool {
	interval := limit / checksPerLimit
	if w.checks++; w.checks == 1 {
		w.first = cpu
	}
	idle := cpu-w.last < interval/20
	w.last = cpu
	spent := cpu-w.first+interval >= limit*9/10
	return w.checks >= checksPerLimit && (idle || spent) || w.checks >= checksPerLimit*patienceFactor
}

// HangUp ends the server's input after what was already handed over.
func (c *Conn) HangUp(limit time.Duration) {
	select {
	case c.writes <- nil:
	case <-time.After(limit):
	}
}

// ForgetStderr drops all but the last lines of what the server has logged.
func (c *Conn) ForgetStderr() { c.stderr.forget() }

// Close kills the server and returns what it logged.
func (c *Conn) Close() (stderr string) {
	close(c.closed)
	c.process.Kill()
	stderr = c.stderr.wait()
	c.process.Close()
	close(c.writes)
	c.timer.Stop()
	return stderr
}
