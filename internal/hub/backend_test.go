package hub

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/internal/natstest"
)

func opener(t *testing.T, address string) func() *Hub {
	return func() *Hub {
		h, err := Open(t.Context(), address, Options{Create: true})
		if err != nil {
			t.Error(err)
			return nil
		}
		t.Cleanup(h.Close)
		return h
	}
}

// TestConformance holds both back ends to the same promises. Each call of open is
// another machine's connection.
func TestConformance(t *testing.T) {
	for name, start := range map[string]func(*testing.T) string{
		"folder": func(t *testing.T) string { return t.TempDir() },
		"nats":   func(t *testing.T) string { return natstest.Start(t, 1, "").Hub() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			address := start(t)
			if _, err := Open(t.Context(), address, Options{}); !errors.Is(err, errEmpty) {
				t.Errorf("reading before anything is shared gives %v", err)
			}
			for _, test := range []struct {
				name string
				run  func(*testing.T, func() *Hub)
			}{
				{"creation", testCreation}, {"objects", testObjects}, {"logs", testLogs}, {"values", testValues}, {"leases", testLeases},
				{"sessions", testSupersede}, {"entries", testEntries}, {"damage", testDamage},
			} {
				if !t.Run(test.name, func(t *testing.T) { test.run(t, opener(t, address)) }) {
					return
				}
			}
		})
	}
}

func together(n int, do func(i int)) {
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() { do(i) })
	}
	all.Wait()
}

func testCreation(t *testing.T, open func() *Hub) {
	ids := make([]string, 4)
	together(len(ids), func(i int) {
		if h := open(); h != nil && h.Check(t.Context()) == nil {
			ids[i] = h.ID()
		}
	})
	if ids[0] == "" || len(slices.Compact(slices.Clone(ids))) != 1 {
		t.Errorf("those who started it at once see the hubs %q", ids)
	}
}

func testObjects(t *testing.T, open func() *Hub) {
	ctx, h := t.Context(), open()
	for _, size := range []int{0, 1, 1<<20 + 1} {
		content := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(content)
		sum := sumOf(content)
		together(3, func(int) {
			if err := open().put(ctx, sum.object(), bytes.NewReader(content)); err != nil {
				t.Error(err)
			}
		})
		if got, err := h.bytesOf(ctx, sum); err != nil || !bytes.Equal(got, content) {
			t.Errorf("of %d bytes, %d came back: %v", size, len(got), err)
		}
		if err := errors.Join(h.remove(ctx, sum.object()), h.remove(ctx, sum.object())); err != nil {
			t.Error(err)
		}
		if err := h.copyObject(ctx, io.Discard, sum.object(), sum); !errors.Is(err, ErrNotFound) {
			t.Errorf("after its removal, reading gives %v", err)
		}
	}
}

func testLogs(t *testing.T, open func() *Hub) {
	const writers, each = 4, 30
	ctx, h, enough := t.Context(), open(), errors.New("enough")
	next, total := map[string]int{}, 0
	take := func(record []byte) error { //nolint:unparam // It is a visitor.
		writer, _, _ := strings.Cut(string(record), " ")
		if want := fmt.Sprint(writer, " ", next[writer]); string(record) != want {
			t.Errorf("got %q, want %q", record, want)
		}
		next[writer], total = next[writer]+1, total+1
		return nil
	}
	// A follower that was there first stops halfway, and another goes on from its cursor.
	at, followed := Cursor{}, make(chan error)
	go func() {
		followed <- h.read(ctx, "test/a", at, true, func(record []byte) error {
			if total == writers*each/2 {
				return enough
			}
			return take(record)
		})
	}()
	together(writers, func(i int) {
		w := open()
		for n := range each {
			if err := errors.Join(w.append(ctx, "test/a", fmt.Append(nil, "w", i, " ", n)), w.append(ctx, "test/b", []byte("other"))); err != nil {
				t.Error(err)
			}
		}
		if i%2 == 0 {
			w.Close()
		}
	})
	if err := <-followed; !errors.Is(err, enough) {
		t.Fatal(err)
	}
	for range 2 {
		if err := open().read(ctx, "test/a", at, false, take); err != nil || total != writers*each {
			t.Errorf("read %d records of %d: %v", total, writers*each, err)
		}
	}
	ended, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
	defer cancel()
	if err := h.read(ended, "test/none", Cursor{}, true, take); err == nil {
		t.Error("following ended without an error")
	}
}

func testValues(t *testing.T, open func() *Hub) {
	const writers, each = 4, 10
	ctx, h := t.Context(), open()
	var won atomic.Int64
	together(writers, func(int) {
		for w, done := open(), 0; done < each; {
			v, err := w.load(ctx, "test/counter")
			if err == nil {
				_, err = w.swap(ctx, "test/counter", append(v.data, 'x'), v.revision)
			}
			if err == nil {
				done++
				won.Add(1)
			} else if !errors.Is(err, errConflict) {
				t.Error(err)
				return
			}
		}
	})
	// A write that took effect may be told that it conflicts, but never the reverse.
	v, err := h.load(ctx, "test/counter")
	if err != nil || int64(len(v.data)) < won.Load() || v.written.IsZero() {
		t.Errorf("after %d additions it holds %+v: %v", won.Load(), v, err)
	}
	for _, stale := range []uint64{0, 1, v.revision - 1} {
		if _, err := h.swap(ctx, "test/counter", nil, stale); !errors.Is(err, errConflict) {
			t.Errorf("a swap from revision %d of %d gives %v", stale, v.revision, err)
		}
	}
	if keys, err := h.keys(ctx, "test"); err != nil || !slices.Equal(keys, []string{"test/counter"}) {
		t.Errorf("the keys are %q: %v", keys, err)
	}
}

func testLeases(t *testing.T, open func() *Hub) {
	ctx, h := t.Context(), open()
	never := func(context.Context, *atomic.Int64) (bool, error) { return false, errors.New("it took the lease") }
	finished, err := NewLease("task", "a", time.Hour).Do(ctx, h, 1, func(_ context.Context, progress *atomic.Int64) (bool, error) {
		progress.Store(7)
		return NewLease("task", "b", time.Hour).Do(ctx, open(), 1, never)
	})
	if finished || err != nil {
		t.Fatalf("while it is held, another gets %v, %v", finished, err)
	}

	// The first has let go. The second is cut off as it works, and a third takes over.
	cutOff, third := NewLease("task", "b", time.Hour), NewLease("task", "c", 100*time.Millisecond)
	_, err = cutOff.Do(ctx, h, 1, func(context.Context, *atomic.Int64) (bool, error) {
		began := time.Now()
		natstest.Await(t, "the lease to pass", func() bool {
			finished, err := third.Do(ctx, h, 1, func(_ context.Context, progress *atomic.Int64) (bool, error) {
				if progress.Load() != 7 || time.Since(began) < third.term {
					t.Errorf("it took over at progress %d after %v", progress.Load(), time.Since(began))
				}
				return true, nil
			})
			return finished || err != nil
		})
		return false, nil
	})
	if finished, late := NewLease("task", "d", time.Hour).Do(ctx, h, 1, never); !finished || errors.Join(err, late) != nil {
		t.Errorf("a finished task gives %v, %v, %v", finished, err, late)
	}

	// A later version is a task again, and a holder that loses it is told.
	_, err = NewLease("task", "e", 40*time.Millisecond).Do(ctx, h, 2, func(held context.Context, _ *atomic.Int64) (bool, error) {
		natstest.Await(t, "the theft", func() bool {
			v, _ := h.load(ctx, third.key)
			_, err := h.swap(ctx, third.key, []byte(`{"owner":"f"}`), v.revision)
			return err == nil
		})
		<-held.Done()
		return true, held.Err()
	})
	if v, _ := h.load(ctx, third.key); err != nil || string(v.data) != `{"owner":"f"}` {
		t.Errorf("after a loss it holds %s: %v", v.data, err)
	}
}

func testEntries(t *testing.T, open func() *Hub) {
	ctx, h := t.Context(), open()
	noise := make([]byte, maxRecord)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	pack, err := h.PutPack(ctx, []string{"a <text>", ""})
	for name, text := range map[string]string{"small": "<>", "large": fmt.Sprintf("%x", noise)} {
		file := `{"origin":{"command":["/home/ann/gopls","-token=1"],"root":"/home/ann"},"text":"` + text + `"}`
		if err = errors.Join(err, h.PutEntry(ctx, "gopls", Entry{Name: name, Packs: []Sum{pack}}, []byte(file))); err != nil {
			t.Fatal(err)
		}
		for server, want := range map[string]bool{"gopls": true, "clangd": false} {
			found := false
			err := open().ReadEntries(ctx, server, Cursor{}, false, func(e Entry) error {
				got, err := e.File()
				texts, _ := h.Pack(ctx, e.Packs[0])
				found = found || string(got) == `{"origin":{"command":["gopls"]},"text":"`+text+`"}`+"\n" && slices.Equal(texts, []string{"a <text>", ""})
				return err
			})
			if err != nil || found != want {
				t.Errorf("the %s entry is among those of %s: %v, %v", name, server, found, err)
			}
		}
	}
}

func testDamage(t *testing.T, open func() *Hub) {
	ctx, h, log := t.Context(), open(), corpusLog("damaged")
	item := []byte(`{"name":"forged"}`)
	sum := sumOf(item)
	envelope := func(hash string, size int64, rest string) string {
		return fmt.Sprintf(`{"sha256":%q,"size":%d%s}`, hash, size, rest)
	}
	err := h.put(ctx, sum.object(), strings.NewReader(`{"name":"swapped"}`))
	records := []string{
		"not JSON", "[]", "{}", strings.Repeat("[", 20_000),
		envelope(sum.Hash, sum.Size, `,"item":{"name":"tamper"}`), envelope(sum.Hash, sum.Size+1, `,"item":`+string(item)),
		envelope(sum.Hash, sum.Size, ""), envelope(sum.Hash, 1<<40, ""), envelope(sum.Hash, -1, ""),
		envelope(sumOf(nil).Hash, 5, ""), envelope(strings.Repeat("../", 21)+"x", 5, ""),
	}
	for _, record := range records {
		err = errors.Join(err, h.append(ctx, log, []byte(record)))
	}
	err = errors.Join(err, h.announce(ctx, log, Entry{Name: "../out"}), h.announce(ctx, log, Entry{Name: "unzipped"}), h.PutEntry(ctx, "damaged", Entry{Name: "good"}, []byte("{}")))
	var names []string
	err = errors.Join(err, h.ReadEntries(ctx, "damaged", Cursor{}, false, func(e Entry) error {
		_, err := e.File()
		if err == nil {
			names = append(names, e.Name)
		}
		return err
	}))
	if err != nil || !slices.Equal(names, []string{"good"}) || h.skipped.Load() != int64(len(records)+2) {
		t.Errorf("it read %q and skipped %d: %v", names, h.skipped.Load(), err)
	}
}
