package logimport

import (
	"cmp"
	"encoding/json"
	"hash/fnv"
	"strconv"
	"strings"
	"time"

	"github.com/lspproxy/lspproxy/internal/frame"
	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/recorder"
)

const (
	initialize = "initialize"
	didOpen    = "textDocument/didOpen"
	didChange  = "textDocument/didChange"
	didSave    = "textDocument/didSave"
	didClose   = "textDocument/didClose"
)

type entryKind int

const (
	messageEntry  entryKind = iota
	textEntry               // output of the server, or of the program in command
	bannerEntry             // text with which a server starts
	lostEntry               // a message that cannot be read; text says why
	bodilessEntry           // a message of which the log has only the method, in text
	editorEntry             // an editor has started
	nameEntry               // the editor's name for the server that it has just greeted
	closedEntry             // the editor has lost its server
	exitEntry               // with status and, in text, the signal
)

// An entry is one thing that a log says.
type entry struct {
	kind    entryKind
	format  *format
	channel *channel
	// tick numbers the messages of an import.
	line, tick int
	when       stamp
	text       string
	status     int
	// command and name are the server's, where the log gives them.
	command []string
	name    string

	message
	// took is how long after its request a response came, if the log says so.
	took time.Duration
	// signed caches signatures.
	signed []uint64
}

// A message is a body and what it is about.
type message struct {
	from recorder.Kind
	body []byte
	frame.Message
	subject
}

// A subject is the members of parameters that tell servers and documents apart.
type subject struct {
	URI          string
	TextDocument struct {
		URI, LanguageID, Text string
		Version               int
	}
	ContentChanges []change
	Text           *string
	// Target is the request that a cancellation names.
	Target      json.RawMessage `json:"id"`
	Token       json.RawMessage
	Diagnostics []struct{ Source string }
}

type change struct {
	Range       *text.Range
	RangeLength int
	Text        string
}

func scanMessage(from recorder.Kind, body []byte) (m message, err error) {
	m.from, m.body = from, body
	if m.Message, err = frame.Scan(body); err == nil && m.Params != nil {
		_ = json.Unmarshal(m.Params, &m.subject) // A member of the wrong type leaves the others usable.
		m.URI = cmp.Or(m.TextDocument.URI, m.URI)
	}
	return m, err
}

func (m *message) fromClient() bool { return m.from == recorder.Client }

// asks reports whether m is a request of the editor's.
func (m *message) asks() bool { return m.fromClient() && m.IsRequest() }

func (m *message) number() (int, bool) {
	n, err := strconv.Atoi(string(m.ID))
	return n, err == nil
}

// A callKey names a request. Client and server number theirs independently.
type callKey struct {
	byClient bool
	id       string
}

// call returns the request that m is, or answers.
func (m *message) call() callKey {
	return callKey{m.fromClient() != m.IsResponse(), clip(string(m.ID))}
}

// An envelope is a message of which a log gives the members one by one.
type envelope struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *failure        `json:"error,omitempty"`
}

type failure struct {
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

// encode returns nil if a member is not valid JSON.
func (e envelope) encode() []byte {
	e.JSONRPC = "2.0"
	body, _ := json.Marshal(e)
	return body
}

func hash[T string | []byte](data T) uint64 {
	h := fnv.New64a()
	h.Write([]byte(data))
	return h.Sum64()
}

// clip returns the start of a name that is to be kept, without the line that it
// is part of.
func clip(s string) string { return strings.Clone(head(s)) }
