// Package team makes a campaign one worker of many on a hub.
//
// All of it runs beside the campaign, which never waits long for the hub. The
// campaign's folder is the only queue: what is to be shared is read from there, and
// what arrives is written there. So whatever ends a connection or a run, the next
// goes on from the same place.
package team

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lspproxy/lspproxy/fuzzcore/internal/corpus"
	"github.com/lspproxy/lspproxy/internal/hub"
	"github.com/lspproxy/lspproxy/internal/servers"
	"github.com/lspproxy/lspproxy/internal/triage"
	"github.com/lspproxy/lspproxy/testcase"
)

const (
	// defaultTerm outlasts a cluster's election, during which no lease is renewed.
	defaultTerm = 20 * time.Second
	// A hub that is away is tried at once, and then ever more rarely.
	firstPause, lastPause = 500 * time.Millisecond, 10 * time.Second
	// A worker that can do without the hub waits this long for it, as it starts and ends.
	shortWait = 10 * time.Second
	// partingTime is for what is left to share at the end, if the hub answers.
	partingTime = time.Minute
)

// A Trial is a case that stays only if it reaches something new.
type Trial struct {
	Case *testcase.Case
	// Name is that of a corpus entry. An episode of a recording has none.
	Name string
}

// A Campaign is what a member works for. It is called from several goroutines.
type Campaign interface {
	// Knows reports whether a case of this name has run, or is about to.
	Knows(name string) bool
	// Adopt takes in a run of the same build elsewhere. It calls save unless it has the case.
	Adopt(r corpus.Record, save func() error) error
	// Try returns once the trials have run. It calls ran after each.
	Try(ctx context.Context, trials []Trial, ran func()) error
	// Learn takes habits and fragments from episodes.
	Learn(episodes []*testcase.Case)
	// WouldShrink reports whether it is still to minimise a finding, given leave.
	WouldShrink(f triage.Finding) bool
	// State returns the campaign's figures.
	State() hub.Worker
}

// Config describes the campaign of a member.
type Config struct {
	Campaign Campaign
	Store    *corpus.Store
	Findings *triage.Store
	// Command runs the server, and Build tells whose coverage is comparable.
	Command []string
	Build   string
	// Languages are those that the server is known to serve.
	Languages []string
	// Profiles are those of the user's own inputs, whose settings are trusted.
	Profiles []testcase.Profile
}

// A Member is one campaign's tie to a hub.
type Member struct {
	Config
	// Term is how long a lease outlives a worker that has died.
	Term time.Duration

	address, out, server string
	log                  *slog.Logger
	// owner is this run's name on leases.
	owner string
	place *place
	first *hub.Hub // nil if it was away at the start
	// away is set between connections, and settled once the hub has been looked through.
	away, settled atomic.Bool

	trials   trialQueue
	sessions sessionList
	findings findingList
	stop     func()
}

// Connect opens the hub for the campaign in a folder, to which it writes nothing yet.
// A campaign that has inputs of its own can start while the hub is away.
func Connect(ctx context.Context, address, out string, hasInputs bool, log *slog.Logger) (m *Member, err error) {
	m = &Member{Term: defaultTerm, address: address, out: out, log: log, owner: rand.Text(), place: readPlace(out, log)}
	m.findings = findingList{offers: make(chan Offer, 1), offered: map[hub.Sum]bool{}, claims: map[string]claim{}}
	if hasInputs {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, shortWait)
		defer cancel()
	}
	m.first, err = m.open(ctx)
	if errors.Is(err, hub.ErrAway) && hasInputs {
		m.lose(err)
		return m, nil
	}
	return m, err
}

// open never makes a folder again that it has used. That one is more likely not mounted.
func (m *Member) open(ctx context.Context) (*hub.Hub, error) {
	used := !hub.IsURL(m.address) && m.place.isAt(m.address)
	if used && !hub.Is(m.address) {
		return nil, fmt.Errorf("%w: there is none in %s any more", hub.ErrAway, m.address)
	}
	return hub.Open(ctx, m.address, hub.Options{Create: !used, Log: m.log})
}

func (m *Member) lose(err error) {
	if m.settled.Store(true); !m.away.Swap(true) {
		m.log.Warn("going on alone until the hub is back: " + hub.Plain(err.Error()))
	}
}

// ID is the same in every run of the campaign.
func (m *Member) ID() string { return m.place.worker }

// Away reports whether the member is without its hub.
func (m *Member) Away() bool { return m.away.Load() }

// Settled reports whether the campaign has had all that the hub held at the start.
func (m *Member) Settled() bool { return m.settled.Load() && m.trials.empty() }

// Start begins the exchange, which goes on until Leave.
func (m *Member) Start(config Config) {
	m.Config, m.server = config, servers.Name(config.Command)
	m.trials.add(m.Store.Trials()...)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	m.stop = func() { cancel(); running.Wait() }
	h := m.first
	m.first = nil
	running.Go(func() { m.stayConnected(ctx, h) })
	running.Go(func() { m.tryEntries(ctx) })
}

// Leave shares what is left, if it can, and ends the exchange. It may be called again.
func (m *Member) Leave() {
	if m.first != nil {
		m.first.Close()
	} else if m.stop != nil {
		m.stop()
	}
}

func (m *Member) stayConnected(ctx context.Context, h *hub.Hub) {
	for pause := firstPause; ; pause = min(2*pause, lastPause) {
		var err error
		if h == nil {
			h, err = m.open(ctx)
		}
		if began := time.Now(); err == nil {
			if err = m.exchange(ctx, h); ctx.Err() != nil {
				err = m.part(h)
			}
			h.Close()
			if h = nil; time.Since(began) > 2*lastPause {
				pause = firstPause
			}
		}
		if err != nil && ctx.Err() == nil {
			m.lose(err)
		}
		if !hub.Pause(ctx, pause) {
			if err != nil {
				m.log.Warn("the hub may lack the latest results: the same command shares them when it is back")
			}
			return
		}
	}
}

// exchange runs every task until one fails.
func (m *Member) exchange(parent context.Context, h *hub.Hub) error {
	if m.place.enter(h.ID(), m.address) {
		m.sessions.reset()
	}
	m.findings.reset()
	ctx, fail := context.WithCancelCause(parent)
	defer fail(nil)
	var tasks sync.WaitGroup
	run := func(task func(context.Context, *hub.Hub) error) { tasks.Go(func() { fail(task(ctx, h)) }) }

	if err := m.report(ctx, h, false); err != nil {
		return err
	}
	if m.away.Swap(false) {
		m.log.Info("the hub is back")
	}
	run(every(hub.Heartbeat, func(ctx context.Context, h *hub.Hub) error { return m.report(ctx, h, false) }))
	sharer := newSharer(m)
	run(every(shareInterval, sharer.share))
	run(m.exchangeFindings)
	run(func(ctx context.Context, h *hub.Hub) error {
		// The others' entries come first, or episodes would be kept for what those reach.
		in := newReceiver(m, h)
		if err := in.read(ctx, false); err != nil {
			return err
		}
		run(m.takeSessions)
		return in.read(ctx, true)
	})
	tasks.Wait()
	return context.Cause(ctx)
}

func every(d time.Duration, task func(context.Context, *hub.Hub) error) func(context.Context, *hub.Hub) error {
	return func(ctx context.Context, h *hub.Hub) error {
		for {
			if err := task(ctx, h); err != nil || !hub.Pause(ctx, d) {
				return err
			}
		}
	}
}

func (m *Member) part(h *hub.Hub) error {
	soon, cancel := context.WithTimeout(context.Background(), shortWait)
	defer cancel()
	ctx, cancel := context.WithTimeout(context.Background(), partingTime)
	defer cancel()
	err := h.Check(soon)
	if err == nil {
		err = m.findings.catchUp(ctx, h, m.server, hub.Cursor{})
	}
	if err == nil {
		err = cmp.Or(m.shareFindings(ctx, h), newSharer(m).share(ctx, h), m.report(ctx, h, true))
	}
	return cmp.Or(err, m.place.save())
}

// report also notices a hub that was replaced, and saves the member's place.
func (m *Member) report(ctx context.Context, h *hub.Hub, left bool) error {
	w := m.Campaign.State()
	w.Host, _ = os.Hostname()
	w.ID, w.Server, w.Left, w.Met = m.ID(), m.server, left, map[string]int{}
	for _, f := range m.Findings.List() {
		if w.Met[f.Signature] = f.Count; m.place.wasImported(f) {
			w.Met[f.Signature]-- // Its first run here was only a check.
		}
		if f.Fixed {
			w.Fixed = append(w.Fixed, f.Signature)
		}
	}
	if err := cmp.Or(m.place.save(), h.Check(ctx)); err != nil {
		return err
	}
	return h.PutWorker(ctx, w)
}
