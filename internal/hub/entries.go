package hub

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
)

// Each server has logs of its own, so that servers on one hub never mix.
func corpusLog(server string) string { return "corpus/" + word(server) }

// An Entry is a case that reached new coverage on some worker.
type Entry struct {
	// Name is the case's name in every corpus.
	Name   string `json:"name"`
	Worker string `json:"worker"`
	// Run is the entry's line in a campaign's coverage log, which means nothing to
	// another Build.
	Build string          `json:"build"`
	Run   json.RawMessage `json:"run"`
	// Packs hold the texts that the case shares with others.
	Packs []Sum `json:"packs,omitempty"`
	// Zipped is the case's file, which PutEntry sets.
	Zipped []byte `json:"case"`
}

// PutEntry shares an entry, and the content of its case's file.
func (h *Hub) PutEntry(ctx context.Context, server string, e Entry, file []byte) error {
	file, err := withOrigin(file, server)
	if err != nil {
		return err
	}
	var b bytes.Buffer
	w, _ := gzip.NewWriterLevel(&b, gzip.BestSpeed)
	_, _ = w.Write(file) // A buffer takes everything.
	_ = w.Close()
	e.Zipped = b.Bytes()
	return h.announce(ctx, corpusLog(server), e)
}

// withOrigin leaves only a server's name where a case has its command, whose path and
// arguments are nobody else's business, or to be trusted by anybody else.
func withOrigin(file []byte, server string) ([]byte, error) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(file, &members); err != nil || members == nil {
		return nil, fmt.Errorf("%w: a case is not a JSON object", ErrDamaged)
	}
	members["origin"], _ = json.Marshal(map[string][]string{"command": {server}})
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(members); err != nil {
		return nil, err
	}
	return b.Bytes(), within(int64(b.Len()), maxItem)
}

// File returns the content of the entry's file, which is yet to be validated.
func (e Entry) File() ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(e.Zipped))
	var b bytes.Buffer
	if err == nil {
		b.Grow(8 * len(e.Zipped))
		_, err = b.ReadFrom(io.LimitReader(r, maxItem+1))
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return b.Bytes(), within(int64(b.Len()), maxItem)
}

// ReadEntries visits a server's entries after a cursor. With follow, it goes on until
// ctx ends. An entry for which visit returns [ErrDamaged] is skipped.
func (h *Hub) ReadEntries(ctx context.Context, server string, at Cursor, follow bool, visit func(Entry) error) error {
	return items(ctx, h, corpusLog(server), at, follow, func(e Entry) error {
		if !isWord(e.Name) {
			return fmt.Errorf("%w: an entry has no name", ErrDamaged)
		}
		return visit(e)
	})
}

// PutPack shares some texts as one object.
func (h *Hub) PutPack(ctx context.Context, texts []string) (Sum, error) { return h.putJSON(ctx, texts) }

// Pack returns the texts of one of an entry's packs.
func (h *Hub) Pack(ctx context.Context, s Sum) (texts []string, err error) {
	err = h.getJSON(ctx, s, &texts)
	return texts, err
}
