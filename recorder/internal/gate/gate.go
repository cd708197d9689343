// Package gate decides what of a session's traffic is stored.
//
// During a pause it lets nothing through, and afterwards it makes up the messages
// that bring the session back in step. It lets nothing through about an excluded
// document. A server can repeat such text anywhere and at any later time, and an
// editor can hand it back, so from then on strings are masked word by word: see
// [vocabulary].
package gate

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/internal/frame"
	"github.com/lspproxy/lspproxy/internal/jsonwalk"
)

const (
	initialize    = "initialize"
	configuration = "workspace/configuration"
	// maxPending is far more requests than an editor leaves unanswered.
	maxPending = 10_000
)

var (
	// lasting are the messages whose effect outlasts a pause, so they are stored after it.
	lasting = []string{initialize, "initialized", configuration, "workspace/didChangeConfiguration", "workspace/didChangeWorkspaceFolders"}
	logs    = []string{"window/logMessage", "$/logTrace", "telemetry/event"}
)

// A Policy says which files are excluded.
type Policy interface {
	// Withholds reports whether nothing about the file at abs may be stored.
	Withholds(abs string) bool
	// Restricted reports whether the server may have read an excluded file.
	Restricted() bool
	// Refresh forgets what the policy has read.
	Refresh()
}

// A Message is a body of valid JSON, with its members if it is JSON-RPC.
type Message struct {
	frame.Message
	FromClient bool
	Body       []byte
	valid      bool
}

// Scan finds the members of body, which must be valid JSON.
func Scan(fromClient bool, body []byte) Message {
	m, err := frame.Scan(body)
	return Message{m, fromClient, body, err == nil}
}

// Client and server number their requests independently.
type callKey struct {
	byClient bool
	id       string
}

type call struct{ method, topic string }

// A Gate filters one session. One goroutine owns it.
type Gate struct {
	policy    Policy
	store     func(Message)
	shadow    *shadow
	words     *vocabulary
	documents map[string]*document
	// pending holds the requests whose replies may be stored.
	pending map[callKey]call
	held    []heldMessage

	paused bool
	// wary is set once anything has been kept out, and strict once that is a file.
	wary, strict bool
}

// A heldMessage waits for the end of a pause, unless a later one has its topic.
type heldMessage struct {
	Message
	topic string
}

// New returns a gate that hands what may be stored to store. It calls spawn with
// work for another goroutine, which lasts until Close.
func New(policy Policy, store func(Message), spawn func(work func())) *Gate {
	g := &Gate{policy: policy, store: store, words: newVocabulary(), documents: map[string]*document{}, pending: map[callKey]call{}}
	g.shadow = startShadow(g.words.conceal, spawn)
	return g
}

// Close ends the gate's goroutine.
func (g *Gate) Close() { close(g.shadow.jobs) }

// Paused reports whether the gate is shut.
func (g *Gate) Paused() bool { return g.paused }

// Strict reports whether a file has been kept out, so that only words which the
// session already holds are let through.
func (g *Gate) Strict() bool {
	if !g.strict && g.policy.Restricted() {
		g.restrict()
	}
	return g.strict
}

func (g *Gate) restrict() {
	g.beWary()
	g.strict = true
}

func (g *Gate) beWary() {
	if !g.wary {
		g.wary = true
		g.learnDocuments()
	}
}

// Pause shuts the gate. Replies that are still due may be about what happens next.
func (g *Gate) Pause() {
	g.beWary()
	g.paused = true
	for key, c := range g.pending {
		if c.topic == "" {
			delete(g.pending, key)
		}
	}
}

// Resume opens the gate, and stores what the rest of the session depends on.
func (g *Gate) Resume() {
	g.shadow.settle()
	g.paused, g.strict = false, g.strict || g.words.overflowed()
	held := g.held
	g.held = nil
	for _, h := range held {
		g.Pass(h.Message)
	}
	g.catchUp()
}

// PassLate takes a message that began in a pause which has ended since.
func (g *Gate) PassLate(m Message) {
	if g.paused {
		g.Pass(m)
		return
	}
	g.paused = true
	g.Pass(m)
	g.Resume()
}

// Pass takes the next message, and stores it, a masked copy, or nothing.
func (g *Gate) Pass(m Message) {
	switch {
	case m.FromClient && g.synchronize(m):
	case !m.valid:
		g.passOther(m)
	case m.IsResponse():
		g.passReply(m)
	default:
		g.passCall(m)
	}
}

// passOther takes JSON of unknown meaning, such as a batch.
func (g *Gate) passOther(m Message) {
	if g.mentionsWithheld(m.Body) {
		g.restrict()
	}
	if !g.paused && !g.Strict() {
		g.storeMasked(m, false)
	}
}

func (g *Gate) passCall(m Message) {
	key, c := callKey{m.FromClient, string(m.ID)}, call{m.Method, topic(m)}
	if m.Method == initialize && m.FromClient {
		g.shadow.feed(m, false)
	}
	if g.paused && c.topic == "" || m.Method != initialize && g.isPrivate(m) {
		g.beWary()
		delete(g.pending, key)
		return
	}
	if m.IsRequest() {
		if len(g.pending) >= maxPending {
			clear(g.pending)
		}
		g.pending[key] = c
	}
	switch {
	case g.paused:
		g.held = append(slices.DeleteFunc(g.held, func(h heldMessage) bool { return h.topic == c.topic }), heldMessage{m, c.topic})
	case c.topic != "" || m.Method == "$/cancelRequest" || m.FromClient && strings.HasPrefix(m.Method, "notebookDocument/did"):
		g.storeWhole(m)
	default:
		g.storeMasked(m, false)
	}
}

// isPrivate reports whether a request or notification is left out altogether.
func (g *Gate) isPrivate(m Message) bool {
	if m.Method == "$/cancelRequest" && g.wary {
		var p struct{ ID json.RawMessage }
		_ = json.Unmarshal(m.Params, &p) // Without an id it cancels nothing that is stored.
		_, stored := g.pending[callKey{m.FromClient, string(p.ID)}]
		return !stored
	}
	if !g.mentionsWithheld(m.Params) {
		return g.Strict() && slices.Contains(logs, m.Method)
	}
	if strings.HasPrefix(m.Method, "notebookDocument/") {
		g.restrict()
	}
	return true
}

func (g *Gate) passReply(m Message) {
	key := callKey{!m.FromClient, string(m.ID)}
	c, stored := g.pending[key]
	if c.method == initialize {
		g.shadow.feed(m, false)
	}
	switch {
	case g.paused && c.topic != "":
		g.held = append(g.held, heldMessage{m, c.topic})
		return
	case g.paused || !stored && g.wary:
	case c.topic != "":
		g.storeWhole(m)
	default:
		g.storeMasked(m, g.mentionsWithheld(m.Body))
	}
	delete(g.pending, key)
}

// topic returns what a lasting message settles, and "" for any other.
func topic(m Message) string {
	switch {
	case !slices.Contains(lasting, m.Method):
		return ""
	case m.Method == configuration:
		var p struct{ Items []struct{ Section string } }
		_ = json.Unmarshal(m.Params, &p) // Odd requests then share a topic.
		sections, _ := json.Marshal(p)
		return string(sections)
	case m.Method == "workspace/didChangeWorkspaceFolders":
		return m.Method + string(m.Params)
	}
	return m.Method
}

// storeWhole stores a message that replay needs as it is, and learns its words.
func (g *Gate) storeWhole(m Message) {
	for s := range jsonwalk.Strings(m.Body) {
		g.words.learn(s.Text())
	}
	g.store(m)
}

func (g *Gate) storeMasked(m Message, strictly bool) {
	if strictly {
		g.beWary()
	}
	if strictly = g.Strict() || strictly; g.wary {
		if body := g.mask(m.Body, strictly); !bytes.Equal(body, m.Body) {
			m = Scan(m.FromClient, body)
		}
	}
	g.store(m)
}
