package executor

import (
	"context"
	"runtime"

	"github.com/lspproxy/lspproxy/testcase"
)

// A spare is a process that starts and warms up in the background, so that a
// restart costs its runner no wait.
type spare struct {
	key    uint64
	cancel context.CancelFunc
	ready  chan struct{}
	server *server // nil if it failed; set before ready is closed
}

// wantsSpare is false where a spare would take a processor from a runner, and
// where every case is meant to meet a cold process.
func (r *Runner) wantsSpare() bool {
	return r.target.opts.RestartEvery > 1 && int(r.target.runners.Load()) < runtime.NumCPU()
}

// prepareSpare replaces the spare with one that has opened the documents of c.
// If those bring it down, there is no spare.
func (r *Runner) prepareSpare(key uint64, c *testcase.Case) {
	if r.spare != nil && r.spare.key == key || !r.wantsSpare() {
		return
	}
	r.dropSpare()
	warmUp := c.Fold(0)
	for _, step := range c.Steps {
		if step.Op != testcase.OpOpen {
			break
		}
		warmUp.Append(step)
	}
	ctx, cancel := context.WithCancel(context.Background())
	next := &spare{key: key, cancel: cancel, ready: make(chan struct{})}
	r.spare = next
	go func() {
		defer close(next.ready)
		s, err := r.target.start(ctx, warmUp, true)
		if err != nil {
			return
		}
		// Its coverage and its processor time are left for its first real case.
		if p := s.newPlay(ctx, warmUp, r.target.opts.HangTimeout*coldFactor); p.playAll() != nil {
			s.close()
		} else {
			s.journal, next.server = []journalEntry{p.entry(warmUp)}, s
		}
	}()
}

// takeSpare returns the spare if it suits the key, or nil.
func (r *Runner) takeSpare(ctx context.Context, key uint64) *server {
	next := r.spare
	if next == nil || next.key != key {
		return nil
	}
	defer context.AfterFunc(ctx, next.cancel)()
	<-next.ready
	next.cancel()
	r.spare = nil
	return next.server
}

func (r *Runner) dropSpare() {
	if r.spare == nil {
		return
	}
	r.spare.cancel()
	if s := r.takeSpare(context.Background(), r.spare.key); s != nil {
		s.close()
	}
}
