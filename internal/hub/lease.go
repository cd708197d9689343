package hub

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"
	"time"
)

// A Lease gives a task to one worker at a time. Its holder keeps writing it, and
// another takes it once it has not changed for a term by that one's own clock. So
// no clocks need agree. It saves work and guards no data: a holder that is cut off
// may go on for a while beside the next.
//
// A Lease is not safe for concurrent use.
type Lease struct {
	key, owner string
	term       time.Duration
	// seen is the revision that was last read, first at since.
	seen  uint64
	since time.Time
}

type leaseValue struct {
	Owner string `json:"owner,omitempty"`
	// Done is the last version of the task that was finished.
	Done     int   `json:"done,omitempty"`
	Progress int64 `json:"progress,omitempty"`
}

// NewLease returns an owner's view of the lease on a task, which any text can name.
func NewLease(task, owner string, term time.Duration) *Lease {
	return &Lease{key: "leases/" + word(task), owner: owner, term: term}
}

// Work does a task until ctx ends. It starts from the progress that the last holder
// left, and keeps that up to date.
type Work func(ctx context.Context, progress *atomic.Int64) (finished bool, err error)

// Do calls work if this version of the task, counted from 1, is neither finished nor
// held. It reports whether the task is finished now, by whomever.
func (l *Lease) Do(ctx context.Context, h *Hub, version int, work Work) (finished bool, err error) {
	state, err := l.read(ctx, h)
	if err != nil || state.Done >= version {
		return err == nil, err
	}
	if state.Owner != "" && state.Owner != l.owner && time.Since(l.since) < l.term {
		return false, nil
	}
	state.Owner = l.owner
	if err := l.write(ctx, h, state); err != nil {
		return false, ignore(err, errConflict)
	}

	var progress atomic.Int64
	progress.Store(max(0, state.Progress))
	held, end := context.WithCancelCause(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for Pause(held, l.term/4) {
			state.Progress = progress.Load()
			if err := l.write(ctx, h, state); err != nil {
				end(err)
			}
		}
	})
	finished, err = work(held, &progress)
	lost := context.Cause(held)
	end(nil)
	if renewing.Wait(); lost != nil && ctx.Err() == nil {
		return false, ignore(lost, errConflict)
	}

	if state.Owner, state.Progress = "", progress.Load(); finished {
		state.Done = version
	}
	// A worker that leaves hands the task on at once, if the hub answers.
	parting, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
	defer cancel()
	return finished, errors.Join(err, ignore(l.write(parting, h, state), errConflict))
}

func (l *Lease) read(ctx context.Context, h *Hub) (state leaseValue, err error) {
	v, err := h.load(ctx, l.key)
	if err == nil && (v.revision != l.seen || l.since.IsZero()) {
		l.seen, l.since = v.revision, time.Now()
	}
	_ = json.Unmarshal(v.data, &state) // A damaged lease is free.
	return state, err
}

// write goes on past a conflict with this owner's own write, whose answer was lost.
func (l *Lease) write(ctx context.Context, h *Hub, state leaseValue) error {
	data, _ := json.Marshal(state)
	revision, err := h.swap(ctx, l.key, data, l.seen)
	if errors.Is(err, errConflict) {
		if now, _ := l.read(ctx, h); now.Owner == l.owner {
			revision, err = h.swap(ctx, l.key, data, l.seen)
		}
	}
	if err == nil {
		l.seen, l.since = revision, time.Now()
	}
	return err
}

func ignore(err, harmless error) error {
	if errors.Is(err, harmless) {
		return nil
	}
	return err
}
