// Package corpus keeps the cases that reached new coverage, and decides which
// to mutate next.
//
// On disk, each case is a file, and a log for each build of the server says
// which features it reached. A case is written before its line in the log, so a
// kill at any moment loses nothing: a case without a line is run again.
package corpus

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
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
	// Header is the length of the imports of the document that mutants change.
	Header   int           `json:"header,omitempty"`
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

// A Store is a campaign's corpus on disk. It is safe for concurrent use.
type Store struct {
	dir   string
	cases *testcase.Folder
	mu    sync.Mutex
	log   *os.File
}

// Load returns the store in a campaign's folder, and its cases by their hash.
// A case that cannot be read is left where it is, with a warning.
func Load(dir string, log *slog.Logger) (*Store, map[string]*testcase.Case, error) {
	s := &Store{dir: dir, cases: testcase.NewFolder(filepath.Join(dir, "corpus"))}
	entries, err := os.ReadDir(filepath.Join(dir, "corpus"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	cases := map[string]*testcase.Case{}
	for _, entry := range entries {
		hash, isCase := strings.CutSuffix(entry.Name(), ".json")
		if !isCase {
			continue
		}
		if c, err := s.cases.Load(entry.Name()); err != nil {
			log.Warn("skipping a corpus entry: " + err.Error())
		} else {
			cases[hash] = c
		}
	}
	return s, cases, nil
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

// Add records a run, and saves its case if the record says that it is kept.
func (s *Store) Add(c *testcase.Case, r Record) error {
	if r.Kept {
		if err := s.cases.Save(r.Hash+".json", c); err != nil {
			return err
		}
	}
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
