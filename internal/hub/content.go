package hub

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
)

const (
	// maxRecord is well within the 1 MB that a NATS server takes by default.
	maxRecord = 512 << 10
	// maxItem is for what is decoded in memory: a case without its large files, or
	// one such file.
	maxItem = 64 << 20
)

// A Sum names content, and says how much of it to accept.
type Sum struct {
	Hash string `json:"sha256"`
	Size int64  `json:"size"`
}

func sumOf(data []byte) Sum {
	hash := sha256.Sum256(data)
	return Sum{hex.EncodeToString(hash[:]), int64(len(data))}
}

// word turns any text into a part of a name.
func word(text string) string { return sumOf([]byte(text)).Hash[:32] }

func (s Sum) check(limit int64) error {
	if len(s.Hash) != 2*sha256.Size || !isWord(s.Hash) || s.Size < 0 {
		return fmt.Errorf("%w: it has no hash or size", ErrDamaged)
	}
	return within(s.Size, limit)
}

func within(size, limit int64) error {
	if size > limit {
		return fmt.Errorf("%w: it is over the limit of %d MiB", ErrDamaged, limit>>20)
	}
	return nil
}

func (s Sum) object() string { return "objects/" + s.Hash[:2] + "/" + s.Hash }

// copyObject writes an object to w, whose content is of no use after an error.
func (h *Hub) copyObject(ctx context.Context, w io.Writer, name string, want Sum) error {
	r, err := h.get(ctx, name)
	if err != nil {
		return err
	}
	defer r.Close()
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(w, hash), io.LimitReader(r, want.Size+1))
	if err == nil && want != (Sum{hex.EncodeToString(hash.Sum(nil)), size}) {
		return fmt.Errorf("%w: %s has the wrong hash or size", ErrDamaged, name)
	}
	return err
}

// bytesOf returns an object that something refers to, and that so must be there.
func (h *Hub) bytesOf(ctx context.Context, s Sum) ([]byte, error) {
	if err := s.check(maxItem); err != nil {
		return nil, err
	}
	var b bytes.Buffer
	err := h.copyObject(ctx, &b, s.object(), s)
	if errors.Is(err, ErrNotFound) {
		err = fmt.Errorf("%w: %s is missing", ErrDamaged, s.object())
	}
	return b.Bytes(), err
}

func (h *Hub) putJSON(ctx context.Context, v any) (Sum, error) {
	data, err := json.Marshal(v)
	s := sumOf(data)
	if err = cmp.Or(err, s.check(maxItem)); err != nil {
		return s, err
	}
	return s, h.put(ctx, s.object(), bytes.NewReader(data))
}

func (h *Hub) getJSON(ctx context.Context, s Sum, v any) error {
	data, err := h.bytesOf(ctx, s)
	if err != nil {
		return err
	}
	return decode(data, v)
}

func decode(data []byte, v any) error {
	if json.Unmarshal(data, v) != nil {
		return fmt.Errorf("%w: it is not in the format %s", ErrDamaged, format.Name)
	}
	return nil
}

// An envelope is a record of a log. An item that is too large for it is an object.
type envelope struct {
	Sum
	Item json.RawMessage `json:"item,omitempty"`
}

// announce adds an item to a log.
func (h *Hub) announce(ctx context.Context, log string, item any) error {
	data, err := json.Marshal(item)
	if err != nil {
		return err
	}
	e := envelope{Sum: sumOf(data), Item: data}
	const overhead = 256
	if len(data) > maxRecord-overhead {
		if _, err := h.putJSON(ctx, item); err != nil {
			return err
		}
		e.Item = nil
	}
	record, _ := json.Marshal(e)
	return h.append(ctx, log, record)
}

// items visits the items of a log, and skips those that are damaged or that visit
// finds to be.
func items[T any](ctx context.Context, h *Hub, log string, at Cursor, follow bool, visit func(T) error) error {
	return h.read(ctx, log, at, follow, func(record []byte) error {
		var item T
		err := h.unwrap(ctx, record, &item)
		if err == nil {
			err = visit(item)
		}
		return h.Skip("a record of "+log, err)
	})
}

func (h *Hub) unwrap(ctx context.Context, record []byte, item any) error {
	var e envelope
	// The item comes last and is nearly all of the record, so it is not scanned twice.
	if head, rest, ok := bytes.Cut(record, []byte(`,"item":`)); ok && decode(append(slices.Clip(head), '}'), &e) == nil {
		if data := bytes.TrimSuffix(rest, []byte("}")); sumOf(data) == e.Sum {
			return decode(data, item)
		}
	}
	switch err := decode(record, &e); {
	case err != nil:
		return err
	case e.Item == nil:
		return h.getJSON(ctx, e.Sum, item)
	case sumOf(e.Item) != e.Sum:
		return fmt.Errorf("%w: it has the wrong hash or size", ErrDamaged)
	}
	return decode(e.Item, item)
}
