package logimport

import (
	"bufio"
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"os"

	"github.com/lspproxy/lspproxy/internal/frame"
	"github.com/lspproxy/lspproxy/recorder"
)

// A spool keeps a run's events on disk until its header is known.
type spool struct {
	file    *os.File
	out     *bufio.Writer
	encoder *gob.Encoder
	// err is the first failure to write or read.
	err error
}

func createTemp(dir string) (file *os.File, err error) {
	if err = os.MkdirAll(dir, 0o700); err == nil {
		file, err = os.CreateTemp(dir, ".partial-*")
	}
	return file, cannotWrite(err)
}

func cannotWrite(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write a session: %w: choose another --out", err)
}

func newSpool(dir string) (*spool, error) {
	file, err := createTemp(dir)
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // Where an open file can go, even a kill leaves nothing.
	out := bufio.NewWriterSize(file, 64<<10)
	return &spool{file: file, out: out, encoder: gob.NewEncoder(out)}, nil
}

func (s *spool) add(e recorder.Event) {
	if s.err == nil {
		s.err = s.encoder.Encode(e)
	}
}

func (s *spool) remove() {
	s.file.Close()
	os.Remove(s.file.Name())
	s.out, s.encoder = nil, nil
}

// events yields the events that keep accepts.
func (s *spool) events(keep func(recorder.Kind) bool) iter.Seq[recorder.Event] {
	return func(yield func(recorder.Event) bool) {
		s.err = cmp.Or(s.err, s.out.Flush())
		decoder := gob.NewDecoder(io.NewSectionReader(s.file, 0, math.MaxInt64))
		for s.err == nil {
			var e recorder.Event
			if err := decoder.Decode(&e); errors.Is(err, io.EOF) {
				return
			} else if s.err = err; err == nil && keep(e.Kind) && !yield(e) {
				return
			}
		}
	}
}

// woven yields the events of a spool that has all of one direction, and then all
// of the other. Their real order is lost, so each response follows its request
// as soon as both sides' own orders allow.
func (s *spool) woven(yield func(recorder.Event) bool) {
	next, stop := iter.Pull(s.events(func(kind recorder.Kind) bool { return kind == recorder.Server }))
	defer stop()
	pending, more := next()
	waiting := map[callKey]bool{}
	// catchUp yields the server's messages until done, or one that must wait.
	catchUp := func(done func() bool) bool {
		for ; more && !done(); pending, more = next() {
			scanned, _ := frame.Scan(pending.Message) // It has been scanned before.
			m := message{from: recorder.Server, Message: scanned}
			if m.IsResponse() && m.ID != nil && !waiting[m.call()] {
				break
			}
			if delete(waiting, m.call()); m.IsRequest() {
				put(waiting, m.call(), true)
			}
			if !yield(pending) {
				return false
			}
		}
		return true
	}
	for e := range s.events(func(kind recorder.Kind) bool { return kind != recorder.Server }) {
		scanned, err := frame.Scan(e.Message)
		m := message{from: recorder.Client, Message: scanned}
		if err == nil && m.IsResponse() {
			if !catchUp(func() bool { return waiting[m.call()] }) {
				return
			}
			delete(waiting, m.call())
		}
		if !yield(e) {
			return
		}
		if m.IsRequest() {
			put(waiting, m.call(), true)
			if !catchUp(func() bool { return !waiting[m.call()] }) {
				return
			}
		}
	}
	for ; more && yield(pending); pending, more = next() {
		continue
	}
}

// events yields all of r's events in order.
func (r *run) events() iter.Seq[recorder.Event] {
	if r.format.twoFiles && r.turns == 1 && r.sent > 1 {
		return r.spool.woven
	}
	return r.spool.events(func(recorder.Kind) bool { return true })
}
