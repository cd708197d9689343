package team

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lspproxy/lspproxy/internal/hub"
	"github.com/lspproxy/lspproxy/internal/preset"
	"github.com/lspproxy/lspproxy/internal/servers"
	"github.com/lspproxy/lspproxy/internal/triage"
	"github.com/lspproxy/lspproxy/seedgen"
	"github.com/lspproxy/lspproxy/testcase"
)

const (
	// Sessions that another worker has run are read only to learn from. That gets one
	// part in readingRatio of the time, after a head start.
	readingRatio, readingLead = 50, 5 * time.Second
	// A growing session is read from its start each time, so it waits this many times
	// as long as that took.
	rereadRatio = 20
)

// A session is the latest version of one, and what has been done about it.
type session struct {
	hub.Session
	// These belong to the goroutine that takes sessions in.
	*progress
}

type progress struct {
	lease *hub.Lease
	// tried and learned are the serials of versions, and known counts episodes.
	tried, learned, known int
	notBefore             time.Time
}

type sessionList struct {
	mu     sync.Mutex
	latest map[string]session

	began   time.Time
	reading time.Duration
	// foreign holds the servers whose sessions it has said that it leaves out.
	foreign map[string]bool
}

func (l *sessionList) reset() { l.latest = nil }

func (m *Member) noteSession(s hub.Session) error {
	l := &m.sessions
	l.mu.Lock()
	defer l.mu.Unlock()
	old, ok := l.latest[s.ID]
	if !ok {
		old.progress = &progress{lease: hub.NewLease(fmt.Sprintf("try %q %q %q", m.server, m.Build, s.ID), m.owner, m.Term)}
	}
	if s.Supersedes(old.Session) {
		l.latest[s.ID] = session{s, old.progress}
	}
	return nil
}

// newestFirst returns the sessions.
func (l *sessionList) newestFirst() []session {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.SortedFunc(maps.Values(l.latest), func(a, b session) int { return b.Summary.Started.Compare(a.Summary.Started) })
}

// takeSessions has one worker of each build run each session. The others get the
// episodes that it keeps, as entries.
func (m *Member) takeSessions(parent context.Context, h *hub.Hub) error {
	if l := &m.sessions; l.latest == nil {
		l.latest, l.began, l.reading, l.foreign = map[string]session{}, time.Now(), 0, map[string]bool{}
	}
	at := hub.Cursor{}
	if err := h.ReadSessions(parent, at, false, m.noteSession); err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(parent)
	var following sync.WaitGroup
	following.Go(func() { fail(h.ReadSessions(ctx, at, true, m.noteSession)) })
	fail(every(time.Second, m.lookThroughSessions)(ctx, h))
	following.Wait()
	return context.Cause(ctx)
}

func (m *Member) lookThroughSessions(ctx context.Context, h *hub.Hub) error {
	all := m.sessions.newestFirst()
	for _, s := range all {
		if s.learned == s.Serial && s.tried == s.Serial || time.Now().Before(s.notBefore) || !m.maySuit(s, all) {
			continue
		}
		err := m.takeSession(ctx, h, s)
		if errors.Is(err, hub.ErrNotFound) || errors.Is(err, hub.ErrDamaged) {
			s.tried, s.learned = s.Serial, s.Serial
			_, err = h.Skip("a session", err), nil // One that is gone has a later version.
		}
		if err != nil {
			return err
		}
	}
	m.settled.Store(true)
	return nil
}

func (m *Member) takeSession(ctx context.Context, h *hub.Hub, s session) error {
	if s.tried != s.Serial {
		finished, err := s.lease.Do(ctx, h, s.Serial, func(ctx context.Context, done *atomic.Int64) (bool, error) {
			episodes, err := m.readSession(ctx, h, s)
			if err != nil {
				return false, err
			}
			var trials []Trial
			for _, c := range episodes[min(done.Load(), int64(len(episodes))):] {
				trials = append(trials, Trial{Case: c})
			}
			// The last episode may be longer in the next version.
			last := int64(max(0, len(episodes)-1))
			err = m.Campaign.Try(ctx, trials, func() { done.Store(min(done.Load()+1, last)) })
			return err == nil, err
		})
		if !finished {
			return err
		}
		s.tried = s.Serial
	}
	if l := &m.sessions; s.learned != s.Serial && l.reading < readingLead+time.Since(l.began)/readingRatio {
		began := time.Now()
		_, err := m.readSession(ctx, h, s)
		l.reading += time.Since(began)
		return err
	}
	return nil
}

// readSession returns the episodes that are for the server, and learns from the new ones.
func (m *Member) readSession(ctx context.Context, h *hub.Hub, s session) ([]*testcase.Case, error) {
	began, dir := time.Now(), filepath.Join(m.out, ".incoming")
	defer os.RemoveAll(dir)
	file, err := h.FetchSession(ctx, s.Session, dir)
	if err != nil {
		return nil, err
	}
	inputs, err := seedgen.Seeds(ctx, []string{file}, nil)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, fmt.Errorf("%w: %w", hub.ErrDamaged, err)
	}
	episodes := slices.DeleteFunc(triage.CasesOf(inputs), func(c *testcase.Case) bool {
		return servers.Name(c.Origin.Command) != m.server && len(m.Languages) > 0 && !m.servesAny(servers.Languages(c))
	})
	for _, c := range episodes {
		m.disarm(c)
	}
	m.Campaign.Learn(episodes[min(s.known, len(episodes)):])
	s.known, s.learned, s.notBefore = len(episodes), s.Serial, time.Now().Add(rereadRatio*time.Since(began))
	return episodes, nil
}

func (m *Member) servesAny(languages []string) bool {
	return slices.ContainsFunc(languages, func(id string) bool { return slices.Contains(m.Languages, id) })
}

// maySuit tells from its server whether a session is worth reading. If nothing says
// what two servers serve, they count as one only on a hub that has no others.
func (m *Member) maySuit(s session, all []session) bool {
	name := servers.Name(s.Summary.Command)
	if name == m.server || m.sessions.foreign[name] {
		return name == m.server
	}
	served := preset.For(s.Summary.Command).Languages
	switch {
	case m.servesAny(served), len(served) == 0 && len(m.Languages) > 0:
		return true
	case len(served) == 0 && !slices.ContainsFunc(all, func(o session) bool { return servers.Name(o.Summary.Command) != name }):
		return true
	case len(m.Languages) == 0:
		m.log.Info(fmt.Sprintf("leaving out the hub's sessions of %.60q: if they are for this server, name their --language", name))
	}
	m.sessions.foreign[name] = true
	return false
}

// Origins returns an empty case for each server command that the hub knows of, to
// choose a server by. If there is none yet, it waits.
func (m *Member) Origins(ctx context.Context) (origins []*testcase.Case, err error) {
	for said := false; m.first != nil; said = true {
		sessions, err := m.first.Sessions(ctx)
		if err != nil {
			return nil, err
		}
		workers, err := m.first.Workers(ctx)
		for _, w := range workers {
			origins = append(origins, &testcase.Case{Origin: testcase.Origin{Command: []string{w.Server}}})
		}
		for _, s := range sessions {
			origins = append(origins, &testcase.Case{Origin: testcase.Origin{Command: s.Summary.Command}})
		}
		if len(origins) > 0 || err != nil {
			return origins, err
		}
		if !said {
			m.log.Info("waiting for a session or a worker on the hub, to tell which server to run: or name it after --")
		}
		if !hub.Pause(ctx, time.Second) {
			break
		}
	}
	return nil, nil
}
