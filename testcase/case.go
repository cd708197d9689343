// Package testcase defines the case: an editor's profile, a set of files, and
// the steps that the editor takes on them.
//
// Three rules keep a case meaningful however it is mutated:
//
//  1. A [Place] is a byte offset into the text as it is at that step. It becomes
//     a line and a character only when it is sent.
//  2. Changing text with [Case.EditFile] or [Case.Insert] rebases every later
//     edit, place and observation.
//  3. A parameter that comes from a reply is a [Ref], looked up at run time.
//
// Clones share their texts, edits and parameters, so these are replaced and
// never changed in place.
package testcase

import (
	"encoding/json"
	"slices"

	"github.com/lspproxy/lspproxy/internal/text"
)

// Root and RootURI stand for the workspace's folder in a profile, in
// parameters, and in files as they are written to disk.
const (
	Root    = "{{lspproxy:root}}"
	RootURI = "{{lspproxy:rootUri}}"
)

// A Case is one input to a language server.
type Case struct {
	Origin  Origin
	Profile Profile
	Files   []File
	Steps   []Step
	// Observed is what the last run revealed about the text after the last step.
	Observed []Observation
}

// Origin says where a case came from. It is untrusted data.
type Origin struct {
	Command []string `json:"command,omitempty"`
	// Root is the recorded workspace's folder, which Command may mention.
	Root string `json:"root,omitempty"`
	// Marked is set in a seed that ends where the user said something went wrong.
	// A campaign prefers it.
	Marked bool `json:"marked,omitempty"`
}

// A Profile is what an editor says about itself.
type Profile struct {
	// Initialize holds the parameters of initialize. The executor sets the root
	// and the process id. Empty means an editor that supports everything.
	Initialize json.RawMessage `json:"initialize,omitempty"`
	// Settings is the object whose sections answer workspace/configuration.
	Settings json.RawMessage `json:"settings,omitempty"`
}

// A File is on disk before the first step. Its path is slash-separated and
// relative to the workspace.
type File struct {
	Path string `json:"path"`
	Text string `json:"text"`
}

// An Edit replaces the bytes [Start, End) with Text.
type Edit = text.Edit

// An Op is a kind of step.
type Op string

// The kinds of step, with the fields that each uses.
const (
	OpOpen    Op = "open"    // Path, Language: open the file's text on disk
	OpEdit    Op = "edit"    // Path, Edits, Full
	OpSave    Op = "save"    // Path: write the open text to disk
	OpClose   Op = "close"   // Path: drop unsaved edits
	OpRequest Op = "request" // Method, Params, Async
	OpNotify  Op = "notify"  // Method, Params
	OpCancel  Op = "cancel"  // Target
	OpDisk    Op = "disk"    // Path, and Text or Delete; the server is not told
	OpRaw     Op = "raw"     // Bytes, sent as they are
)

// A Step is one thing that the editor does.
type Step struct {
	Op Op `json:"op"`
	// ID labels the step for later references and cancellations. Zero is no label.
	ID       int    `json:"id,omitempty"`
	Path     string `json:"path,omitempty"`
	Language string `json:"language,omitempty"`
	// Edits apply one after another, in one notification.
	Edits []Edit `json:"edits,omitempty"`
	// Full sends the resulting text instead of the edits.
	Full   bool   `json:"full,omitempty"`
	Method string `json:"method,omitempty"`
	// Params is decoded JSON in which a [Place], [URI] or [Ref] can stand for a value.
	Params any `json:"params,omitempty"`
	// Async goes on to the next step without waiting for the reply.
	Async  bool   `json:"async,omitempty"`
	Target int    `json:"target,omitempty"`
	Text   string `json:"text,omitempty"`
	Delete bool   `json:"delete,omitempty"`
	Bytes  []byte `json:"bytes,omitempty"`
}

// An Observation is a part of the text that the server pointed at.
type Observation struct {
	Kind ObservationKind `json:"kind"`
	// Spans holds one span, or all the simultaneous edits of an offer.
	Spans []Span `json:"spans"`
	// Value is an item of a reply to Method.
	Method string          `json:"method,omitempty"`
	Value  json.RawMessage `json:"value,omitempty"`
}

// An ObservationKind says why the server pointed at some text.
type ObservationKind string

// The kinds of observation.
const (
	Symbol     ObservationKind = "symbol"
	Diagnostic ObservationKind = "diagnostic"
	Offer      ObservationKind = "offer" // a completion, fix, renaming or formatting
	Item       ObservationKind = "item"  // of a reply, kept where a server cannot be asked live
)

// A Span is a range of a file, with the text that an offer would put there.
type Span struct {
	Path string `json:"path"`
	Edit
}

// Clone returns a copy whose files, steps and observations can be replaced
// without changing c.
func (c *Case) Clone() *Case {
	d := *c
	d.Files, d.Steps, d.Observed = slices.Clone(c.Files), slices.Clone(c.Steps), slices.Clone(c.Observed)
	return &d
}

// Bytes returns the size of the text in all files, edits and raw steps.
func (c *Case) Bytes() int {
	n := 0
	for _, f := range c.Files {
		n += len(f.Text)
	}
	for _, s := range c.Steps {
		n += len(s.Text) + len(s.Bytes)
		for _, e := range s.Edits {
			n += len(e.Text)
		}
	}
	return n
}

// NextID returns a label above all those in use.
func (c *Case) NextID() int {
	id := 0
	for _, s := range c.Steps {
		id = max(id, s.ID)
	}
	return id + 1
}
