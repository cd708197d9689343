package hub

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/lspproxy/lspproxy/internal/timeline"
)

const (
	sessionsLog = "sessions"
	// maxSession is weeks of editing without a restart of the server.
	maxSession = 4 << 30
)

// A Session is one version of a shared recording.
type Session struct {
	// ID is the same for all its versions.
	ID string `json:"id"`
	// Length is how much of the recording it covers, in the sharer's unit.
	Length int64 `json:"length"`
	// Serial counts the versions.
	Serial int `json:"serial"`
	Sum
	// Summary is read from what was shared, so it tells nothing more than that does.
	Summary timeline.Summary `json:"summary"`
}

func (s Session) object() string { return "sessions/" + s.ID + "-" + s.Hash[:16] + ".jsonl" }

func (s Session) valid() error {
	if !isWord(s.ID) || s.Serial < 1 {
		return fmt.Errorf("%w: a session has no id", ErrDamaged)
	}
	return s.check(maxSession)
}

// Supersedes reports whether s is a later version than other.
func (s Session) Supersedes(other Session) bool {
	return cmp.Or(cmp.Compare(s.Length, other.Length), cmp.Compare(s.Serial, other.Serial), cmp.Compare(s.Hash, other.Hash)) > 0
}

// Session returns the latest version that was shared under a key, at the cost of one
// small read. Without one it returns the zero Session, whose Length is 0.
func (h *Hub) Session(ctx context.Context, key string) (Session, error) {
	s, _, err := h.latest(ctx, word(key))
	return s, err
}

func (h *Hub) latest(ctx context.Context, id string) (s Session, revision uint64, err error) {
	v, err := h.load(ctx, "sessions/"+id)
	if json.Unmarshal(v.data, &s) != nil || s.ID != id || s.valid() != nil {
		s = Session{} // Sharing it again repairs it.
	}
	return s, v.revision, err
}

// PutSession shares the session file that write produces, through a private
// temporary file. The key is any text that stays the same while a recording grows,
// and only its hash leaves. The length says how much of the recording this is.
//
// It replaces the version that the hub has, and returns true, unless that one is
// longer or has the same content.
func (h *Hub) PutSession(ctx context.Context, key string, length int64, write func(io.Writer) error) (shared bool, err error) {
	spool, err := os.CreateTemp("", "lspproxy-share-*.jsonl")
	if err != nil {
		return false, err
	}
	defer os.Remove(spool.Name())
	defer spool.Close()
	s, err := spoolSession(spool, write)
	if err != nil {
		return false, err
	}
	s.ID, s.Length = word(key), length
	if shared, err = h.putSession(ctx, s, spool); err != nil {
		return false, fmt.Errorf("cannot share a session on the hub %s: %w", h, err)
	}
	return shared, nil
}

func spoolSession(spool *os.File, write func(io.Writer) error) (s Session, err error) {
	hash := sha256.New()
	w := bufio.NewWriterSize(io.MultiWriter(spool, hash), 64<<10)
	if err := cmp.Or(write(w), w.Flush()); err != nil {
		return s, err
	}
	s.Hash = hex.EncodeToString(hash.Sum(nil))
	if s.Size, err = spool.Seek(0, io.SeekCurrent); err != nil {
		return s, err
	}
	if s.Size > maxSession {
		return s, fmt.Errorf("the session is over a hub's limit of %d GiB", maxSession>>30)
	}
	read, err := timeline.Read(spool.Name(), nil)
	if err != nil {
		return s, err
	}
	s.Summary, s.Summary.Path = read.Summary, ""
	return s, nil
}

// putSession writes the index last, so a session that it lists is whole and announced.
func (h *Hub) putSession(ctx context.Context, s Session, content io.ReaderAt) (bool, error) {
	old, revision, err := h.latest(ctx, s.ID)
	if err != nil || old.Length > s.Length || old.Length == s.Length && old.Sum == s.Sum {
		return false, err
	}
	s.Serial = old.Serial + 1
	if err := h.put(ctx, s.object(), io.NewSectionReader(content, 0, s.Size)); err != nil {
		return false, err
	}
	if err := h.announce(ctx, sessionsLog, s); err != nil {
		return false, err
	}
	data, _ := json.Marshal(s)
	for tries := 1; s.Supersedes(old); tries++ {
		if _, err = h.swap(ctx, "sessions/"+s.ID, data, revision); err == nil {
			h.discard(ctx, old, s)
			return old.Sum != s.Sum, nil
		} else if !errors.Is(err, errConflict) || tries == maxConflicts {
			return false, err
		}
		if old, revision, err = h.latest(ctx, s.ID); err != nil {
			return false, err
		}
	}
	h.discard(ctx, s, old)
	return old.Sum == s.Sum, nil
}

// discard removes a superseded version. If it cannot, only space is lost.
func (h *Hub) discard(ctx context.Context, old, kept Session) {
	if old.ID != "" && old.Hash != kept.Hash {
		_ = h.remove(ctx, old.object())
	}
}

// ReadSessions visits every version that was shared after a cursor. With follow, it
// goes on until ctx ends.
func (h *Hub) ReadSessions(ctx context.Context, at Cursor, follow bool, visit func(Session) error) error {
	return items(ctx, h, sessionsLog, at, follow, func(s Session) error {
		if err := s.valid(); err != nil {
			return err
		}
		s.Summary.Path, s.Summary.Root = h.name+"/"+s.object(), Plain(s.Summary.Root)
		s.Summary.Server, s.Summary.Editor = Plain(s.Summary.Server), Plain(s.Summary.Editor)
		return visit(s)
	})
}

// Sessions lists the latest version of each session, the oldest session first.
func (h *Hub) Sessions(ctx context.Context) ([]Session, error) {
	latest := map[string]Session{}
	err := h.ReadSessions(ctx, Cursor{}, false, func(s Session) error {
		if s.Supersedes(latest[s.ID]) {
			latest[s.ID] = s
		}
		return nil
	})
	return slices.SortedFunc(maps.Values(latest), func(a, b Session) int {
		return cmp.Or(a.Summary.Started.Compare(b.Summary.Started), cmp.Compare(a.ID, b.ID))
	}), err
}

// FetchSession copies a listed session into a folder, and returns its file. For one
// that has been superseded since, the error is [ErrNotFound].
func (h *Hub) FetchSession(ctx context.Context, s Session, dir string) (string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	f, err := os.CreateTemp(dir, ".partial-*")
	if err != nil {
		return "", err
	}
	defer os.Remove(f.Name())
	if err := errors.Join(h.copyObject(ctx, f, s.object(), s.Sum), f.Close()); err != nil {
		return "", err
	}
	path := filepath.Join(dir, s.ID+".jsonl")
	return path, os.Rename(f.Name(), path)
}
