// Package conn exchanges messages with a server process without ever blocking
// on it: a server that floods, never reads or sends garbage costs a bounded
// amount of memory and time.
//
// One goroutine uses a Conn. Messages are queued, and move only during Await.
package conn

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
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
	// A server that writes this much text between two messages is not logging.
	maxStray = 1 << 20
)

var (
	// ErrClosed means that the server's output has ended.
	ErrClosed = errors.New("the server closed its output")
	// ErrTimeout means that the awaited condition did not come true in time.
	ErrTimeout = errors.New("the server did not answer in time")
	// ErrIdle is the ErrTimeout of a server that was not working either.
	ErrIdle = fmt.Errorf("%w, and is idle", ErrTimeout)
	// ErrGarbled means that a message was lost, or drowned in other output.
	ErrGarbled = errors.New("it writes something that is not LSP")
)

// A Handler takes a server's output.
type Handler struct {
	Message func(frame.Message)
	// Garbage gets what is no message, and a phrase that says what it is.
	Garbage func(problem string, data []byte)
}

// An arrival is a message, or else garbage.
type arrival struct {
	message frame.Message
	problem string
	data    []byte
	lost    bool
}

// A Conn is a connection to a server.
type Conn struct {
	process *launch.Process
	handle  Handler
	outbox  []byte
	writes  chan []byte
	reads   chan arrival
	closed  chan struct{}
	stderr  *stderrLog
	timer   *time.Timer
}

// New takes over a process. Await hands its output to handle.
func New(process *launch.Process, handle Handler) *Conn {
	c := &Conn{
		process: process,
		handle:  handle,
		writes:  make(chan []byte),
		reads:   make(chan arrival, 4),
		closed:  make(chan struct{}),
		stderr:  drain(process.Stderr),
		timer:   time.NewTimer(time.Hour),
	}
	go c.read()
	go c.write()
	return c
}

// Offline returns a connection to no process. It keeps what is sent, and every
// wait on it is over at once.
func Offline() *Conn { return &Conn{stderr: &stderrLog{}} }

// Unsent returns what is queued.
func (c *Conn) Unsent() []byte { return c.outbox }

func (c *Conn) read() {
	defer close(c.reads)
	for a := range arrivals(c.process.Stdout) {
		select {
		case c.reads <- a:
		case <-c.closed:
			return
		}
	}
}

func arrivals(output io.Reader) iter.Seq[arrival] {
	return func(yield func(arrival) bool) {
		frames := frame.NewReader(output, maxMessage)
		for stray, more := 0, true; more; {
			f, err := frames.Next()
			switch _, tooLarge := errors.AsType[*frame.TooLargeError](err); {
			case tooLarge:
				more = yield(arrival{problem: "a message is too large to read", data: []byte(err.Error()), lost: true})
			case err != nil:
				return
			case f.Body == nil:
				stray += len(f.Stray)
				more = yield(arrival{problem: "stray text on standard output", data: f.Stray, lost: stray > maxStray})
			default:
				a := arrival{}
				if a.message, err = frame.Scan(f.Body); err != nil {
					a = arrival{problem: "a message is not JSON-RPC, or not as long as its header says", data: f.Body, lost: true}
				}
				stray, more = 0, yield(a)
			}
		}
	}
}

// Feed hands a process's whole output to a handler.
func Feed(output io.Reader, handle Handler) {
	for a := range arrivals(output) {
		a.deliver(handle)
	}
}

func (a arrival) deliver(handle Handler) {
	if a.problem == "" {
		handle.Message(a.message)
	} else {
		handle.Garbage(a.problem, a.data)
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
	if c.process == nil {
		return nil
	}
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
		case a, ok := <-c.reads:
			if !ok {
				return ErrClosed
			}
			if a.deliver(c.handle); a.lost {
				return ErrGarbled
			}
		case <-c.timer.C:
			if err := watch.stalled(c.process.CPU(), limit, c.process.Runnable()); err != nil {
				return err
			}
			c.timer.Reset(limit / checksPerLimit)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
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

// PeekStderr returns what NewStderr would, and leaves it for that.
func (c *Conn) PeekStderr() string {
	c.stderr.mu.Lock()
	defer c.stderr.mu.Unlock()
	return string(c.stderr.recent)
}

// NewStderr returns the start of what the server has logged since the last call.
// If it is to be complete, the call waits for a moment of silence.
func (c *Conn) NewStderr(complete bool) string {
	const silence, tries = 10 * time.Millisecond, 10
	logged := c.stderr.take()
	for i := 0; complete && i < tries; i++ {
		time.Sleep(silence)
		more := c.stderr.take()
		if logged += more; more == "" {
			break
		}
	}
	return logged
}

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
