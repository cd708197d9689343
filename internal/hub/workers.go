package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"
)

const (
	// Heartbeat is how often a worker says how it is doing.
	Heartbeat = 5 * time.Second
	// maxCount keeps sums and charts of made-up figures from overflowing.
	maxCount = 1 << 30
)

// A Worker is the state of one campaign's folder, as its machine last told it.
type Worker struct {
	ID     string `json:"id"`
	Host   string `json:"host"`
	Server string `json:"server"`
	// Mode and Build say with whose coverage this worker's can be compared.
	Mode     string  `json:"mode"`
	Build    string  `json:"build"`
	Jobs     int     `json:"jobs"`
	Cases    int     `json:"cases"`
	Seconds  float64 `json:"seconds"`
	Corpus   int     `json:"corpus"`
	Coverage int     `json:"coverage"`
	// Left is set by a worker that has stopped in good order.
	Left bool `json:"left,omitempty"`
	// Met counts how often it met each finding, and Fixed lists those that its build
	// does not have any more. Both go by signature.
	Met        map[string]int `json:"met,omitempty"`
	Fixed      []string       `json:"fixed,omitempty"`
	Recordings []Recording    `json:"recordings,omitempty"`
	// Seen is when it last wrote, by the hub's clock.
	Seen time.Time `json:"-"`
}

// A Recording is what the sessions of one editor and server have added to a campaign.
type Recording struct {
	Editor string `json:"editor"`
	Server string `json:"server"`
	// Episodes counts those that were run, and Useful those that reached new Coverage.
	Episodes int `json:"episodes"`
	Useful   int `json:"useful"`
	Coverage int `json:"coverage"`
}

// PutWorker replaces a worker's state.
func (h *Hub) PutWorker(ctx context.Context, w Worker) error {
	data, err := json.Marshal(w)
	if err != nil {
		return err
	}
	if len(data) > maxRecord { // The findings themselves are shared anyway.
		w.Met, w.Fixed, w.Recordings = nil, nil, nil
		data, _ = json.Marshal(w)
	}
	key := "workers/" + word(w.ID)
	for range maxConflicts {
		var old value
		if old, err = h.load(ctx, key); err == nil {
			_, err = h.swap(ctx, key, data, old.revision)
		}
		if !errors.Is(err, errConflict) {
			break
		}
	}
	return err
}

// Workers lists all that ever joined, the last seen first.
func (h *Hub) Workers(ctx context.Context) ([]Worker, error) {
	keys, err := h.keys(ctx, "workers")
	if err != nil {
		return nil, err
	}
	var workers []Worker
	for _, key := range keys {
		v, err := h.load(ctx, key)
		if err := h.Skip("a worker", err); err != nil {
			return nil, err
		}
		w := Worker{Seen: v.written}
		if len(v.data) == 0 {
			continue // It was deleted, or is just being made.
		}
		if err := decode(v.data, &w); err != nil {
			_ = h.Skip("a worker", err)
			continue
		}
		w.tame()
		workers = append(workers, w)
	}
	slices.SortFunc(workers, func(a, b Worker) int { return cmp.Or(b.Seen.Compare(a.Seen), cmp.Compare(a.ID, b.ID)) })
	return workers, nil
}

func (w *Worker) tame() {
	texts, counts := []*string{&w.ID, &w.Host, &w.Server, &w.Mode, &w.Build}, []*int{&w.Jobs, &w.Corpus, &w.Coverage}
	for i := range w.Recordings {
		r := &w.Recordings[i]
		texts, counts = append(texts, &r.Editor, &r.Server), append(counts, &r.Episodes, &r.Useful, &r.Coverage)
	}
	for _, text := range texts {
		*text = Plain(*text)
	}
	for _, count := range counts {
		*count = bounded(*count)
	}
	w.Cases, w.Seconds = max(0, w.Cases), max(0, min(w.Seconds, maxCount))
}

func bounded(count int) int { return max(0, min(count, maxCount)) }
