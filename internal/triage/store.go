package triage

import (
	"cmp"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/outdir"
)

// gravity orders outcomes, the worst first.
var gravity = []executor.Outcome{executor.Crash, executor.Memory, executor.Hang, executor.Panic, executor.Desync, executor.Protocol}

// A Store is a folder of findings. It is safe for concurrent use.
type Store struct {
	dir      string
	mu       sync.Mutex
	findings []*Finding
	// counted holds the findings whose count is ahead of their file.
	counted map[*Finding]bool
}

// OpenStore reads the findings in dir, which need not exist yet. One that is damaged
// is a warning to log, which may be nil.
func OpenStore(dir string, log *slog.Logger) (*Store, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	s := &Store{dir: dir, counted: map[*Finding]bool{}}
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		switch f, err := ReadFinding(filepath.Join(dir, entry.Name())); {
		case errors.Is(err, fs.ErrNotExist): // It is written last, so this one was cut short.
		case err != nil:
			cmp.Or(log, slog.Default()).Warn("skipping a finding: " + err.Error())
		default:
			s.findings = append(s.findings, &f)
		}
	}
	return s, nil
}

// CampaignFindings lists the findings of the campaign in a folder, or the one
// finding whose folder it is.
func CampaignFindings(out string, log *slog.Logger) ([]Finding, error) {
	if outdir.IsFinding(out) {
		f, err := ReadFinding(out)
		return []Finding{f}, err
	}
	if err := outdir.Check(out); err != nil {
		if loose, _ := OpenStore(out, log); loose != nil && len(loose.findings) > 0 {
			return loose.List(), nil
		}
		return nil, err
	}
	s, err := OpenStore(outdir.Findings(out), log)
	if err != nil {
		return nil, err
	}
	return s.List(), nil
}

// List returns the findings: confirmed ones first, and of those the gravest.
func (s *Store) List() []Finding {
	s.mu.Lock()
	defer s.mu.Unlock()
	list := make([]Finding, len(s.findings))
	for i, f := range s.findings {
		list[i] = *f
	}
	Sort(list)
	return list
}

// Sort puts findings in the order of [Store.List].
func Sort(list []Finding) {
	rank := func(f Finding) int {
		if !f.Confirmed || f.Fixed {
			return len(gravity)
		}
		return slices.Index(gravity, f.Outcome)
	}
	slices.SortFunc(list, func(a, b Finding) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Path, b.Path)) })
}

func (s *Store) find(signature string) *Finding {
	if i := slices.IndexFunc(s.findings, func(f *Finding) bool { return f.Has(signature) }); i >= 0 {
		return s.findings[i]
	}
	return nil
}

// Get returns the finding with a signature, if there is one.
func (s *Store) Get(signature string) (Finding, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := s.find(signature)
	return *cmp.Or(f, &Finding{}), f != nil
}

// Count counts a failure towards the finding with a signature, if there is one.
func (s *Store) Count(signature string, failed *executor.Result) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := s.find(signature)
	if f != nil {
		f.count(failed)
		s.counted[f] = true
	}
	return f != nil
}

// Add counts a failure, and saves its evidence if its place is new, or if it is
// the first to be confirmed.
func (s *Store) Add(e Evidence) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := s.find(e.Result.Signature)
	if f == nil {
		added, err := WriteFinding(filepath.Join(s.dir, folderName(e.Result.Failure)), e)
		if err == nil {
			s.findings = append(s.findings, &added)
		}
		return err
	}
	if f.count(e.Result); e.Phase != "" && (!f.Confirmed || f.Fixed) {
		return f.adopt(e)
	}
	return f.save()
}

// Replace gives a finding better evidence. If that shows it to be another
// finding, the two become one.
func (s *Store) Replace(signature string, e Evidence) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	f, same := s.find(signature), s.find(e.Result.Signature)
	switch {
	case f == nil:
		return nil
	case same == nil || same == f:
		return f.adopt(e)
	}
	same.Count, same.Aliases = same.Count+f.Count, slices.Concat(same.Aliases, f.Aliases, []string{f.Signature})
	same.addStacks(f.Stacks...)
	err := same.save()
	if !same.Confirmed || same.Fixed || e.Case.Bytes() < same.Bytes {
		err = same.adopt(e)
	}
	if err != nil {
		return err
	}
	s.findings = slices.DeleteFunc(s.findings, func(other *Finding) bool { return other == f })
	return os.RemoveAll(f.Path)
}

// MarkFixed notes that a finding's case no longer fails.
func (s *Store) MarkFixed(signature string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f := s.find(signature); f != nil {
		f.Fixed, s.counted[f] = true, true
	}
}

// Flush saves the counts, and forgets the findings that the user has taken away.
func (s *Store) Flush() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.findings = slices.DeleteFunc(s.findings, func(f *Finding) bool { return !outdir.IsFinding(f.Path) })
	var errs []error
	for _, f := range s.findings {
		if s.counted[f] {
			errs = append(errs, f.save())
		}
	}
	clear(s.counted)
	return errors.Join(errs...)
}
