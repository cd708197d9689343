// Package retain compresses old sessions, and removes them by age and total size.
//
// It touches only a session that lies directly in the folder, under the name that
// a relay gave it, and that no relay holds. It can be killed at any moment: a
// session is removed only once its compressed copy is on disk and has been read back.
package retain

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lspproxy/lspproxy/internal/filelock"
	"github.com/lspproxy/lspproxy/internal/gunzip"
	"github.com/lspproxy/lspproxy/recorder"
)

const (
	day      = 24 * time.Hour
	lockName = ".tidy.lock"
	// exitGrace lets a short-lived relay do some tidying too, without being felt.
	exitGrace = 200 * time.Millisecond
)

var relayName = regexp.MustCompile(`^\d{8}-\d{6}-.*-\d+\.jsonl(\.gz)?$`)

// Limits say what is kept. Zero is no limit, and with neither nothing is touched.
type Limits struct {
	// Size is for all ended sessions together, in bytes on disk.
	Size int64
	// Days counts from a session's last event. Marked and crashed ones are exempt.
	Days uint
}

// A session is a file that is named like one.
type session struct {
	path    string
	size    int64
	written time.Time
}

func (s session) compressed() bool { return strings.HasSuffix(s.path, gunzip.Extension) }

// Start tidies dir in the background. Its result waits a moment for that to end.
func (l Limits) Start(dir string, warn func(string)) (wait func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			if cause := recover(); cause != nil {
				warn(fmt.Sprint("cannot tidy old sessions: internal error: ", cause))
			}
		}()
		if err := l.Tidy(dir); err != nil {
			warn("cannot tidy old sessions: " + err.Error())
		}
	}()
	return func() {
		select {
		case <-done:
		case <-time.After(exitGrace):
		}
	}
}

// Tidy applies the limits to dir, unless another process is doing so. It goes on
// after an error, so that a full disk is still relieved, and returns the first.
func (l Limits) Tidy(dir string) error {
	if found := list(dir); l == (Limits{}) || !l.exceeded(found) && !slices.ContainsFunc(found, l.due) {
		return nil
	}
	lock, err := filelock.Try(filepath.Join(dir, lockName))
	if errors.Is(err, filelock.ErrHeld) {
		return nil
	} else if err != nil {
		return err
	}
	defer lock.Close()
	t := tidying{Limits: l}
	t.note(os.Remove(filepath.Join(dir, partialName)))
	for _, s := range list(dir) {
		if l.due(s) && ended(s) {
			t.age(s)
		}
	}
	if l.exceeded(list(dir)) {
		t.shrink(dir)
	}
	return t.err
}

func (l Limits) expired(s session) bool {
	return l.Days > 0 && time.Since(s.written).Hours()/day.Hours() > float64(l.Days)
}

func (l Limits) due(s session) bool {
	return l.expired(s) || !s.compressed() && time.Since(s.written) > day
}

func (l Limits) exceeded(sessions []session) bool {
	var total int64
	for _, s := range sessions {
		total += s.size
	}
	return l.Size > 0 && total > l.Size
}

type tidying struct {
	Limits
	err error
}

func (t *tidying) note(err error) {
	if t.err == nil && !errors.Is(err, fs.ErrNotExist) {
		t.err = err
	}
}

func (t *tidying) age(s session) {
	switch notable := isNotable(s); {
	case t.expired(s) && !notable:
		t.note(os.Remove(s.path))
	case !s.compressed():
		t.note(compress(s, notable))
	}
}

// shrink compresses before it removes, and removes ordinary sessions before
// notable ones. The newest stays: the user may just have been given its path.
func (t *tidying) shrink(dir string) {
	listEnded := func() []session { return slices.DeleteFunc(list(dir), func(s session) bool { return !ended(s) }) }
	sessions := listEnded()
	if !t.exceeded(sessions) {
		return
	}
	for _, s := range sessions {
		if !s.compressed() {
			t.note(compress(s, isNotable(s)))
		}
	}
	sessions = listEnded()
	for _, spareNotable := range []bool{true, false} {
		for i := 0; i < len(sessions)-1 && t.exceeded(sessions); i++ {
			if !spareNotable || !isNotable(sessions[i]) {
				t.note(os.Remove(sessions[i].path))
				sessions[i].size = 0
			}
		}
	}
}

// list returns the oldest first. An empty file may be about to be locked.
func list(dir string) (sessions []session) {
	entries, _ := os.ReadDir(dir) // The recorder reports a bad folder.
	for _, entry := range entries {
		if !relayName.MatchString(entry.Name()) {
			continue
		}
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
			sessions = append(sessions, session{filepath.Join(dir, entry.Name()), info.Size(), info.ModTime()})
		}
	}
	slices.SortStableFunc(sessions, func(a, b session) int { return a.written.Compare(b.written) })
	return sessions
}

// ended reports whether s is a session that this program can read and that nobody
// writes. A relay never takes up an old file, so the answer stays true.
func ended(s session) bool {
	r, err := recorder.Open(s.path)
	if err != nil {
		return false
	}
	r.Close()
	file, err := os.OpenFile(s.path, os.O_RDWR, 0) // NFS locks no other kind.
	if err != nil {
		return false
	}
	defer file.Close()
	return filelock.Hold(file) == nil
}
