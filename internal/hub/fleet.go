package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/lspproxy/lspproxy/internal/atomicfile"
	"github.com/lspproxy/lspproxy/internal/config"
	"github.com/lspproxy/lspproxy/internal/outdir"
	"github.com/lspproxy/lspproxy/internal/timeline"
	"github.com/lspproxy/lspproxy/internal/triage"
)

// silent is how long a worker may say nothing before it counts as lost. It allows for
// an election, and for a clock that is somewhat off.
const silent = 2 * time.Minute

// A Fleet is what all the workers on a hub have done.
type Fleet struct {
	// Hub is its address, without credentials.
	Hub string
	// Dir is the local folder that holds the findings.
	Dir      string
	Workers  []Worker
	Builds   []Build
	Findings []triage.Finding
	Sessions int
}

// A Build sums the workers whose coverage can be compared.
type Build struct {
	Server, Mode, ID        string
	Workers, Running, Cases int
	// Coverage and Corpus are those of the worker that has most. Each takes in the others'.
	Coverage, Corpus int
	Recordings       []Recording
}

// State says whether a worker is "running", has "left", or is "lost".
func (w Worker) State() string {
	switch {
	case w.Left:
		return "left"
	case time.Since(w.Seen) > silent:
		return "lost"
	}
	return "running"
}

// ReadFleet reads the hub at an address, and copies its findings into the user's
// state folder, where other commands can use them.
func ReadFleet(ctx context.Context, address string, log *slog.Logger) (*Fleet, error) {
	h, err := Open(ctx, address, Options{Log: log})
	if err != nil {
		return nil, err
	}
	defer h.Close()
	f := &Fleet{Hub: h.name}
	if f.Dir, err = h.localDir(); err != nil {
		return nil, err
	}
	sessions, err := h.Sessions(ctx)
	if f.Sessions = len(sessions); err == nil {
		f.Workers, err = h.Workers(ctx)
	}
	if err == nil {
		f.Builds = builds(f.Workers)
		f.Findings, err = h.copyFindings(ctx, f.Dir, f.Workers)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the hub %s: %w", h, err)
	}
	return f, nil
}

// Summaries lists the sessions on the hub at an address.
func Summaries(ctx context.Context, address string, log *slog.Logger) (list []timeline.Summary, err error) {
	h, err := Open(ctx, address, Options{Log: log})
	if err != nil {
		return nil, err
	}
	defer h.Close()
	sessions, err := h.Sessions(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot read the hub %s: %w", h, err)
	}
	for _, s := range sessions {
		list = append(list, s.Summary)
	}
	return list, nil
}

func (h *Hub) localDir() (string, error) {
	state := config.StateDir()
	if state == "" {
		return "", errors.New("there is no home folder for copies from the hub: set XDG_STATE_HOME")
	}
	return filepath.Join(state, "hubs", word(h.name + " " + h.id)[:8]), nil
}

func builds(workers []Worker) (list []Build) {
	for _, w := range workers {
		i := slices.IndexFunc(list, func(b Build) bool { return b.Server == w.Server && b.Mode == w.Mode && b.ID == w.Build })
		if i < 0 {
			i, list = len(list), append(list, Build{Server: w.Server, Mode: w.Mode, ID: w.Build})
		}
		b := &list[i]
		b.Workers, b.Cases, b.Coverage, b.Corpus = b.Workers+1, b.Cases+w.Cases, max(b.Coverage, w.Coverage), max(b.Corpus, w.Corpus)
		if w.State() == "running" {
			b.Running++
		}
		for _, r := range w.Recordings {
			b.Recordings = AddRecording(b.Recordings, r)
		}
	}
	slices.SortStableFunc(list, func(a, b Build) int { return cmp.Compare(a.Server, b.Server) })
	return list
}

// AddRecording returns a new list, in which r is added to the sum for its editor and
// server. What added most comes first.
func AddRecording(list []Recording, r Recording) []Recording {
	var sums []Recording
	for _, old := range list {
		if old.Editor == r.Editor && old.Server == r.Server {
			r.Episodes, r.Useful, r.Coverage = r.Episodes+old.Episodes, r.Useful+old.Useful, r.Coverage+old.Coverage
		} else {
			sums = append(sums, old)
		}
	}
	sums = append(sums, r)
	slices.SortStableFunc(sums, func(a, b Recording) int { return cmp.Compare(b.Coverage, a.Coverage) })
	return sums
}

// copyFindings gives each fault a folder, with the best version that can be read.
func (h *Hub) copyFindings(ctx context.Context, dir string, workers []Worker) ([]triage.Finding, error) {
	var versions, faults []Finding
	err := h.ReadFindings(ctx, Cursor{}, false, func(f Finding) { versions, faults = append(versions, f), Merge(faults, f) })
	if err != nil {
		return nil, err
	}
	copies := []triage.Finding{}
	for len(faults) > 0 {
		f := faults[0]
		copied, err := h.copyFinding(ctx, dir, tally(f, workers))
		if faults = faults[1:]; err == nil {
			copies = append(copies, copied)
			continue
		}
		if err := h.Skip("the finding "+f.Summary.Title, err); err != nil {
			return nil, err
		}
		versions = slices.DeleteFunc(versions, func(v Finding) bool { return v.Proof == f.Proof })
		for _, v := range versions {
			if v.Server == f.Server && Same(v.Summary, f.Summary) {
				faults = Merge(faults, v)
			}
		}
	}
	triage.Sort(copies)
	return copies, nil
}

// tally counts how often the workers met a finding. It is fixed if the last of them
// to have had it says so.
func tally(f Finding, workers []Worker) Finding {
	count := 0
	for _, w := range slices.Backward(workers) {
		for signature, n := range w.Met {
			if w.Server == f.Server && f.Summary.Has(signature) {
				count, f.Summary.Fixed = count+bounded(n), slices.Contains(w.Fixed, signature)
			}
		}
	}
	f.Summary.Count = max(1, count, f.Summary.Count)
	return f
}

// proofFile says which version a local folder holds.
const proofFile = ".proof"

// copyFinding leaves the files of a version that it has copied before, to which the
// user may have added a script.
func (h *Hub) copyFinding(ctx context.Context, dir string, f Finding) (triage.Finding, error) {
	folder := triage.FolderFor(filepath.Join(outdir.Findings(dir), serverFolder(f.Server)), f.Summary)
	if have, _ := os.ReadFile(filepath.Join(folder, proofFile)); string(have) != f.Proof.Hash || !outdir.IsFinding(folder) {
		e, err := h.Evidence(ctx, f)
		if err != nil {
			return triage.Finding{}, err
		}
		if NeedsDisarming(e.Server.Command) {
			Disarm(e.Case, nil)
		}
		if _, err := triage.WriteFinding(folder, e); errors.Is(err, syscall.ENAMETOOLONG) {
			return triage.Finding{}, fmt.Errorf("%w: a file's name is too long", ErrDamaged)
		} else if err = cmp.Or(err, atomicfile.Write(filepath.Join(folder, proofFile), []byte(f.Proof.Hash))); err != nil {
			return triage.Finding{}, err
		}
	}
	return triage.Restate(folder, f.Summary)
}

func serverFolder(server string) string {
	if isWord(server) {
		return server
	}
	return word(server)[:8]
}
