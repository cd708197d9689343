package fuzzcore

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/fuzzcore/internal/corpus"
	"github.com/lspproxy/lspproxy/fuzzcore/internal/team"
	"github.com/lspproxy/lspproxy/internal/hub"
	"github.com/lspproxy/lspproxy/internal/triage"
	"github.com/lspproxy/lspproxy/testcase"
)

func (c *campaign) teamConfig() team.Config {
	return team.Config{
		Campaign: member{c}, Store: c.store, Findings: c.findings, Command: c.status.Server,
		Build: c.status.Coverage.Mode + " " + c.status.Coverage.Build, Languages: c.languages, Profiles: c.profiles,
	}
}

// A member is a campaign as its team sees it.
type member struct{ *campaign }

func (m member) Knows(name string) bool { return m.intake.knows(name) }

func (m member) Learn(episodes []*testcase.Case) { m.learn(episodes) }

func (m member) Try(ctx context.Context, trials []team.Trial, ran func()) error {
	return m.intake.try(ctx, trials, ran)
}

func (m member) Adopt(r corpus.Record, save func() error) error {
	// A saved case without a name among the inputs is a mutant that was found here too.
	ran, isInput := m.intake.look(r.Hash)
	saved := m.store.Has(r.Hash)
	if ran = ran || saved && !isInput; !ran && !saved {
		if err := save(); err != nil {
			return err
		}
	}
	if ran || !m.intake.begin(r.Hash) {
		r.Hash, r.Kept = "", false
	}
	coverage := m.target.Coverage()
	before := coverage.Total()
	coverage.Mark(r.Features)
	gain := min(coverage.Total()-before, len(r.Features))
	if r.Seed {
		r.Seed, r.Seeded = false, gain
	}
	if !r.Kept && gain == 0 {
		return nil
	}
	if err := m.store.Log(r); err != nil {
		return fmt.Errorf("cannot save the corpus: %w", err)
	}
	if m.credit(r); r.Kept {
		m.schedule.Add(r)
	}
	return nil
}

func (m member) WouldShrink(f triage.Finding) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	job := m.shrinking[f.Path]
	return *m.opts.MinimizeShare > 0 && m.isNews(f) && !f.Minimized && (job == nil || job.busy || !job.over)
}

func (m member) State() hub.Worker {
	s := m.snapshot()
	return hub.Worker{
		Mode: s.Coverage.Mode, Build: s.Coverage.Build, Jobs: m.opts.Jobs, Cases: s.Cases, Seconds: s.Seconds,
		Corpus: s.Corpus, Coverage: s.Coverage.Total, Recordings: s.Recordings,
	}
}

// withoutOthers leaves out the findings that another worker is to minimise.
func (c *campaign) withoutOthers(findings []triage.Finding) []triage.Finding {
	return slices.DeleteFunc(findings, func(f triage.Finding) bool {
		return c.team != nil && member{c}.WouldShrink(f) && !c.team.MayShrink(f)
	})
}

// takeOffer runs another worker's finding, if there is one and there is time. All that
// it then writes, the script too, comes from this machine's own server.
func (w *worker) takeOffer(ctx context.Context) error {
	w.mu.Lock()
	affordable := w.team != nil && w.canConfirm()
	w.mu.Unlock()
	if !affordable || ctx.Err() != nil {
		return nil
	}
	var offer team.Offer
	select {
	case offer = <-w.team.Offers():
	default:
		return nil
	}
	defer w.charge(&w.spent.confirming, time.Now())
	e, err := w.lab.Recheck(ctx, offer.Case, offer.Finding)
	if err != nil || e.Result.Outcome == executor.OK {
		return nil // This build does not have it, or cannot run its case.
	}
	e.Case.Origin, e.Minimized = w.origin, offer.Finding.Minimized && offer.Finding.Has(e.Result.Signature)
	if err := w.saveOffer(offer.Finding, e); err != nil {
		// Its files' names come from elsewhere. If the disk is at fault, the next save says so.
		w.log.Warn("cannot save a finding from the hub: " + hub.Plain(err.Error()))
	}
	if f, _ := w.findings.Get(e.Result.Signature); f.Minimized && w.isNews(f) && w.endsRun(f) {
		return errDone
	}
	return nil
}

func (w *worker) saveOffer(theirs triage.Finding, e triage.Evidence) error {
	local := w.findings.List()
	i := slices.IndexFunc(local, func(f triage.Finding) bool {
		return f.Has(e.Result.Signature) || theirs.Has(e.Result.Signature) && hub.Same(f, theirs)
	})
	if i < 0 {
		w.team.Imported(e.Result.Signature)
		return w.findings.Add(e)
	}
	f := local[i]
	w.mu.Lock()
	old := w.shrinking[f.Path]
	better := !f.Minimized && (e.Minimized || !f.Confirmed || e.Case.Bytes() < f.Bytes) && (old == nil || !old.busy)
	job := &shrinking{busy: true, over: e.Minimized}
	if better {
		w.shrinking[f.Path] = job
	}
	w.mu.Unlock()
	if !better {
		return nil
	}
	err := w.findings.Replace(f.Signature, e)
	w.mu.Lock()
	defer w.mu.Unlock()
	job.busy = false
	return err
}
