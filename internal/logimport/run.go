package logimport

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/lspproxy/lspproxy/internal/reply"
	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/internal/workspace"
	"github.com/lspproxy/lspproxy/recorder"
)

type phase int

const (
	serving  phase = iota // also where a log without its start begins
	greeting              // initialize is unanswered
	greeted               // initialized is due
	opening               // the editor is sending its settings and documents
	stopping
)

// A run is one life of one server, as far as the log has told it.
type run struct {
	format  *format
	channel *channel
	spool   *spool
	clock   clock
	at      time.Duration
	exit    *recorder.Event

	// name is the editor's for the server, and title the server's own.
	command                []string
	name, title            string
	root                   string
	known                  *identity
	editor                 json.RawMessage // its process
	encoding               text.Encoding
	fullSync, ignoresSaves bool

	phase phase
	// A stale run has been followed by another in its place, a closed one seems to
	// have died, and an ended one was told to exit. Each can still get messages.
	stale, closed, ended, finished bool
	// These are ticks of the router.
	startedAt, activeAt, greetedAt, heardAt, askedAt int

	// lastID holds the last number of a request, by whether the editor sent it.
	lastID    map[bool]int
	waiting   map[callKey]call
	documents map[string]*document
	// lastSent holds the last notification of each method, and traits the hashes
	// of words that the server has used.
	lastSent map[string]notice
	traits   map[uint64]bool

	// turns counts the changes of direction.
	turns, sent int
	lastFrom    recorder.Kind
	// twin is the same run as the other side logged it, known by equal marks.
	twin  *run
	marks map[uint64]bool
}

type call struct {
	method string
	at     time.Duration
	tick   int
}

type notice struct {
	hash uint64
	tick int
}

func newRun(e *entry, spool *spool) *run {
	r := &run{
		format: e.format, channel: e.channel, spool: spool, startedAt: e.tick,
		lastID: map[bool]int{}, waiting: map[callKey]call{}, documents: map[string]*document{},
		lastSent: map[string]notice{}, traits: map[uint64]bool{}, marks: map[uint64]bool{},
	}
	if e.Method == initialize {
		var p struct{ ProcessID json.RawMessage }
		_ = json.Unmarshal(e.Params, &p) // It is optional.
		r.command, r.root, r.editor = e.command, workspace.Root(e.Params), p.ProcessID
	}
	return r
}

// replaces reports whether r seems to be a restart of an earlier run.
func (r *run) replaces(earlier *run) bool {
	return !r.format.shared || string(r.editor) != string(earlier.editor) && earlier.editor != nil ||
		r.root == earlier.root && slices.Equal(r.command, earlier.command)
}

func (r *run) record(e *entry, event recorder.Event) {
	if e.format == r.format {
		r.at = max(r.at, r.clock.advance(e.when))
	}
	event.At = r.at
	r.spool.add(event)
}

func (r *run) output(e *entry) {
	r.closed = r.closed || crashStart.MatchString(head(e.text))
	r.record(e, recorder.Event{Kind: recorder.Stderr, Text: e.text})
}

func (r *run) lose(e *entry, why string) { r.record(e, recorder.Event{Kind: recorder.Gap, Text: why}) }

func (r *run) take(e *entry, peers []*run) {
	r.activeAt = e.tick
	// Neovim logs what it would have sent to a server that is gone.
	if r.ended && e.fromClient() && r.format.shared {
		delete(r.documents, e.URI)
		return
	}
	if r.lastFrom != "" && r.lastFrom != e.from {
		r.turns++
	}
	r.lastFrom = e.from
	asked, answered := r.waiting[e.call()]
	if answered = answered && e.IsResponse(); answered {
		delete(r.waiting, e.call())
		// VS Code's times are whole seconds, but its latencies are exact.
		r.at = max(r.at, asked.at+e.took)
	}
	r.record(e, recorder.Event{Kind: e.from, Message: e.body})
	if e.IsRequest() {
		put(r.waiting, e.call(), call{clip(e.Method), r.at, e.tick})
		if n, ok := e.number(); ok {
			r.stale = r.stale && (!e.fromClient() || n != r.lastID[true]+1)
			r.lastID[e.fromClient()] = n
		}
	}
	if e.fromClient() {
		r.fromEditor(e, peers)
		return
	}
	r.heardAt = e.tick
	if answered && asked.method == initialize {
		r.greet(e.Result, e.tick)
	} else if answered && len(peers) > 1 {
		put(r.traits, responseStyle(asked.method, e.Result), true)
	}
	for _, trait := range e.traits() {
		put(r.traits, hash(trait), true)
	}
}

func (r *run) fromEditor(e *entry, peers []*run) {
	r.sent++
	switch {
	case e.Method == initialize:
		r.phase = greeting
	case e.Method == "initialized":
		r.phase = opening
	case e.Method == "shutdown":
		r.phase = stopping
	case e.Method == "exit":
		r.ended = true
	case e.IsRequest():
		r.phase, r.askedAt, r.name = serving, e.tick, cmp.Or(r.name, e.name)
	}
	for _, other := range peers {
		if other.phase == opening && (other != r || e.Method == didChange) {
			other.phase = serving
		}
	}
	if !e.IsRequest() && !e.IsResponse() {
		put(r.lastSent, clip(e.Method), notice{hash(e.body), e.tick})
	}
	r.follow(e, peers)
}

func (r *run) greet(result []byte, tick int) {
	var said struct {
		Capabilities struct {
			PositionEncoding text.Encoding
			TextDocumentSync json.RawMessage
		}
		OffsetEncoding text.Encoding
	}
	_ = json.Unmarshal(result, &said) // A member of the wrong type leaves the others usable.
	var sync struct {
		Change int
		Save   any
	}
	if json.Unmarshal(said.Capabilities.TextDocumentSync, &sync.Change) != nil {
		_ = json.Unmarshal(said.Capabilities.TextDocumentSync, &sync) // It is a number or an object.
		r.ignoresSaves = sync.Save == nil || sync.Save == false
	}
	r.phase, r.greetedAt, r.title, r.fullSync = greeted, tick, serverTitle(result), sync.Change == 1
	r.encoding = cmp.Or(said.Capabilities.PositionEncoding, said.OffsetEncoding, text.UTF16)
}

// mark returns a hash that is the same for a request in any format. A run is known
// by its initialize, or if that is lost, by its first requests.
func (r *run) mark(e *entry) (uint64, bool) {
	if !e.asks() || e.Params == nil || r.twin != nil || len(r.marks) == 32 || r.greetedAt > 0 {
		return 0, false
	}
	canonical, _ := json.Marshal([]any{string(e.ID), e.Method, reply.Decode(e.Params)}) // It was decoded from JSON.
	r.marks[hash(canonical)] = true
	return hash(canonical), true
}

// outdone reports whether r's twin is the fuller record. Of equals, the editor's is kept.
func (r *run) outdone() bool {
	return r.twin != nil && (r.twin.sent > r.sent || r.twin.sent == r.sent && r.format.server != "")
}

// put sets a key unless the table is full.
func put[K comparable, V any](table map[K]V, key K, value V) {
	if _, has := table[key]; has || len(table) < maxTracked {
		table[key] = value
	}
}
