// Package corpus keeps the cases that reached new coverage, and decides which
// to mutate next.
//
// On disk, each case is a file, and a log for each build of the server says
// which features it reached. A case is written before its line in the log, so a
// kill at any moment loses nothing: a case without a line is run again.
package corpus

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lspproxy/lspproxy/testcase"
)

// A Record is one line of the log: a run that reached new features, or a seed.
type Record struct {
	// Hash is the case's, and names its file if Kept is set.
	Hash string `json:"hash,omitempty"`
	Kept bool   `json:"kept,omitempty"`
	Seed bool   `json:"seed,omitempty"`
	// Marked is set for a seed that the user pointed out.
	Marked bool `json:"marked,omitempty"`
	// Editor and Server say what a seed was recorded with.
	Editor string `json:"editor,omitempty"`
	Server string `json:"server,omitempty"`
	// Hub starts the id of the hub that another worker's run came from. If that was of
	// a seed, Seeded counts the features that were new here.
	Hub    string `json:"hub,omitempty"`
	Seeded int    `json:"seeded,omitempty"`
	// Language and Context place a kept case in the schedule, so that resuming
	// reads no case.
	Language string `json:"language,omitempty"`
	Context  string `json:"context,omitempty"`
	// Seconds is the campaign's clock at the end of the run.
	Seconds float64 `json:"seconds,omitempty"`
	// Unstable counts the features that a second run did not reach.
	Unstable int           `json:"unstable,omitempty"`
	Cost     time.Duration `json:"nanoseconds"`
	Features Features      `json:"features,omitempty"`
}

// Features is stored as the differences between sorted values, in base64.
type Features []uint64

// MarshalJSON implements [json.Marshaler].
func (f Features) MarshalJSON() ([]byte, error) {
	var data []byte
	var previous uint64
	for _, feature := range slices.Sorted(slices.Values(f)) {
		data, previous = binary.AppendUvarint(data, feature-previous), feature
	}
	return json.Marshal(data)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (f *Features) UnmarshalJSON(text []byte) error {
	var data []byte
	if err := json.Unmarshal(text, &data); err != nil {
		return err
	}
	for feature := uint64(0); len(data) > 0; {
		step, n := binary.Uvarint(data)
		if n <= 0 {
			return errors.New("a feature is cut short")
		}
		feature, data = feature+step, data[n:]
		*f = append(*f, feature)
	}
	return nil
}

// cached is how many cases each of the cache's two generations holds.
const cached = 256

// A Store is a campaign's corpus on disk. Only the cases last used are in memory.
// It is safe for concurrent use.
type Store struct {
	dir           string
	cases         *testcase.Folder
	mu            sync.Mutex
	log           *os.File
	recent, older map[string]*testcase.Case
}

// Open returns the store in a campaign's folder, and the hashes of its cases in order.
func Open(dir string) (s *Store, hashes []string, err error) {
	entries, err := os.ReadDir(filepath.Join(dir, "corpus"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	for _, entry := range entries {
		if hash, isCase := strings.CutSuffix(entry.Name(), ".json"); isCase {
			hashes = append(hashes, hash)
		}
	}
	slices.Sort(hashes)
	return &Store{dir: dir, cases: testcase.NewFolder(filepath.Join(dir, "corpus"))}, hashes, nil
}

// Case returns a saved case, which must not be changed.
func (s *Store) Case(hash string) (c *testcase.Case, err error) {
	s.mu.Lock()
	c = cmp.Or(s.recent[hash], s.older[hash])
	s.mu.Unlock()
	if c == nil {
		if c, err = s.cases.Load(hash + ".json"); err != nil {
			return nil, err
		}
	}
	s.remember(hash, c)
	return c, nil
}

func (s *Store) remember(hash string, c *testcase.Case) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.recent == nil || len(s.recent) == cached {
		s.recent, s.older = map[string]*testcase.Case{}, s.recent
	}
	s.recent[hash] = c
}

// OpenLog starts recording for a build, and returns what it has reached before.
func (s *Store) OpenLog(build string) ([]Record, error) {
	sum := sha256.Sum256([]byte(build))
	path := filepath.Join(s.dir, "coverage", fmt.Sprintf("%x.jsonl", sum[:8]))
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var records []Record
	for line := range bytes.Lines(data) {
		// A line that a kill cut short only makes its case run again.
		if r := (Record{}); json.Unmarshal(line, &r) == nil {
			records = append(records, r)
		}
	}
	if s.log, err = os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600); err != nil {
		return nil, err
	}
	if len(data) > 0 && data[len(data)-1] != '\n' {
		_, err = s.log.WriteString("\n")
	}
	return records, err
}

// Queue saves a case without a line in the log, so that the next run starts with it.
func (s *Store) Queue(hash string, c *testcase.Case) error { return s.cases.Save(hash+".json", c) }

// Add records a run, and saves its case if the record says that it is kept.
func (s *Store) Add(c *testcase.Case, r Record) error {
	if r.Kept {
		if err := s.cases.Save(r.Hash+".json", c); err != nil {
			return err
		}
		s.remember(r.Hash, c)
	}
	return s.Log(r)
}

// Log records a run whose case, if it is kept, has been saved.
func (s *Store) Log(r Record) error {
	line, err := json.Marshal(r)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err = s.log.Write(append(line, '\n'))
	return err
}

// Close closes the log.
func (s *Store) Close() {
	if s.log != nil {
		s.log.Close()
	}
}
