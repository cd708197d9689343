package redact

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/internal/frame"
	"github.com/lspproxy/lspproxy/internal/jsonwalk"
	"github.com/lspproxy/lspproxy/recorder"
)

// A piece is a text of a session, with what its place says about it.
type piece struct {
	text, where string
	event       int
	mode        mode
	// name is that of the setting or flag whose value it is.
	name string
	// machine is set if it may name the recording's user and host.
	machine bool
	// protocol is set if it is the protocol's word, and so no echo of a document.
	protocol bool
	// revision is set if the text belongs to a document, and hide if none of it may stay.
	revision *revision
	hide     Kind
}

// visit returns a session with each text replaced, and with only the kinds of event and
// the members that are known to hold no other.
func (x *redactor) visit(header recorder.Header, events []recorder.Event, f func(piece) string) (recorder.Header, []recorder.Event) {
	machine := func(s, name, where string) string {
		return f(piece{text: s, name: name, where: where, mode: prose, machine: true})
	}
	h := recorder.Header{Started: header.Started, Dir: machine(header.Dir, "", "header")}
	for i, arg := range header.Command {
		h.Command = append(h.Command, machine(arg, flagName(header.Command[max(0, i-1)]), "header"))
	}
	logs := x.visitLogs(events, f)
	out := make([]recorder.Event, 0, len(events))
	for i, e := range events {
		t := piece{text: e.Text, where: string(e.Kind), event: i, mode: prose}
		safe := recorder.Event{At: e.At, Kind: e.Kind, Status: e.Status, Crashed: e.Crashed, Line: e.Line, Column: e.Column}
		if e.From == recorder.Client || e.From == recorder.Server {
			safe.From = e.From
		}
		switch e.Kind {
		case recorder.Client, recorder.Server:
			safe.Message = x.visitMessage(i, e, f)
		case recorder.File, recorder.Change:
			t.revision = x.carried[i][0]
			safe.Text = f(t)
		case recorder.Stderr, recorder.Stray:
			if safe.Text = logs[i]; safe.Text == "" {
				continue
			}
		case recorder.Alias:
			safe.Text = machine(e.Text, "", t.where)
		case recorder.Mark:
			t.mode = logged // A note may be anything that was pasted.
			safe.Text = f(t)
		case recorder.Remove, recorder.Gap, recorder.Pause, recorder.Resume, recorder.Mask, recorder.Exit:
			safe.Text = f(t)
		default:
			f(piece{where: "session", hide: Unknown})
			continue
		}
		safe.Path, safe.Signal = f(piece{text: e.Path, where: "file name", mode: code}), f(piece{text: e.Signal, where: t.where, mode: prose})
		out = append(out, safe)
	}
	return h, out
}

// visitLogs returns the new text of each event of stderr or stray output. A stream is
// visited whole, because its events end anywhere.
func (x *redactor) visitLogs(events []recorder.Event, f func(piece) string) map[int]string {
	logs := map[int]string{}
	for _, stream := range [][2]recorder.Kind{{recorder.Stderr}, {recorder.Stray, recorder.Server}, {recorder.Stray, recorder.Client}} {
		var joined strings.Builder
		var members []int
		for i, e := range events {
			if e.Kind == stream[0] && (e.Kind == recorder.Stderr || (e.From == recorder.Client) == (stream[1] == recorder.Client)) {
				joined.WriteString(e.Text)
				members = append(members, i)
			}
		}
		t := piece{text: joined.String(), where: string(stream[0]), mode: logged, machine: true}
		if stream[1] == recorder.Client && strings.Contains(t.text, "{") {
			t.hide = Unchecked // It may be edits in a broken message.
		}
		rest := f(t)
		for _, i := range members {
			if size := len(events[i].Text); i < x.firstTyped {
				logs[i], rest = rest[:size], rest[size:]
			} else {
				f(piece{where: t.where, hide: Log})
				break
			}
		}
	}
	return logs
}

func flagName(arg string) string {
	if strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") {
		return arg
	}
	return ""
}

// logMethods carry what a server would otherwise write to stderr.
var logMethods = []string{"window/logMessage", "window/showMessage", "window/showMessageRequest", "$/logTrace", "telemetry/event"}

// visitMessage replaces the keys, strings and numbers of a message.
func (x *redactor) visitMessage(event int, e recorder.Event, f func(piece) string) []byte {
	m, _ := frame.Scan(e.Message)
	isLog, carried := slices.Contains(logMethods, m.Method), x.carried[event]
	return jsonwalk.Rewrite(e.Message, func(at *jsonwalk.Place, s string) string {
		t := piece{text: s, where: cmp.Or(m.Method, "reply"), event: event, machine: strings.HasPrefix(s, "file:")}
		isSetting := e.Kind == recorder.Client && (m.Method == "" || at.Under("initializationOptions", "settings"))
		t.protocol = at.Key || at.Is("method") || at.Is("jsonrpc") || at.Is("id") || at.Under("capabilities") || at.Member() == "languageId"
		if !t.protocol && !isProgressToken(at, isSetting) {
			if t.name = at.Member(); flagName(at.Before) != "" || t.name == "value" {
				t.name = at.Before
			}
			if n := len(at.Path); isSetting && n > 1 && rate(t.name) == harmless {
				t.name = nameWithin(at.Path[n-2], t.name)
			}
		}
		switch {
		case at.Number:
			if len(s) < 4 || !isSetting || rate(t.name) < strong {
				return s
			}
		case at.Key:
		case e.Kind == recorder.Client && carriesText(at, m.Method):
			if t.hide = Unchecked; len(carried) > 0 {
				if r := carried[0]; r != nil && r.end-r.start == len(s) {
					t.revision, t.hide = r, ""
				}
				carried = carried[1:]
			}
			if t.revision == nil && !at.Under("contentChanges", "changes") {
				t.hide = "" // It is a whole text, which the rules can judge.
			}
		case at.Member() == "triggerCharacter" || at.Member() == "ch":
			if x.followsHidden(event) {
				t.hide = Echo
			}
		case isLog && at.Under("params"):
			if t.mode, t.machine = logged, true; event > x.firstTyped && m.Method != "window/showMessageRequest" {
				t.hide = Log
			}
		case isSetting || m.Method == "initialize":
			t.mode, t.machine = prose, true
		}
		if isSetting && rate(t.name) == weak && strings.HasSuffix(lowerASCII(t.name), "token") {
			t.name = "secret" // Among settings, no token is a lexer's.
		}
		return f(t)
	})
}

// toolVariable matches the variables that tell a server how to build.
var toolVariable = regexp.MustCompile(`^(?:C?GO|CARGO|RUST|PYTHON|NODE_|LD|CC|CXX|CFLAGS|CPP|PKG_|LANG|LC_)|PATH$`)

// nameWithin returns the name by which to judge a setting whose own tells nothing.
func nameWithin(parent, name string) string {
	switch lower := lowerASCII(parent); {
	case rate(parent) >= weak: // as in "tokens": {"example.com": "..."}
		return parent
	case (strings.HasSuffix(lower, "env") || strings.HasSuffix(lower, "environment")) && !toolVariable.MatchString(name):
		return "auth" // Any other variable may be a secret, unless it reads like words.
	}
	return name
}

// followsHidden reports whether the last edit before an event is masked.
func (x *redactor) followsHidden(event int) bool {
	for ; event >= x.firstTyped; event-- {
		if x.hidden[event] || len(x.carried[event]) > 0 && x.carried[event][0] != nil && x.carried[event][0].typed {
			return x.hidden[event]
		}
	}
	return false
}

// isProgressToken reports whether a member is one that the protocol calls a token.
func isProgressToken(at *jsonwalk.Place, isSetting bool) bool {
	return at.Member() == "workDoneToken" || at.Member() == "partialResultToken" || !isSetting && at.Is("params", "token")
}

// carriesText reports whether a string from the editor is part of a document.
func carriesText(at *jsonwalk.Place, method string) bool {
	return !at.Key && !at.Number && strings.EqualFold(at.Member(), "text") &&
		(at.Under("contentChanges", "changes") || strings.HasPrefix(method, "textDocument/did"))
}

func (x *redactor) hasUnchecked(event int, e recorder.Event) (found bool) {
	if carried := x.carried[event]; len(carried) > 0 {
		return slices.Contains(carried, nil)
	}
	x.visitMessage(event, e, func(t piece) string {
		found = found || t.hide == Unchecked
		return t.text
	})
	return found
}
