package harvest

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/lspproxy/lspproxy/internal/gunzip"
	"github.com/lspproxy/lspproxy/internal/jsonfile"
)

// Key returns the secret from which this user's aliases are drawn, and makes it on
// first use. Without a folder to keep it in, it lasts for one run.
func Key(state string) ([]byte, error) {
	fresh := []byte(rand.Text() + "\n")
	if state == "" {
		return fresh, nil
	}
	path := filepath.Join(state, "harvest", "key")
	key, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err = createOnce(path, fresh); err == nil {
			key, err = os.ReadFile(path)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot keep the key for --anonymize: %w: set XDG_STATE_HOME to a writable folder", err)
	}
	if len(key) < len(fresh) {
		return nil, fmt.Errorf("%s is too short to be a key: delete it, and a new one is made", path)
	}
	return key, nil
}

// createOnce writes a whole file, unless another process does so first.
func createOnce(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	partial := path + "." + rand.Text()
	defer os.Remove(partial)
	if err := os.WriteFile(partial, data, 0o600); err != nil {
		return err
	}
	if err := os.Link(partial, path); err == nil || errors.Is(err, fs.ErrExist) {
		return nil
	}
	return os.Rename(partial, path) // Some file systems have no links.
}

// programVersion makes an upgrade, which may know more secrets, redact everything anew.
func programVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return ""
}

var ledgerFormat = jsonfile.Format{Name: "lspproxy-harvest", Version: 1}

// A ledger notes which files a hub has, so that they need not be read again. It is
// only a cache: the hub knows a repeat when it sees one.
type ledger struct {
	Sessions map[string]entry `json:"sessions"`

	path string
	// owners holds the file of each key, and keys the key of each content.
	owners, keys map[string]string
	changed      bool
}

type entry struct {
	Stamp string `json:"stamp"`
	Key   string `json:"key"`
	Sum   string `json:"sum"`
}

func openLedger(state, hubID string) *ledger {
	l := &ledger{owners: map[string]string{}, keys: map[string]string{}}
	if state != "" {
		l.path = filepath.Join(state, "harvest", hubID+".json")
	}
	if ledgerFormat.Read(l.path, l) != nil || l.Sessions == nil {
		l.Sessions = map[string]entry{}
	}
	for path, e := range l.Sessions {
		if l.keys[e.Sum] = e.Key; exists(path) {
			l.owners[e.Key] = path
		} else {
			delete(l.Sessions, path)
		}
	}
	return l
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// keyFor returns the key under which a file is shared. Two sessions that begin alike,
// as made-up ones can, must not replace each other, so the later one is numbered.
func (l *ledger) keyFor(path, identity, sum string) string {
	if key := l.Sessions[path].Key; strings.HasPrefix(key, identity+"#") {
		return key
	}
	if key, copied := l.keys[sum]; copied {
		return key
	}
	for n := 0; ; n++ {
		key := fmt.Sprint(identity, "#", n)
		if owner := l.owners[key]; !exists(owner) || stem(owner) == stem(path) {
			return key
		}
	}
}

// stem is what a session's path keeps when it is compressed.
func stem(path string) string { return strings.TrimSuffix(path, gunzip.Extension) }

func (l *ledger) note(path string, e entry) {
	l.Sessions[path], l.owners[e.Key], l.keys[e.Sum], l.changed = e, path, e.Key, true
}

func (l *ledger) save() error {
	if !l.changed || l.path == "" {
		return nil
	}
	l.changed = false
	return ledgerFormat.Write(l.path, l)
}
