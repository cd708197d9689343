package team

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/lspproxy/lspproxy/fuzzcore/internal/corpus"
	"github.com/lspproxy/lspproxy/internal/hub"
)

const (
	// shareInterval is how often the coverage log is looked at, which costs one stat.
	shareInterval = 100 * time.Millisecond
	// maxPack is far below a hub's limit for an object, whatever JSON makes of it.
	maxPack = 4 << 20
)

// A sharer puts the corpus's new entries on one hub.
type sharer struct {
	*Member
	// packs holds those that are there, by the names of their texts.
	packs map[string][]hub.Sum
}

func newSharer(m *Member) *sharer { return &sharer{m, map[string][]hub.Sum{}} }

// mark is what a record of the coverage log keeps of the hub that it came from.
func mark(h *hub.Hub) string { return fmt.Sprintf("%.8s", h.ID()) }

func (s *sharer) share(ctx context.Context, h *hub.Hub) error {
	offset, err := s.Store.ReadLog(s.place.shared(s.Build), func(r corpus.Record) error {
		if !r.Kept || len(r.Features) == 0 && !r.Marked || r.Hub == mark(h) {
			return nil
		}
		return h.Skip("sharing the entry "+r.Hash, s.shareOne(ctx, h, r))
	})
	s.place.setShared(s.Build, offset)
	return err
}

func (s *sharer) shareOne(ctx context.Context, h *hub.Hub, r corpus.Record) error {
	file, texts, err := s.Store.File(r.Hash)
	if err != nil {
		return nil // The user has removed or damaged it, and the job that picks it warns.
	}
	e := hub.Entry{Name: r.Hash, Worker: s.ID(), Build: s.Build}
	e.Run, _ = json.Marshal(corpus.Record{
		Seed: r.Seed, Marked: r.Marked, Language: r.Language, Context: r.Context, Unstable: r.Unstable, Cost: r.Cost, Features: r.Features,
	})
	// A group ends at one name in 16, and names are hashes. So a change to one file of
	// a large project leaves all other groups as they were.
	for start, i := 0, 0; i < len(texts); i++ {
		if strings.HasSuffix(texts[i], "0") || i == len(texts)-1 {
			packs, err := s.pack(ctx, h, texts[start:i+1])
			if err != nil {
				return err
			}
			e.Packs, start = append(e.Packs, packs...), i+1
		}
	}
	return h.PutEntry(ctx, s.server, e, file)
}

func (s *sharer) pack(ctx context.Context, h *hub.Hub, names []string) ([]hub.Sum, error) {
	key := strings.Join(names, " ")
	if packs, ok := s.packs[key]; ok {
		return packs, nil
	}
	var packs []hub.Sum
	var texts []string
	for size, i := 0, 0; i < len(names); i++ {
		text, err := s.Store.Text(names[i])
		if err != nil {
			return nil, fmt.Errorf("%w: %w", hub.ErrDamaged, err)
		}
		if texts, size = append(texts, text), size+len(text); size < maxPack && i < len(names)-1 {
			continue
		}
		sum, err := h.PutPack(ctx, texts)
		if err != nil {
			return nil, err
		}
		packs, texts, size = append(packs, sum), nil, 0
	}
	s.packs[key] = packs
	return packs, nil
}
