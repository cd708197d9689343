package team

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lspproxy/lspproxy/internal/hub"
	"github.com/lspproxy/lspproxy/internal/triage"
	"github.com/lspproxy/lspproxy/testcase"
)

// verdictWait is how long a job waits to hear whether a new finding is its to minimise.
const verdictWait = 3 * time.Second

// An Offer is another worker's finding, which counts here only if it fails here.
type Offer struct {
	Finding triage.Finding
	Case    *testcase.Case
}

// A claim says who minimises a finding.
type claim int

const (
	unasked claim = iota
	asked
	mine
	theirs
)

type findingList struct {
	offers chan Offer
	// sharing is held while findings are put on the hub.
	sharing sync.Mutex

	mu sync.Mutex
	// best has the hub's best version of each of this server's faults.
	best    []hub.Finding
	offered map[hub.Sum]bool
	claims  map[string]claim // by folder
}

func (l *findingList) reset() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.best = nil
}

func (l *findingList) noter(server string) func(hub.Finding) {
	return func(f hub.Finding) {
		l.mu.Lock()
		defer l.mu.Unlock()
		if f.Server == server {
			l.best = hub.Merge(l.best, f)
		}
	}
}

func (l *findingList) catchUp(ctx context.Context, h *hub.Hub, server string, at hub.Cursor) error {
	return h.ReadFindings(ctx, at, false, l.noter(server))
}

// onHub returns the hub's best version of a finding, if it has one.
func (l *findingList) onHub(f triage.Finding) (triage.Finding, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, shared := range l.best {
		if hub.Same(shared.Summary, f) {
			return shared.Summary, true
		}
	}
	return triage.Finding{}, false
}

func (l *findingList) claim(folder string) claim {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.claims[folder]
}

func (l *findingList) setClaim(folder string, c claim) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.claims[folder] = c
}

func (m *Member) exchangeFindings(parent context.Context, h *hub.Hub) error {
	at := hub.Cursor{}
	if err := m.findings.catchUp(parent, h, m.server, at); err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(parent)
	var tasks sync.WaitGroup
	tasks.Go(func() { fail(h.ReadFindings(ctx, at, true, m.findings.noter(m.server))) })
	var contended sync.Map
	fail(every(idle, func(ctx context.Context, h *hub.Hub) error {
		// A finding is on the hub before its lease, so that another can take it over.
		local := m.Findings.List()
		if err := m.shareFindings(ctx, h); err != nil {
			return err
		}
		for _, f := range slices.DeleteFunc(local, func(f triage.Finding) bool { return !m.Campaign.WouldShrink(f) }) {
			if _, running := contended.LoadOrStore(f.Path, true); !running {
				tasks.Go(func() {
					defer contended.Delete(f.Path)
					if err := m.contend(ctx, h, f); err != nil {
						fail(err)
					}
				})
			}
		}
		return m.fetchOffer(ctx, h)
	})(ctx, h))
	tasks.Wait()
	return context.Cause(ctx)
}

// shareFindings shares those that the hub lacks, or has a worse version of.
func (m *Member) shareFindings(ctx context.Context, h *hub.Hub) error {
	m.findings.sharing.Lock()
	defer m.findings.sharing.Unlock()
	for _, f := range m.Findings.List() {
		if best, ok := m.findings.onHub(f); ok && !hub.Improves(f, best) || f.Fixed {
			continue
		}
		shared, err := h.PutFinding(ctx, m.server, f)
		if err := h.Skip("sharing "+f.Path, err); err != nil {
			return err
		}
		// One that cannot be shared is noted too, so that it is not tried again and again.
		shared.Server, shared.Summary = m.server, f
		m.findings.mu.Lock()
		m.findings.best, m.findings.offered[shared.Proof] = hub.Merge(m.findings.best, shared), true
		m.findings.mu.Unlock()
	}
	return nil
}

// contend tries for a finding's lease for as long as it is to be minimised.
func (m *Member) contend(ctx context.Context, h *hub.Hub, f triage.Finding) error {
	// Minimising can change a signature, and the lease must stay the same.
	best, _ := m.findings.onHub(f)
	name := slices.Min(slices.Concat(best.Aliases, f.Aliases, []string{f.Signature}))
	lease := hub.NewLease("minimise "+m.server+"\n"+name, m.owner, m.Term)
	wanted := func() bool {
		now, ok := m.Findings.Get(f.Signature)
		return ok && now.Path == f.Path && m.Campaign.WouldShrink(now)
	}
	hold := func(ctx context.Context, _ *atomic.Int64) (bool, error) {
		m.findings.setClaim(f.Path, mine)
		defer m.findings.setClaim(f.Path, unasked)
		for wanted() {
			if !hub.Pause(ctx, idle) {
				return false, ctx.Err()
			}
		}
		err := m.shareFindings(ctx, h)
		best, _ := m.findings.onHub(f)
		return err == nil && best.Minimized, err
	}
	for finished := false; wanted() && ctx.Err() == nil; hub.Pause(ctx, m.Term/4) {
		if best, _ := m.findings.onHub(f); !finished && !best.Minimized {
			var err error
			if finished, err = lease.Do(ctx, h, 1, hold); err != nil {
				return err
			}
		}
		m.findings.setClaim(f.Path, theirs)
	}
	return nil
}

// MayShrink reports whether a finding is this worker's to minimise. Without the hub,
// all are that no other was known to have.
func (m *Member) MayShrink(f triage.Finding) bool {
	if m.findings.claim(f.Path) == unasked && !m.Away() {
		for began := time.Now(); m.findings.claim(f.Path) == unasked && time.Since(began) < verdictWait; {
			time.Sleep(idle / 10)
		}
		m.findings.mu.Lock()
		m.findings.claims[f.Path] = max(asked, m.findings.claims[f.Path])
		m.findings.mu.Unlock()
	}
	c := m.findings.claim(f.Path)
	return c == mine || c != theirs && m.Away()
}

// Offers has a finding whenever another worker's is worth running here.
func (m *Member) Offers() <-chan Offer { return m.findings.offers }

// fetchOffer picks a finding that is new here, or finished elsewhere, or that this
// worker takes over from one that had come further.
func (m *Member) fetchOffer(ctx context.Context, h *hub.Hub) error {
	l, local := &m.findings, m.Findings.List()
	if len(l.offers) > 0 {
		return nil
	}
	l.mu.Lock()
	i := slices.IndexFunc(l.best, func(f hub.Finding) bool {
		if !f.Summary.Confirmed || l.offered[f.Proof] {
			return false
		}
		return !slices.ContainsFunc(local, func(own triage.Finding) bool {
			better := !own.Minimized && hub.Improves(f.Summary, own) && (f.Summary.Minimized || !own.Confirmed || l.claims[own.Path] == mine)
			return hub.Same(own, f.Summary) && !better
		})
	})
	if i < 0 {
		l.mu.Unlock()
		return nil
	}
	f := l.best[i]
	l.mu.Unlock()
	e, err := h.Evidence(ctx, f)
	if err == nil {
		m.disarm(e.Case)
		l.offers <- Offer{f.Summary, e.Case}
	} else if err := h.Skip("the finding "+f.Summary.Title, err); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.offered[f.Proof] = true
	return nil
}
