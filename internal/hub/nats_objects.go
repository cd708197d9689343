package hub

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

// put reads the object back. nats.go sends its chunks without waiting, so during an
// election they can be stored out of order and still be acknowledged.
func (n *jetStream) put(ctx context.Context, name string, content io.ReadSeeker) error {
	want := sha256.New()
	size, err := io.Copy(want, content)
	if err != nil {
		return err
	}
	isWhole := func() error {
		r, err := n.get(ctx, name)
		if err != nil {
			return err
		}
		got := sha256.New()
		if _, err := io.Copy(got, io.LimitReader(r, size+1)); err != nil || bytes.Equal(got.Sum(nil), want.Sum(nil)) {
			return err
		}
		return ErrDamaged
	}
	return n.retry(ctx, func() error {
		if err := isWhole(); !errors.Is(err, ErrNotFound) && !errors.Is(err, ErrDamaged) {
			return err
		}
		if _, err := content.Seek(0, io.SeekStart); err != nil {
			return final{err}
		}
		if _, err := n.objects.Put(ctx, jetstream.ObjectMeta{Name: name}, content); err != nil {
			return err
		}
		if err := isWhole(); err != nil {
			return errors.New(name + " did not arrive whole")
		}
		return nil
	})
}

func (n *jetStream) info(ctx context.Context, name string) (info *jetstream.ObjectInfo, err error) {
	err = n.retry(ctx, func() (err error) {
		switch info, err = n.objects.GetInfo(ctx, name); {
		case errors.Is(err, jetstream.ErrObjectNotFound):
			return final{ErrNotFound}
		case errors.Is(err, jetstream.ErrBadObjectMeta), err == nil && !isWord(strings.ToLower(info.NUID)):
			return final{fmt.Errorf("%w: %s is not an object", ErrDamaged, name)}
		}
		return err
	})
	return info, err
}

// get asks for one chunk at a time. The store's own Get follows links, even in a
// circle, and cannot be interrupted or go on after its server dies.
func (n *jetStream) get(ctx context.Context, name string) (io.ReadCloser, error) {
	info, err := n.info(ctx, name)
	if err != nil {
		return nil, err
	}
	return io.NopCloser(&chunkReader{jetStream: n, ctx: ctx, name: name, version: info.NUID, left: info.Chunks}), nil
}

type chunkReader struct {
	*jetStream
	ctx           context.Context
	name, version string
	left          uint32
	sequence      uint64
	unread        []byte
}

func (r *chunkReader) Read(p []byte) (int, error) {
	if len(r.unread) == 0 {
		if r.left == 0 {
			return 0, io.EOF
		}
		if err := r.retry(r.ctx, r.next); err != nil {
			return 0, err
		}
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *chunkReader) next() error {
	m, err := r.contents.GetMsg(r.ctx, r.sequence+1, jetstream.WithGetMsgSubject("$O."+bucket+".C."+r.version))
	if err == nil {
		r.sequence, r.unread, r.left = m.Sequence, m.Data, r.left-1
	}
	if !errors.Is(err, jetstream.ErrMsgNotFound) {
		return err
	}
	switch info, err := r.info(r.ctx, r.name); {
	case err != nil:
		return final{err}
	case info.NUID != r.version:
		return final{fmt.Errorf("%w: %s was written again while it was read", ErrAway, r.name)}
	}
	return final{fmt.Errorf("%w: a part of %s is missing", ErrDamaged, r.name)}
}

func (n *jetStream) remove(ctx context.Context, name string) error {
	return n.retry(ctx, func() error {
		if err := n.objects.Delete(ctx, name); !errors.Is(err, jetstream.ErrObjectNotFound) {
			return err
		}
		return nil
	})
}
