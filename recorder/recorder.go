package recorder

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lspproxy/lspproxy/internal/control"
	"github.com/lspproxy/lspproxy/internal/exitcode"
)

const (
	// batchDelay is how long bytes wait for others to join them. It keeps the
	// recorder from waking for each message, and is a fifth of the 50 ms that
	// SIGKILL may cost a session.
	batchDelay = 10 * time.Millisecond
	// maxBatch is about as many bytes as are encoded in batchDelay.
	maxBatch = 1 << 20
	// usualPatience is how long the relay ever waits for the recorder. Only a bug or
	// a dead disk takes this long.
	usualPatience = 3 * time.Second
)

// A Recorder writes one session. Its methods are safe for concurrent use, and
// none fails: whatever goes wrong stops the recording and nothing else.
//
// Bytes pass through two queues. The first feeds the encoder, which needs only
// the processor, and holds back a flood to that speed. The second feeds the
// disk, and holds back nothing: if it overflows, the recording stops.
type Recorder struct {
	options            Options
	started            time.Time
	out                *sink
	wake               chan struct{} // the batch is no longer empty
	hurry              chan struct{} // the batch is full, or the last
	encoded            chan struct{} // closed when the encoder has ended
	warned             sync.Once
	dismissed, crashed atomic.Bool

	mu      sync.Mutex
	batch   batch
	taken   chan struct{} // closed when the encoder takes the batch
	stopped bool
	exit    *Event
	status  control.Relay
	// stopListening is nil until the encoder has started.
	stopListening func()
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
	// act, unless nil, stands in for bytes: it is something to do at this point.
	act func(*encoder)
}

// Start begins a session. It does not wait for the disk.
func Start(options Options) *Recorder {
	return startWith(options, func(header Header) (sessionFile, error) { return create(options.Dir, header) })
}

func startWith(options Options, create func(Header) (sessionFile, error)) *Recorder {
	options.patience = cmp.Or(options.patience, usualPatience)
	r := &Recorder{
		options: options, started: time.Now(),
		wake: make(chan struct{}, 1), hurry: make(chan struct{}, 1),
		encoded: make(chan struct{}), taken: make(chan struct{}),
	}
	if len(options.Command) > 0 {
		r.status.Server = filepath.Base(options.Command[0])
	}
	cwd, _ := os.Getwd()
	header := Header{Started: r.started.UTC(), Command: options.Command, Dir: cwd}
	r.out = newSink(header, r.stop)
	r.spawn(r.out.done, func() {
		r.out.run(func() (sessionFile, error) { return create(header) }, options.Created)
	})
	r.spawn(r.encoded, r.encode)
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
		if !r.await(taken) {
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
	r.batch.chunks = append(r.batch.chunks, chunk{at: time.Since(r.started), from: from, end: len(r.batch.data)})
}

// Dismiss says that the editor has left, so the server's end will be no crash.
func (r *Recorder) Dismiss() { r.dismissed.Store(true) }

// Finish records the server's end, which signal caused unless it is nil, and
// waits a few seconds at most for everything to reach the file.
func (r *Recorder) Finish(status int, signal os.Signal) {
	exit := Event{At: time.Since(r.started), Kind: Exit, Status: status, Crashed: exitcode.Failed(status) && !r.dismissed.Load()}
	if signal != nil {
		exit.Signal = signal.String()
	}
	r.mu.Lock()
	r.exit, r.stopped = &exit, true
	r.mu.Unlock()
	notify(r.wake)
	notify(r.hurry)
	if !r.await(r.encoded) {
		r.stop(errors.New("the recorder is stuck"))
	}
	if r.out.close(); !r.await(r.out.done) {
		r.stop(errSlowDisk)
	}
	r.mu.Lock()
	stop := r.stopListening
	r.mu.Unlock()
	if stop != nil {
		stop()
	}
}

// Crashed returns the session's file if, once finished, it is whole and shows a
// server that failed between initialize and shutdown.
func (r *Recorder) Crashed() (path string, ok bool) {
	r.out.mu.Lock()
	defer r.out.mu.Unlock()
	return r.out.whole, r.out.whole != "" && r.crashed.Load()
}

// encode turns batches into events until the recording ends.
func (r *Recorder) encode() {
	e := newEncoder(r)
	defer e.release()
	r.listen()
	e.checkPause()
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
	reason := "the recording stopped: " + cause.Error()
	// The gap goes first, since halting lets Finish close the file.
	r.out.abort(Event{At: time.Since(r.started), Kind: Gap, Text: reason})
	r.halt(reason)
	r.warned.Do(func() {
		if r.options.Warn != nil {
			r.options.Warn(fmt.Sprintf("recording stopped, the server goes on: %v", cause))
		}
	})
}

// halt refuses further bytes and frees whoever waits to add some.
func (r *Recorder) halt(reason string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stopped, r.status.Reason = true, cmp.Or(r.status.Reason, reason)
	close(r.taken)
	r.taken = make(chan struct{})
	notify(r.wake)
}

// spawn runs work in the background, and closes done once it has ended and any
// bug in it has been reported.
func (r *Recorder) spawn(done chan<- struct{}, work func()) {
	go func() {
		defer close(done)
		r.guard(work)
	}()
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

// await reports whether c closed in time.
func (r *Recorder) await(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	case <-time.After(r.options.patience):
		return false
	}
}
