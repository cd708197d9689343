// Package timeline reads a session for a person: who talked to whom, what
// happened when, and how long each method took.
//
// Text from a session is made safe for a terminal before it is handed out.
package timeline

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/lspproxy/lspproxy/internal/frame"
	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/internal/workspace"
	"github.com/lspproxy/lspproxy/recorder"
)

// A Summary is a session in one line.
type Summary struct {
	Path string `json:"path"`
	// Server is the name that the server gives itself, or else its program's.
	Server   string    `json:"server"`
	Command  []string  `json:"command"`
	Editor   string    `json:"editor"`
	Messages int       `json:"messages"`
	Started  time.Time `json:"started"`
	Seconds  float64   `json:"seconds"`
	Root     string    `json:"root"`
	Marks    int       `json:"marks"`
	// Exit is nil if the session is running or was cut short.
	Exit *int `json:"exit"`
}

// A Session is what one pass over a session file finds.
type Session struct {
	Summary
	Methods   map[string]*Method    `json:"methods"`
	Warnings  []string              `json:"warnings,omitempty"`
	Documents []*workspace.Document `json:"-"`
}

// A Method counts the requests or notifications of one name. Latencies are in
// milliseconds, and absent if nothing was answered.
type Method struct {
	Count      int      `json:"count"`
	Errors     int      `json:"errors"`
	Unanswered int      `json:"unanswered"`
	P50        *float64 `json:"p50_ms,omitempty"`
	P95        *float64 `json:"p95_ms,omitempty"`

	latencies []time.Duration
}

// A Line is one event in words.
type Line struct {
	At           time.Duration
	Kind         recorder.Kind
	What, Detail string
}

// Client and server number their requests independently.
type callKey struct {
	byClient bool
	id       string
}

type call struct {
	method  string
	at      time.Duration
	excused bool // by a pause, from being answered
}

type reading struct {
	Session
	tracker  workspace.Tracker
	pending  map[callKey]call
	visit    func(Line)
	pausedAt time.Duration
}

// Read reads the session at file, and calls visit for each event unless it is nil.
func Read(file string, visit func(Line)) (*Session, error) {
	in, err := recorder.Open(file)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	r := reading{pending: map[callKey]call{}, visit: visit}
	r.Path, r.Started, r.Command, r.Methods = file, in.Header.Started, in.Header.Command, map[string]*Method{}
	if len(r.Command) > 0 {
		r.Server = Printable(path.Base(strings.ReplaceAll(r.Command[0], `\`, "/")))
	}
	for e := range in.Events() {
		r.Seconds = max(r.Seconds, e.At.Seconds())
		r.event(e)
	}
	for m := range maps.Values(r.Methods) {
		slices.Sort(m.latencies)
		m.P50, m.P95 = percentile(m.latencies, 50), percentile(m.latencies, 95)
	}
	r.Root, r.Documents, r.Warnings = Printable(r.tracker.Root()), r.tracker.Documents(), in.Warnings()
	return &r.Session, nil
}

func (r *reading) event(e recorder.Event) {
	switch e.Kind {
	case recorder.Client, recorder.Server:
		r.Messages++
		r.message(e)
	case recorder.File, recorder.Change:
		r.say(e, e.Path, fmt.Sprintf("%d bytes", len(e.Text)))
	case recorder.Exit:
		r.Exit = &e.Status
		r.say(e, fmt.Sprint("status ", e.Status), e.Signal)
	case recorder.Mark:
		r.Marks++
		r.say(e, markPlace(e), e.Text)
	case recorder.Pause:
		r.pause(e.At)
		r.say(e, "nothing is stored from here", "")
	case recorder.Resume:
		r.say(e, fmt.Sprint("after ", (e.At-r.pausedAt).Round(time.Second/10)), "")
	case recorder.Stderr:
		for line := range strings.Lines(e.Text) {
			r.say(e, line, "")
		}
	default:
		r.say(e, cmp.Or(e.Path, e.Text), "")
	}
}

func (r *reading) message(e recorder.Event) {
	m, err := frame.Scan(e.Message)
	if err != nil {
		r.say(e, "not JSON-RPC", string(e.Message))
		return
	}
	fromClient := e.Kind == recorder.Client
	if fromClient {
		r.tracker.Client(m)
	} else {
		r.tracker.Server(m)
	}
	if m.IsResponse() {
		r.response(e, m, callKey{!fromClient, string(m.ID)})
		return
	}
	name := Printable(m.Method)
	if r.Methods[name] == nil {
		r.Methods[name] = new(Method)
	}
	r.Methods[name].Count++
	if m.IsRequest() {
		r.Methods[name].Unanswered++
		r.pending[callKey{fromClient, string(m.ID)}] = call{method: name, at: e.At}
		name += " #" + string(m.ID)
	}
	if m.Method == "initialize" {
		var p struct{ ClientInfo struct{ Name string } }
		_ = json.Unmarshal(m.Params, &p) // The name is optional.
		r.Editor = Printable(p.ClientInfo.Name)
	}
	if r.visit != nil {
		r.say(e, name, r.place(m.Params))
	}
}

func (r *reading) response(e recorder.Event, m frame.Message, key callKey) {
	asked, ok := r.pending[key]
	if !ok {
		r.say(e, "reply to no request", key.id)
		return
	}
	delete(r.pending, key)
	method, latency := r.Methods[asked.method], max(0, e.At-asked.at)
	if !asked.excused {
		method.Unanswered--
	}
	method.latencies = append(method.latencies, latency)
	if asked.method == "initialize" {
		var result struct{ ServerInfo struct{ Name string } }
		_ = json.Unmarshal(m.Result, &result) // The name is optional.
		r.Server = cmp.Or(Printable(result.ServerInfo.Name), r.Server)
	}
	detail := fmt.Sprintf("after %.1f ms", milliseconds(latency))
	if m.Error != nil {
		method.Errors++
		detail += fmt.Sprintf(": error %d: %s", m.Error.Code, m.Error.Message)
	}
	r.say(e, "reply to "+asked.method+" #"+key.id, detail)
}

// place returns the document and position that params are about, counted from 1.
func (r *reading) place(params []byte) string {
	var p struct {
		URI          string
		TextDocument struct{ URI string }
		Position     *text.Position
	}
	_ = json.Unmarshal(params, &p) // Most members are optional.
	uri := cmp.Or(p.TextDocument.URI, p.URI)
	if uri == "" {
		return ""
	}
	name, _ := r.tracker.Path(uri)
	if p.Position == nil {
		return name
	}
	return fmt.Sprintf("%s:%d:%d", name, p.Position.Line+1, p.Position.Character+1)
}

func (r *reading) say(e recorder.Event, what, detail string) {
	if r.visit != nil {
		r.visit(Line{e.At, recorder.Kind(Printable(string(e.Kind))), Printable(what), Printable(detail)})
	}
}

// percentile returns the nearest-rank percentile of sorted, or nil if it is empty.
func percentile(sorted []time.Duration, p int) *float64 {
	if len(sorted) == 0 {
		return nil
	}
	return new(milliseconds(sorted[(len(sorted)*p+99)/100-1]))
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// Printable shortens s to about two terminal lines and blanks control characters.
func Printable(s string) string {
	const limit = 200
	if len(s) > limit {
		s = s[:text.Floor(s, limit)] + "…"
	}
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, s))
}
