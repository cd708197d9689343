package gate

import (
	"sync"
	"sync/atomic"

	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/internal/workspace"
)

const (
	// These bound what waits for the shadow to minutes of typing, or one huge message.
	maxJobs    = 4096
	maxBacklog = 16 << 20
)

// A shadow keeps the text of open documents, for the end of a pause. It has its
// own goroutine, because a thousand changes to a large document take seconds.
type shadow struct {
	jobs    chan func()
	busy    sync.WaitGroup
	backlog atomic.Int64
	// These two belong to the goroutine, unless it has settled.
	tracker workspace.Tracker
	conceal func(text string)
}

func startShadow(conceal func(string), spawn func(func())) *shadow {
	s := &shadow{jobs: make(chan func(), maxJobs), conceal: conceal}
	spawn(func() {
		for job := range s.jobs {
			job()
			s.busy.Done()
		}
	})
	return s
}

func (s *shadow) do(job func()) {
	s.busy.Add(1)
	s.jobs <- job
}

func (s *shadow) settle() { s.busy.Wait() }

// feed applies a message. If it is hidden, the words that it makes are concealed.
func (s *shadow) feed(m Message, hidden bool) {
	size := int64(len(m.Body))
	if s.backlog.Add(size) > maxBacklog {
		s.settle()
	}
	s.do(func() {
		defer s.backlog.Add(-size)
		if !m.FromClient {
			s.tracker.Server(m.Message)
		} else if update := s.tracker.Client(m.Message); hidden {
			s.concealUpdate(update)
		}
	})
}

func (s *shadow) concealUpdate(u workspace.Update) {
	if u.Action == workspace.Opened {
		s.conceal(u.Document.Text)
	}
	// A keystroke makes a word with its neighbours, in the span that all edits cover.
	var span text.Edit
	for i, edit := range u.Edits {
		s.conceal(edit.Text)
		if i == 0 {
			span = edit
		}
		span.Start, span.End = min(span.Start, edit.Start), max(span.End, edit.End)+text.Growth(edit)
	}
	if len(u.Edits) > 0 {
		s.conceal(wholeWords(u.Document.Text, span.Start, span.End))
	}
}

func (s *shadow) forget(uri string) { s.do(func() { s.tracker.Forget(uri) }) }

func (s *shadow) text(uri string) (text string, known bool) {
	s.settle()
	if doc := s.tracker.Document(uri); doc != nil {
		return doc.Text, true
	}
	return "", false
}
