package triage

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/atomicfile"
	"github.com/lspproxy/lspproxy/internal/jsonfile"
	"github.com/lspproxy/lspproxy/internal/outdir"
	"github.com/lspproxy/lspproxy/testcase"
)

const (
	findingFile = "finding.json"
	// maxStacks is enough to show that a location is reached in many ways.
	maxStacks = 64
)

var findingFormat = jsonfile.Format{Name: "lspproxy-finding", Version: 1}

// A Finding is one place where the server fails.
type Finding struct {
	// Path is the finding's folder. It is not stored, so the folder can move.
	Path      string           `json:"path,omitempty"`
	Signature string           `json:"signature"`
	Title     string           `json:"title"`
	Outcome   executor.Outcome `json:"outcome"`
	// Phase is empty until the finding is confirmed.
	Phase Phase `json:"phase"`
	// Count is how often the campaign met it.
	Count int `json:"count"`
	// Confirmed is set if its case failed again in a fresh process.
	Confirmed bool     `json:"confirmed"`
	Stacks    []string `json:"stacks"`
}

// A Store is a folder of findings. It is safe for concurrent use.
type Store struct {
	dir      string
	mu       sync.Mutex
	findings []*Finding
}

// OpenStore reads the findings in dir, which need not exist yet.
func OpenStore(dir string) (*Store, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	s := &Store{dir: dir}
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		f := &Finding{}
		folder := filepath.Join(dir, entry.Name())
		switch err := findingFormat.Read(filepath.Join(folder, findingFile), f); {
		case errors.Is(err, fs.ErrNotExist): // It is written last, so this one was cut short.
		case err != nil:
			return nil, err
		default:
			f.Path = folder
			s.findings = append(s.findings, f)
		}
	}
	return s, nil
}

// List returns the findings, confirmed ones first.
func (s *Store) List() []Finding {
	s.mu.Lock()
	defer s.mu.Unlock()
	list := make([]Finding, 0, len(s.findings))
	for _, confirmed := range []bool{true, false} {
		for _, f := range s.findings {
			if f.Confirmed == confirmed {
				list = append(list, *f)
			}
		}
	}
	return list
}

func (s *Store) find(signature string) *Finding {
	if i := slices.IndexFunc(s.findings, func(f *Finding) bool { return f.Signature == signature }); i >= 0 {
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

// Add counts a failure of c, and saves both if its place is new. A phase marks it
// as confirmed, and then it replaces evidence that was not.
func (s *Store) Add(c *testcase.Case, failed *executor.Result, phase Phase) (Finding, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := s.find(failed.Signature)
	isNew := f == nil
	if isNew {
		f = &Finding{Path: filepath.Join(s.dir, folderName(failed.Failure)), Signature: failed.Signature, Stacks: []string{}}
	}
	if isNew || phase != "" && !f.Confirmed {
		if err := writeEvidence(f.Path, c, failed); err != nil {
			return Finding{}, err
		}
		f.Title, f.Outcome, f.Phase, f.Confirmed = failed.Title, failed.Outcome, phase, phase != ""
	}
	if isNew {
		s.findings = append(s.findings, f)
	}
	f.Count++
	if hash := failed.StackHash; hash != "" && len(f.Stacks) < maxStacks && !slices.Contains(f.Stacks, hash) {
		f.Stacks = append(slices.Clip(f.Stacks), hash)
	}
	stored := *f
	stored.Path = ""
	return *f, findingFormat.Write(filepath.Join(f.Path, findingFile), stored)
}

func writeEvidence(folder string, c *testcase.Case, failed *executor.Result) error {
	err := errors.Join(
		c.Save(filepath.Join(folder, outdir.CaseFile)),
		atomicfile.Write(filepath.Join(folder, "stderr.txt"), []byte(failed.Stderr)),
	)
	if err == nil && failed.Stack != "" {
		err = atomicfile.Write(filepath.Join(folder, "stack.txt"), []byte(failed.Stack))
	}
	return err
}

var notInFolderName = regexp.MustCompile(`[^a-z0-9]+`)

// folderName is the title, made unique by the signature.
func folderName(f executor.Failure) string {
	slug := notInFolderName.ReplaceAllString(strings.ToLower(f.Title), "-")
	sum := sha256.Sum256([]byte(f.Signature))
	return strings.TrimPrefix(fmt.Sprintf("%s-%x", strings.Trim(slug[:min(len(slug), 70)], "-"), sum[:3]), "-")
}

