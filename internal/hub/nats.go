package hub

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	bucket      = "lspproxy"
	valuePrefix = "$KV." + bucket + "."
	logPrefix   = bucket + ".log."
	markerKey   = "hub"

	requestTimeout = 5 * time.Second
	// patience outlasts the election after a server dies, which takes up to 10 s.
	patience   = 30 * time.Second
	retryPause = 250 * time.Millisecond
	// clusterReplicas is the fewest copies that outlive a server.
	clusterReplicas = 3
	// notClustered is JetStream's code for replicas on a single server.
	notClustered jetstream.ErrorCode = 10074
)

// A jetStream keeps logs in one stream, values in a key-value store, and objects in
// an object store.
type jetStream struct {
	conn                   *nats.Conn
	js                     jetstream.JetStream
	logs, values, contents jetstream.Stream
	kv                     jetstream.KeyValue
	objects                jetstream.ObjectStore
}

func openNATS(ctx context.Context, address string, create bool) (_ backend, id string, err error) {
	n := &jetStream{}
	if n.conn, err = connect(address); err != nil {
		return nil, "", err
	}
	if n.js, err = jetstream.New(n.conn, jetstream.WithDefaultTimeout(requestTimeout)); err == nil {
		err = n.retry(ctx, func() error { return n.bind(ctx, create) })
	}
	if err == nil {
		id, err = n.identify(ctx, create)
	}
	if err != nil {
		n.close()
		return nil, "", err
	}
	return n, id, nil
}

// bind makes the stores' streams itself, as nats.go would but without direct reads.
// Any replica answers those, and one that lags would deny an acknowledged write.
func (n *jetStream) bind(ctx context.Context, create bool) (err error) {
	for _, s := range []struct {
		stream *jetstream.Stream
		config jetstream.StreamConfig
	}{
		{&n.logs, jetstream.StreamConfig{Name: "LSPPROXY", Subjects: []string{logPrefix + ">"}}},
		{&n.contents, jetstream.StreamConfig{
			Name: "OBJ_" + bucket, Subjects: []string{"$O." + bucket + ".C.>", "$O." + bucket + ".M.>"}, AllowRollup: true,
		}},
		{&n.values, jetstream.StreamConfig{
			Name: "KV_" + bucket, Subjects: []string{valuePrefix + ">"}, MaxMsgsPerSubject: 1, AllowRollup: true, DenyDelete: true,
		}},
	} {
		if *s.stream, err = n.stream(ctx, s.config, create); err != nil {
			return err
		}
	}
	if n.kv, err = n.js.KeyValue(ctx, bucket); err == nil {
		n.objects, err = n.js.ObjectStore(ctx, bucket)
	}
	return err
}

func (n *jetStream) stream(ctx context.Context, config jetstream.StreamConfig, create bool) (jetstream.Stream, error) {
	s, err := n.js.Stream(ctx, config.Name)
	switch {
	case errors.Is(err, nats.ErrNoResponders) && n.conn.ConnectedClusterName() == "" && n.conn.IsConnected(),
		errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		return nil, final{errors.New("it has no JetStream for this user: start nats-server with -js")}
	case !errors.Is(err, jetstream.ErrStreamNotFound):
		return s, err
	case !create:
		return nil, final{errEmpty}
	}
	// A full stream refuses what is new, and does not drop what it has acknowledged.
	config.Discard, config.Storage, config.Replicas = jetstream.DiscardNew, jetstream.FileStorage, clusterReplicas
	s, err = n.js.CreateStream(ctx, config)
	if errors.Is(err, &jetstream.APIError{ErrorCode: notClustered}) {
		config.Replicas = 1
		s, err = n.js.CreateStream(ctx, config)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot create a stream on %d servers: %w", config.Replicas, err)
	}
	return s, nil
}

func (n *jetStream) identify(ctx context.Context, create bool) (string, error) {
	v, err := n.load(ctx, markerKey)
	if err == nil && v.revision == 0 {
		if !create {
			return "", errEmpty
		}
		if _, err = n.swap(ctx, markerKey, newMarker(), 0); err == nil || errors.Is(err, errConflict) {
			v, err = n.load(ctx, markerKey)
		}
	}
	if err != nil {
		return "", err
	}
	return parseMarker(v.data)
}

func (n *jetStream) check(ctx context.Context, id string) error {
	now, err := n.identify(ctx, false)
	if err == nil && now != id {
		return fmt.Errorf("%w: another has taken its place", ErrAway)
	}
	return err
}

func (n *jetStream) close() { n.conn.Close() }

// A final error is an answer, which another try would not change.
type final struct{ error }

// retry repeats an operation through reconnections and elections.
func (n *jetStream) retry(ctx context.Context, operation func() error) error {
	var deadline time.Time
	for {
		err := operation()
		if f, ok := errors.AsType[final](err); ok {
			return f.error
		}
		if deadline.IsZero() {
			deadline = time.Now().Add(patience)
		}
		switch refusal := n.conn.LastError(); {
		case err == nil:
			return nil
		case errors.Is(refusal, nats.ErrPermissionViolation):
			return fmt.Errorf("%w: let this user reach $JS.API.>, _INBOX.>, %s>, %s> and $O.%s.>", refusal, logPrefix, valuePrefix, bucket)
		case errors.Is(err, nats.ErrMaxPayload):
			return fmt.Errorf("%w: set nats-server's max_payload to 1MB or more", err)
		case ctx.Err() != nil, n.conn.IsClosed(), time.Now().After(deadline):
			if !n.conn.IsConnected() {
				err = nats.ErrNoServers
			}
			return fmt.Errorf("%w: %w", ErrAway, err)
		}
		Pause(ctx, retryPause)
	}
}

// Pause waits for some time, and reports whether ctx is still going.
func Pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}

func dotted(name string) string { return strings.ReplaceAll(name, "/", ".") }

// load also gives the revision of a key that was deleted, which the next swap needs.
func (n *jetStream) load(ctx context.Context, key string) (v value, err error) {
	m, err := n.last(ctx, n.values, valuePrefix+dotted(key))
	return value{m.Data, m.Sequence, m.Time}, err
}

// last returns the zero message for a subject that has none.
func (n *jetStream) last(ctx context.Context, s jetstream.Stream, subject string) (last jetstream.RawStreamMsg, err error) {
	err = n.retry(ctx, func() error {
		m, err := s.GetLastMsgForSubject(ctx, subject)
		if err == nil {
			last = *m
		} else if errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil
		}
		return err
	})
	return last, err
}

// swap can conflict with its own first try, if only the answer to that was lost.
func (n *jetStream) swap(ctx context.Context, key string, data []byte, revision uint64) (next uint64, err error) {
	err = n.retry(ctx, func() (err error) {
		if next, err = n.kv.Update(ctx, dotted(key), data, revision); errors.Is(err, jetstream.ErrKeyRevisionMismatch) {
			return final{errConflict}
		}
		return err
	})
	return next, err
}

func (n *jetStream) keys(ctx context.Context, beneath string) (keys []string, err error) {
	prefix := valuePrefix + dotted(beneath) + "."
	err = n.retry(ctx, func() error {
		info, err := n.values.Info(ctx, jetstream.WithSubjectFilter(prefix+"*"))
		if err != nil {
			return err
		}
		for subject := range info.State.Subjects {
			if name := strings.TrimPrefix(subject, prefix); isWord(name) {
				keys = append(keys, beneath+"/"+name)
			}
		}
		return nil
	})
	return keys, err
}
