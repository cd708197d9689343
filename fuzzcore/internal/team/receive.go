package team

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/lspproxy/lspproxy/fuzzcore/internal/corpus"
	"github.com/lspproxy/lspproxy/internal/hub"
	"github.com/lspproxy/lspproxy/testcase"
)

const (
	// maxFeatures is more than all the blocks of clangd and its libraries.
	maxFeatures = 4 << 20
	// An entry that is said to cost more than maxCost is hardly ever picked anyway.
	maxCost = 10 * time.Second
	// trialBatch is how many of other builds' entries are in memory at once.
	trialBatch = 16
	// idle is how long a task that has nothing to do waits before it looks again.
	idle = 250 * time.Millisecond
)

// A receiver takes in the other workers' entries from one hub.
type receiver struct {
	*Member
	hub      *hub.Hub
	unpacked map[hub.Sum]bool
	disarms  bool
}

func newReceiver(m *Member, h *hub.Hub) *receiver {
	return &receiver{m, h, map[hub.Sum]bool{}, hub.NeedsDisarming(m.Command)}
}

func (r *receiver) read(ctx context.Context, follow bool) error {
	at, noted := r.place.received(), time.Now()
	defer func() { r.place.setReceived(at) }()
	return r.hub.ReadEntries(ctx, r.server, at, follow, func(e hub.Entry) error {
		if time.Since(noted) > time.Second {
			r.place.setReceived(at)
			noted = time.Now()
		}
		switch {
		case e.Worker == r.ID() && r.Store.Has(e.Name):
			return nil
		case e.Build == r.Build:
			return r.adopt(ctx, e)
		case r.Campaign.Knows(e.Name) || r.Store.Has(e.Name):
			return nil
		}
		err := r.unpack(ctx, e, r.Store.AddTrial)
		if err == nil {
			r.trials.add(e.Name)
		}
		return err
	})
}

// adopt takes a worker's word for what an entry reaches in the same build. Running
// each would leave a large fleet no time for anything else.
func (r *receiver) adopt(ctx context.Context, e hub.Entry) error {
	var run corpus.Record
	if json.Unmarshal(e.Run, &run) != nil || len(run.Features) > maxFeatures {
		return fmt.Errorf("%w: an entry's coverage cannot be read", hub.ErrDamaged)
	}
	save := r.Store.AddFile
	if r.disarms {
		save = r.saveDisarmed
	}
	return r.Campaign.Adopt(corpus.Record{
		Hash: e.Name, Kept: true, Hub: mark(r.hub), Seed: run.Seed, Marked: run.Marked,
		Language: hub.Plain(run.Language), Context: hub.Plain(run.Context),
		Unstable: max(0, run.Unstable), Cost: max(0, min(run.Cost, maxCost)), Features: run.Features,
	}, func() error { return r.unpack(ctx, e, save) })
}

// unpack saves the texts first, so that a case on disk is whole.
func (r *receiver) unpack(ctx context.Context, e hub.Entry, save func(name string, file []byte) error) error {
	file, err := e.File()
	if err != nil {
		return err
	}
	for _, pack := range e.Packs {
		if r.unpacked[pack] {
			continue
		}
		texts, err := r.hub.Pack(ctx, pack)
		for i := 0; i < len(texts) && err == nil; i++ {
			err = r.Store.AddText(texts[i])
		}
		if err != nil {
			return err
		}
		r.unpacked[pack] = true
	}
	return save(e.Name, file)
}

func (r *receiver) saveDisarmed(name string, file []byte) error {
	draft := name + "-armed"
	if err := r.Store.AddTrial(draft, file); err != nil {
		return err
	}
	defer r.Store.DropTrial(draft)
	c, err := r.Store.Trial(draft)
	if err != nil {
		return fmt.Errorf("%w: %w", hub.ErrDamaged, err)
	}
	r.disarm(c)
	return r.Store.Queue(name, c)
}

func (m *Member) disarm(c *testcase.Case) {
	if hub.NeedsDisarming(m.Command) {
		hub.Disarm(c, m.Profiles)
	}
}

// A trialQueue names the trials on disk, which are other builds' entries.
type trialQueue struct {
	mu    sync.Mutex
	names []string
}

func (q *trialQueue) add(names ...string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.names = append(q.names, names...)
}

func (q *trialQueue) empty() bool { return len(q.next(0)) == 0 }

// next removes those that are done, and returns the first few of the rest.
func (q *trialQueue) next(done int) []string {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.names = q.names[done:]
	return slices.Clone(q.names[:min(len(q.names), trialBatch)])
}

// tryEntries needs no hub, so it goes on while that is away.
func (m *Member) tryEntries(ctx context.Context) {
	for names := []string(nil); ctx.Err() == nil; {
		if names = m.trials.next(len(names)); len(names) == 0 {
			hub.Pause(ctx, idle)
			continue
		}
		var trials []Trial
		for _, name := range names {
			if m.Campaign.Knows(name) {
				continue
			}
			c, err := m.Store.Trial(name)
			if err != nil {
				m.log.Warn("skipping an entry from the hub: " + hub.Plain(err.Error()))
				continue
			}
			m.disarm(c)
			trials = append(trials, Trial{c, name})
		}
		if m.Campaign.Try(ctx, trials, func() {}) == nil {
			for _, name := range names {
				m.Store.DropTrial(name)
			}
		}
	}
}
