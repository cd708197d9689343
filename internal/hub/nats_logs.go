package hub

import (
	"context"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	// sequence is a cursor's only key.
	sequence = "sequence"
	// A reader holds up to fetchBatch records, and looks after fetchWait of silence
	// whether its consumer has died.
	fetchBatch, fetchWait = 64, 2 * time.Second
	// abandoned is when a server drops the consumer of a reader that was killed.
	abandoned = 30 * time.Second
)

func (n *jetStream) append(ctx context.Context, log string, record []byte) error {
	return n.retry(ctx, func() error {
		_, err := n.js.Publish(ctx, logPrefix+dotted(log), record)
		return err
	})
}

// A natsReader keeps its place itself, so its consumer holds nothing of value, and is
// replaced whenever it seems lost.
type natsReader struct {
	*jetStream
	subject  string
	at       Cursor
	visit    func([]byte) error
	consumer jetstream.Consumer
	// delivered counts the consumer's messages, to show one that went missing.
	delivered uint64
}

func (n *jetStream) read(ctx context.Context, log string, at Cursor, follow bool, visit func([]byte) error) error {
	r := natsReader{jetStream: n, subject: logPrefix + dotted(log), at: at, visit: visit}
	defer r.drop(ctx)
	for ctx.Err() == nil {
		last, err := n.last(ctx, n.logs, r.subject)
		if err != nil {
			return err
		}
		before, end := at[sequence], int64(last.Sequence)
		if follow {
			err = r.fetch(ctx, func() bool { return false })
		} else if before < end {
			err = r.fetch(ctx, func() bool { return at[sequence] >= end })
		}
		switch {
		case err != nil, !follow && at[sequence] >= end:
			return err
		case at[sequence] == before && before < end:
			r.drop(ctx)
		}
	}
	return ctx.Err()
}

// fetch visits records until it has had enough, or none comes for a while.
func (r *natsReader) fetch(ctx context.Context, enough func() bool) error {
	if r.consumer == nil {
		if err := r.retry(ctx, func() error { return r.create(ctx) }); err != nil {
			return err
		}
	}
	for before := int64(-1); before != r.at[sequence] && r.consumer != nil && !enough(); {
		before = r.at[sequence]
		if err := r.fetchOnce(ctx, enough); err != nil {
			return err
		}
	}
	return nil
}

func (r *natsReader) create(ctx context.Context) error {
	// For minutes after a server has died, it may still be picked to hold the consumer.
	ctx, cancel := context.WithTimeout(ctx, fetchWait)
	defer cancel()
	consumer, err := r.logs.CreateConsumer(ctx, jetstream.ConsumerConfig{
		FilterSubject: r.subject, DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: uint64(r.at[sequence] + 1),
		AckPolicy: jetstream.AckNonePolicy, Replicas: 1, MemoryStorage: true, InactiveThreshold: abandoned,
	})
	if err == nil {
		r.consumer, r.delivered = consumer, 0
	}
	return err
}

func (r *natsReader) fetchOnce(ctx context.Context, enough func() bool) error {
	// The request ends after fetchWait, but the records that it brought stay.
	request, cancel := context.WithTimeout(ctx, fetchWait)
	defer cancel()
	batch, err := r.consumer.Fetch(fetchBatch, jetstream.FetchContext(request))
	if err == nil {
		for m := range batch.Messages() {
			meta, err := m.Metadata()
			if r.delivered++; err != nil || meta.Sequence.Consumer != r.delivered {
				r.drop(ctx)
				return nil
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := r.visit(m.Data()); err != nil {
				return err
			}
			if r.at[sequence] = int64(meta.Sequence.Stream); enough() {
				return nil
			}
		}
		err = batch.Error()
	}
	if err != nil && request.Err() == nil {
		r.drop(ctx)
		Pause(ctx, retryPause)
	}
	return ctx.Err()
}

// drop does not wait long for a server that may be gone.
func (r *natsReader) drop(ctx context.Context) {
	if r.consumer != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), retryPause)
		defer cancel()
		_ = r.logs.DeleteConsumer(ctx, r.consumer.CachedInfo().Name)
		r.consumer = nil
	}
}
