package recorder

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// batchDelay is how long bytes wait for others to join them. It keeps the
	// recorder from waking for each message, and is a fifth of the 50 ms that
	// SIGKILL may cost a session.
	batchDelay = 10 * time.Millisecond
	// maxBatch is about as many bytes as are encoded in batchDelay.
	maxBatch = 1 << 20
	// patience is how long the relay ever waits for the recorder. Only a bug or
	// a dead disk takes this long.
	patience = 3 * time.Second
)

// Options configure a [Recorder].
type Options struct {
	// Dir is the folder for the session file. It is created if need be.
	Dir string
	// Command is the server's command line.
	Command []string
	// Scope, unless nil, is asked once what to record, as soon as the workspace
	// root is known and before the message that names it is written. Nil records
	// the messages and no snapshot. An error discards the session.
	Scope func(root string) (Scope, error)
	// Created, unless nil, is called in the background once the file exists.
	Created func()
	// Warn, unless nil, is told why the recording stopped, at most once.
	Warn func(message string)
}

// A Scope says how much of a workspace is recorded.
type Scope struct {
	// Skip discards the whole session.
	Skip bool
	// SnapshotSize is the budget in bytes for copies of files. Zero copies none.
	SnapshotSize int64
	// Exclude holds .gitignore patterns for files that are never copied.
	Exclude []string
}

// A Recorder writes one session. Its methods are safe for concurrent use, and
// none fails: whatever goes wrong stops the recording and nothing else.
//
// Bytes pass through two queues. The first feeds the encoder, which needs only
// the processor, and holds back a flood to that speed. The second feeds the
// disk, and holds back nothing: if it overflows, the recording stops.
type Recorder struct {
	options Options
	started time.Time
	out     *sink
	wake    chan struct{} // the batch is no longer empty
	hurry   chan struct{} // the batch is full, or the last
	encoded chan struct{} // closed when the encoder has ended
	warned  sync.Once
	serving atomic.Bool // from initialize to shutdown

	mu      sync.Mutex
	batch   batch
	taken   chan struct{} // closed when the encoder takes the batch
	stopped bool
	exit    *Event
}

// A batch is reads in the order in which they happened.
type batch struct {
	data   []byte
	chunks []chunk
}

type chunk struct {
	at   time.Duration
	from Kind
	end  int
}

// Start begins a session. It does not wait for the disk.
func Start(options Options) *Recorder {
	return startWith(options, func(header Header) (sessionFile, error) { return create(options.Dir, header) })
}

func startWith(options Options, create func(Header) (sessionFile, error)) *Recorder {
	r := &Recorder{
		options: options, started: time.Now(),
		wake: make(chan struct{}, 1), hurry: make(chan struct{}, 1),
		encoded: make(chan struct{}), taken: make(chan struct{}),
	}
	cwd, _ := os.Getwd()
	header := Header{Started: r.started.UTC(), Command: options.Command, Dir: cwd}
	r.out = newSink(header, r.stop)
	go r.guard(func() {
		r.out.run(func() (sessionFile, error) { return create(header) }, options.Created)
	})
	go r.guard(r.encode)
	return r
}

// Record takes bytes as they were read from Client, Server or Stderr. It copies
// them and returns.
func (r *Recorder) Record(from Kind, data []byte) {
	r.mu.Lock()
	for len(r.batch.data) >= maxBatch && !r.stopped {
		taken := r.taken
		r.mu.Unlock()
		notify(r.hurry)
		if !await(taken) {
			r.stop(errors.New("the recorder is stuck"))
		}
		r.mu.Lock()
	}
	defer r.mu.Unlock()
	if r.stopped {
		return
	}
	if len(r.batch.chunks) == 0 {
		notify(r.wake)
	}
	r.batch.data = append(r.batch.data, data...)
	r.batch.chunks = append(r.batch.chunks, chunk{time.Since(r.started), from, len(r.batch.data)})
}

// Finish records the server's end, which signal caused unless it is nil, and
// waits a few seconds at most for everything to reach the file.
func (r *Recorder) Finish(status int, signal os.Signal) {
	exit := Event{At: time.Since(r.started), Kind: Exit, Status: status}
	if signal != nil {
		exit.Signal = signal.String()
	}
	r.mu.Lock()
	r.exit, r.stopped = &exit, true
	r.mu.Unlock()
	notify(r.wake)
	notify(r.hurry)
	if !await(r.encoded) {
		r.stop(errors.New("the recorder is stuck"))
	}
	if r.out.close(); !await(r.out.done) {
		r.stop(errSlowDisk)
	}
}

// CutShort returns the session's file if, once finished, it is whole and shows a
// server that ended between initialize and shutdown.
func (r *Recorder) CutShort() (path string, ok bool) {
	r.out.mu.Lock()
	defer r.out.mu.Unlock()
	return r.out.whole, r.out.whole != "" && r.serving.Load()
}

// encode turns batches into events until the recording ends.
func (r *Recorder) encode() {
	defer close(r.encoded)
	e := newEncoder(r)
	defer e.release()
	var b batch
	for last := false; !last; {
		<-r.wake
		select {
		case <-time.After(batchDelay):
		case <-r.hurry:
		}
		r.mu.Lock()
		b, r.batch = r.batch, batch{b.data[:0], b.chunks[:0]}
		close(r.taken)
		r.taken, last = make(chan struct{}), r.stopped
		exit := r.exit
		r.mu.Unlock()
		e.batch(b)
		if exit != nil {
			e.finish(*exit)
		}
	}
}

// stop ends the recording with a gap, and says why.
func (r *Recorder) stop(cause error) {
	r.halt()
	r.out.abort(Event{At: time.Since(r.started), Kind: Gap, Text: "the recording stopped: " + cause.Error()})
	r.warned.Do(func() {
		if r.options.Warn != nil {
			r.options.Warn(fmt.Sprintf("recording stopped, the server goes on: %v", cause))
		}
	})
}

// halt refuses further bytes and frees whoever waits to add some.
func (r *Recorder) halt() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stopped = true
	close(r.taken)
	r.taken = make(chan struct{})
	notify(r.wake)
}

// guard keeps a bug in work from taking the relay with it.
func (r *Recorder) guard(work func()) {
	defer func() {
		if cause := recover(); cause != nil {
			r.stop(fmt.Errorf("internal error: %v", cause))
		}
	}()
	work()
}

func notify(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// await reports whether c closed within patience.
func await(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	case <-time.After(patience):
		return false
	}
}
