package corpus

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/lspproxy/lspproxy/internal/atomicfile"
	"github.com/lspproxy/lspproxy/testcase"
)

const (
	// A trial is a case from elsewhere that stays only if it reaches something new. It
	// lies among the others, whose shared texts it uses.
	trialSuffix = ".trial"
	// privateMark lies in the corpus, so that it goes wherever that is copied.
	privateMark = ".private"
)

func (s *Store) path(elements ...string) string {
	return filepath.Join(append([]string{s.dir, "corpus"}, elements...)...)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// MarkPrivate notes that the corpus is made from recordings that were not redacted.
func (s *Store) MarkPrivate() error {
	return atomicfile.Write(s.path(privateMark), []byte("Made from recordings that were not redacted, so `lspproxy fuzz --hub` refuses it.\n"))
}

// IsPrivate reports whether MarkPrivate was ever called.
func (s *Store) IsPrivate() bool { return exists(s.path(privateMark)) }

// ReadLog visits the records of the open log from an offset, and returns the offset
// after the last that visit accepted.
func (s *Store) ReadLog(offset int64, visit func(Record) error) (int64, error) {
	info, err := s.log.Stat()
	if err != nil || info.Size() == offset {
		return offset, err
	}
	if offset < 0 || offset > info.Size() {
		offset = 0 // The log has been started afresh.
	}
	f, err := os.Open(s.log.Name())
	if err != nil {
		return offset, err
	}
	defer f.Close()
	for in := bufio.NewReader(io.NewSectionReader(f, offset, info.Size()-offset)); ; {
		line, err := in.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return offset, nil
		}
		if r := (Record{}); err == nil && json.Unmarshal(line, &r) == nil {
			err = visit(r)
		}
		if err != nil {
			return offset, err
		}
		offset += int64(len(line))
	}
}

// File returns a saved case as it is stored, and the names of the texts that it
// shares with others.
func (s *Store) File(hash string) (file []byte, texts []string, err error) {
	if file, err = os.ReadFile(s.path(hash + ".json")); err != nil {
		return nil, nil, err
	}
	var stored struct{ Files []struct{ Shared string } }
	err = json.Unmarshal(file, &stored)
	for _, f := range stored.Files {
		if f.Shared != "" {
			texts = append(texts, f.Shared)
		}
	}
	return file, texts, err
}

// Text returns a shared text.
func (s *Store) Text(name string) (string, error) {
	data, err := os.ReadFile(s.path(".shared", filepath.Base(name)))
	return string(data), err
}

// AddText stores a shared text under the name that cases know it by.
func (s *Store) AddText(text string) error {
	sum := sha256.Sum256([]byte(text))
	if path := s.path(".shared", hex.EncodeToString(sum[:12])); !exists(path) {
		return atomicfile.Write(path, []byte(text))
	}
	return nil
}

// Has reports whether a case is saved.
func (s *Store) Has(hash string) bool { return exists(s.path(hash + ".json")) }

// AddFile saves what File returned elsewhere. It is validated when it is first read.
func (s *Store) AddFile(hash string, file []byte) error {
	return atomicfile.Write(s.path(hash+".json"), file)
}

// AddTrial is AddFile for a case that is not part of the corpus yet.
func (s *Store) AddTrial(hash string, file []byte) error {
	return atomicfile.Write(s.path(hash+trialSuffix), file)
}

// Trials lists the trials that are left.
func (s *Store) Trials() (hashes []string) {
	entries, _ := os.ReadDir(s.path()) // Open has reported what is wrong with it.
	for _, entry := range entries {
		if hash, ok := strings.CutSuffix(entry.Name(), trialSuffix); ok {
			hashes = append(hashes, hash)
		}
	}
	return hashes
}

// Trial reads and validates a trial.
func (s *Store) Trial(hash string) (*testcase.Case, error) { return s.cases.Load(hash + trialSuffix) }

// DropTrial removes a trial. One that stays is only looked at again.
func (s *Store) DropTrial(hash string) { _ = os.Remove(s.path(hash + trialSuffix)) }
