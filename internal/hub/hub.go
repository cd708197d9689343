// Package hub is where a team's machines share sessions, corpus entries and
// findings: a folder, or NATS JetStream.
//
// A back end stores objects, logs and values, and knows nothing of what they mean.
// A write that has returned is durable. Whatever is read was written by somebody
// else, so its size is bounded and its hash checked before it is handed out.
package hub

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/lspproxy/lspproxy/internal/jsonfile"
)

var (
	// ErrNotFound means that the hub does not hold a thing, or not any more.
	ErrNotFound = errors.New("it is not on the hub")
	// ErrDamaged means that a thing on the hub is not what it claims to be.
	ErrDamaged = errors.New("it is damaged")
	// ErrAway means that the hub cannot be reached now, and may come back.
	ErrAway = errors.New("the hub is away")

	errConflict = errors.New("another writer came first")
	errEmpty    = errors.New("nothing has been shared there yet")
)

const (
	// maxConflicts is more than honest writers of one value ever cause.
	maxConflicts = 100
	// maxWarnings keeps a hub of nothing but damage from filling a log.
	maxWarnings = 20
)

// A backend's names are lower-case words and digits, joined by slashes.
type backend interface {
	// put stores an object whole or not at all. A name always has the same content.
	put(ctx context.Context, name string, content io.ReadSeeker) error
	get(ctx context.Context, name string) (io.ReadCloser, error)
	remove(ctx context.Context, name string) error

	// append adds a line of at most maxRecord bytes to a log. After an error it may
	// be there or not, so readers must bear repeats.
	append(ctx context.Context, log string, record []byte) error
	// read visits the records after a cursor, each writer's in order, and moves the
	// cursor past each that visit accepts. With follow, it goes on until ctx ends.
	read(ctx context.Context, log string, at Cursor, follow bool, visit func(record []byte) error) error

	// load returns a zero value for a key that has none.
	load(ctx context.Context, key string) (value, error)
	// swap sets a key that is still at a revision, or returns errConflict.
	swap(ctx context.Context, key string, data []byte, revision uint64) (uint64, error)
	// keys lists the keys that are one word beneath a name.
	keys(ctx context.Context, beneath string) ([]string, error)

	// check returns ErrAway unless the hub is still the one with the id.
	check(ctx context.Context, id string) error
	close()
}

type value struct {
	data     []byte
	revision uint64
	// written is by the hub's clock.
	written time.Time
}

// A Cursor is a reader's place in a log. An empty one is its start.
type Cursor map[string]int64

// A marker says what a hub is.
type marker struct {
	jsonfile.Format
	ID string `json:"id"`
}

var format = jsonfile.Format{Name: "lspproxy-hub", Version: 1}

func newMarker() []byte {
	data, _ := json.Marshal(marker{format, newID()})
	return append(data, '\n')
}

func parseMarker(data []byte) (id string, err error) {
	var m marker
	switch err := json.Unmarshal(data, &m); {
	case m.Name == format.Name && m.Version > format.Version:
		return "", fmt.Errorf("it has format version %d and this lspproxy reads up to %d: upgrade lspproxy", m.Version, format.Version)
	case err != nil || m.Name != format.Name || m.Version < 1 || !isWord(m.ID):
		return "", fmt.Errorf("it is not in the format %s: name another", format.Name)
	}
	return m.ID, nil
}

func newID() string { return strings.ToLower(rand.Text()) }

// isWord reports whether s is safe as one part of a name, in any back end.
func isWord(s string) bool {
	return s != "" && len(s) <= 128 && strings.Trim(s, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}

// Options say how to open a hub.
type Options struct {
	// Create starts the hub if there is none. Without it, that is an error.
	Create bool
	// Log, if set, is told of damaged things, which are skipped.
	Log *slog.Logger
}

// A Hub is an open hub. It is safe for concurrent use.
type Hub struct {
	backend
	id, name string
	log      *slog.Logger
	skipped  atomic.Int64
}

// Open opens the hub at an address, which is a folder or NATS URLs.
func Open(ctx context.Context, address string, opts Options) (_ *Hub, err error) {
	h := &Hub{name: Name(address), log: opts.Log}
	if h.log == nil {
		h.log = slog.New(slog.DiscardHandler)
	}
	switch {
	case address == "":
		return nil, errors.New("no hub is named: give a folder, or a nats:// URL")
	case IsURL(address):
		h.backend, h.id, err = openNATS(ctx, address, opts.Create)
	default:
		h.backend, h.id, err = openFolder(address, opts.Create)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open the hub %s: %w", h.name, err)
	}
	return h, nil
}

// ID tells this hub from any other, also from an earlier one at the same address.
func (h *Hub) ID() string { return h.id }

// String returns the hub's address without credentials.
func (h *Hub) String() string { return h.name }

// Check returns an error unless the hub can be reached, and has not been replaced.
func (h *Hub) Check(ctx context.Context) error { return h.check(ctx, h.id) }

// Close releases the hub. Every write has already been acknowledged.
func (h *Hub) Close() { h.close() }

// Skip reports a damaged thing and returns nil, or returns any other error.
func (h *Hub) Skip(what string, err error) error {
	if !errors.Is(err, ErrDamaged) {
		return err
	}
	if n := h.skipped.Add(1); n <= maxWarnings {
		h.log.Warn(Plain(fmt.Sprintf("skipping %s on the hub %s: %v", what, h, err)))
	} else if n == maxWarnings+1 {
		h.log.Warn("more is damaged on the hub, and is skipped in silence")
	}
	return nil
}

// Plain makes a text from a hub one short line that does nothing to a terminal.
func Plain(text string) string {
	return fmt.Sprintf("%.500s", strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, text))
}
