// Package transcript notes what a replay really did, so that it can be done again
// without lspproxy. A transcript travels in a context, as an HTTP trace does.
package transcript

import (
	"context"
	"encoding/json"
)

// A Transcript holds a replay's processes: the case's own, and then any that it
// was compared with.
type Transcript struct {
	Runs []*Run
	// Evidence says, by signature, how to recognise a fault that is no crash.
	Evidence map[string]Evidence
}

// A Run is one process. Its texts name the workspace by Root and RootURI.
type Run struct {
	Command []string `json:"-"`
	Root    string   `json:"root"`
	RootURI string   `json:"rootUri"`
	Events  []Event  `json:"events"`
	// Buffer is set if the messages were sent as one input, without waiting.
	Buffer bool `json:"buffer"`
}

// An Event is one thing that the editor did. Exactly one of the first seven is set.
type Event struct {
	Send json.RawMessage `json:"send,omitempty"`
	Raw  []byte          `json:"raw,omitempty"`
	// Await is the id of a request whose reply had come by now.
	Await  int64   `json:"await,omitempty"`
	Expect *Notice `json:"expect,omitempty"`
	// Settings answer workspace/configuration from now on.
	Settings json.RawMessage `json:"settings,omitempty"`
	Delete   string          `json:"delete,omitempty"`
	Write    string          `json:"write,omitempty"`
	Text     string          `json:"text,omitempty"`
}

// A Notice is a notification that the editor waited for, though it need not come.
type Notice struct {
	Method string `json:"method"`
	// About is the URI of a document, since whose last change it must have come.
	// Without one, Flag is a member of its parameters that must be true.
	About string `json:"about,omitempty"`
	Flag  string `json:"flag,omitempty"`
}

// Evidence is what shows a fault. With no field set, a request gets no reply.
type Evidence struct {
	// ID is the request that the fault is in, if it is in a reply.
	ID int64 `json:"id,omitempty"`
	// Quote is a text that the server writes.
	Quote string `json:"quote,omitempty"`
	// Twice is set if the request is answered twice.
	Twice bool `json:"twice,omitempty"`
	// Differs is set if the reply differs from that to FreshID in the second run.
	// Without ids, the last published diagnostics differ.
	Differs bool  `json:"differs,omitempty"`
	FreshID int64 `json:"freshId,omitempty"`
}

type key struct{}

// Start returns a context under which a replay fills the transcript.
func Start(ctx context.Context) (context.Context, *Transcript) {
	t := &Transcript{Evidence: map[string]Evidence{}}
	return context.WithValue(ctx, key{}, t), t
}

// From returns the context's transcript, or nil.
func From(ctx context.Context) *Transcript {
	t, _ := ctx.Value(key{}).(*Transcript)
	return t
}

// Begin adds a run. On a nil transcript it returns nil, which notes nothing.
func (t *Transcript) Begin(run Run) *Run {
	if t == nil {
		return nil
	}
	t.Runs = append(t.Runs, &run)
	return &run
}

// Note adds an event.
func (r *Run) Note(e Event) {
	if r != nil {
		r.Events = append(r.Events, e)
	}
}
