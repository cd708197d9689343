package team

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/lspproxy/lspproxy/internal/hub"
	"github.com/lspproxy/lspproxy/internal/jsonfile"
	"github.com/lspproxy/lspproxy/internal/triage"
)

const placeFile = "worker.json"

var placeFormat = jsonfile.Format{Name: "lspproxy-worker", Version: 1}

// A place is how far a campaign has come with its hub. Losing it costs only repeats.
type place struct {
	path, worker string

	mu     sync.Mutex
	stored struct {
		Salt string `json:"salt"`
		// Hub is the id of the one at Address, which has no credentials.
		Hub     string `json:"hub"`
		Address string `json:"address"`
		// Received is its place in the hub's entries, and Shared in each build's coverage log.
		Received hub.Cursor       `json:"received"`
		Shared   map[string]int64 `json:"shared"`
		// Imported lists the signatures of the findings that came from the hub.
		Imported []string `json:"imported,omitempty"`
	}
}

func readPlace(out string, log *slog.Logger) *place {
	p := &place{path: filepath.Join(out, placeFile)}
	if _, err := os.Stat(p.path); err == nil {
		if err := placeFormat.Read(p.path, &p.stored); err != nil {
			log.Warn("exchanging everything with the hub again: " + err.Error())
			p.stored.Hub = ""
		}
	}
	if entries, _ := os.ReadDir(filepath.Join(out, "corpus")); len(entries) == 0 {
		p.stored.Received = nil // What it had received has been removed.
	}
	if p.stored.Salt == "" {
		p.stored.Salt = rand.Text()
	}
	// A copy of the folder, as in a machine's image, is another worker.
	host, _ := os.Hostname()
	sum := sha256.Sum256([]byte(p.stored.Salt + host + absolute(out)))
	p.worker = hex.EncodeToString(sum[:6])
	return p
}

func absolute(address string) string {
	if hub.IsURL(address) {
		return hub.Name(address)
	}
	path, _ := filepath.Abs(address)
	return path
}

func (p *place) isAt(address string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stored.Address == absolute(address)
}

// enter starts from the beginning if the hub is another, and reports whether it is.
func (p *place) enter(id, address string) (another bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if another = p.stored.Hub != id; another || p.stored.Shared == nil {
		p.stored.Received, p.stored.Shared = nil, map[string]int64{}
	}
	p.stored.Hub, p.stored.Address = id, absolute(address)
	return another
}

func (p *place) save() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return placeFormat.Write(p.path, p.stored)
}

func (p *place) received() hub.Cursor {
	p.mu.Lock()
	defer p.mu.Unlock()
	at := hub.Cursor{}
	maps.Copy(at, p.stored.Received)
	return at
}

func (p *place) setReceived(at hub.Cursor) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stored.Received = maps.Clone(at)
}

func (p *place) shared(build string) int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stored.Shared[build]
}

func (p *place) setShared(build string, offset int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stored.Shared[build] = offset
}

func (p *place) wasImported(f triage.Finding) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.ContainsFunc(p.stored.Imported, f.Has)
}

// Imported notes that a finding's first run here was that of another worker's case.
func (m *Member) Imported(signature string) {
	m.place.mu.Lock()
	defer m.place.mu.Unlock()
	m.place.stored.Imported = append(m.place.stored.Imported, signature)
}
