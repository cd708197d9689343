package recorder

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"go.lsp.dev/uri"

	"github.com/lspproxy/lspproxy/internal/control"
	"github.com/lspproxy/lspproxy/internal/frame"
	"github.com/lspproxy/lspproxy/internal/workspace"
)

// A desk is a recorder that can be paused. In its JSON, single quotes stand for
// double ones and "@" for the root's URI.
type desk struct {
	editing
	folder control.Folder
	budget int64
}

// newDesk writes files, of which one named "exclude" stands for the settings of its
// folder: patterns, or "all" to opt out, or "broken".
func newDesk(t *testing.T, files map[string]string) desk {
	d := desk{editing{t: t, root: t.TempDir()}, control.Folder(t.TempDir()), 1 << 20}
	writeFiles(t, d.root, files)
	return d
}

func (d desk) start(exclude ...string) desk {
	d.Recorder = Start(Options{
		patience: unhurried, Dir: d.path("sessions"), ControlDir: string(d.folder), Scope: Scope{SnapshotSize: d.budget, Exclude: exclude},
		Narrow: func(dir string) (Scope, error) {
			data, _ := os.ReadFile(dir + "/exclude")
			if string(data) == "broken" {
				return Scope{}, os.ErrInvalid
			}
			return Scope{Skip: string(data) == "all", SnapshotSize: 1 << 20, Exclude: strings.Fields(string(data))}, nil
		},
	})
	eventually(d.t, "the recorder listens", func() bool { return len(d.folder.Status(0).Relays) == 1 })
	return d
}

func (d desk) pause(paused bool) control.Relay {
	d.t.Helper()
	status, err := d.folder.SetPaused(0, paused)
	if err != nil || len(status.Relays) != 1 {
		d.t.Fatalf("%+v: %v", status, err)
	}
	return status.Relays[0]
}

func (d desk) wire(format string, args ...any) []byte {
	return framed("{" + strings.NewReplacer(`'`, `"`, "@", string(uri.File(d.root))).Replace(fmt.Sprintf(format, args...)) + "}")
}

func (d desk) client(format string, args ...any) { d.Record(Client, d.wire(format, args...)) }
func (d desk) server(format string, args ...any) { d.Record(Server, d.wire(format, args...)) }

func (d desk) handshake(encoding string) {
	d.client(`'id':0,'method':'initialize','params':{'rootUri':'@'}`)
	d.server(`'id':0,'result':{'capabilities':{'positionEncoding':'%s'}}`, cmp.Or(encoding, "utf-16"))
}

func quote(s string) []byte {
	quoted, _ := json.Marshal(s)
	return quoted
}

func (d desk) openText(name, text string) {
	d.client(`'method':'textDocument/didOpen','params':{'textDocument':{'uri':'@/%s','languageId':'c','version':1,'text':%s}}`, name, quote(text))
}

// replace changes the characters from start to end of the first line.
func (d desk) replace(name string, start, end int, text string) {
	d.client(`'method':'textDocument/didChange','params':{'textDocument':{'uri':'@/%s','version':2},'contentChanges':[`+
		`{'range':{'start':{'line':0,'character':%d},'end':{'line':0,'character':%d}},'text':%s}]}`, name, start, end, quote(text))
}

func (d desk) close(name string) {
	d.client(`'method':'textDocument/didClose','params':{'textDocument':{'uri':'@/%s'}}`, name)
}

// stored waits for what has been sent, and returns the session's file.
func (d desk) stored() string {
	data, _ := os.ReadFile(d.folder.Status(0).Relays[0].Session)
	return string(data)
}

// end finishes the session, which must have each of wanted and never the word SECRET.
func (d desk) end(wanted ...string) {
	d.t.Helper()
	session := d.folder.Status(0).Relays[0].Session
	d.Finish(0, nil)
	data, _ := os.ReadFile(session)
	for line := range strings.Lines(string(data)) {
		if strings.Contains(line, "SECRE") {
			d.t.Errorf("stored %s", line)
		}
	}
	for _, text := range wanted {
		if !strings.Contains(string(data), strings.ReplaceAll(text, `'`, `"`)) {
			d.t.Errorf("%s is not in\n%s", text, data)
		}
	}
}

// documents returns the text of those that the session has open by now.
func (d desk) documents() map[string]string {
	var tracker workspace.Tracker
	for _, e := range recorded(d.t, d.path("sessions")) {
		if m, _ := frame.Scan(e.Message); e.Kind == Client {
			tracker.Client(m)
		} else if e.Kind == Server {
			tracker.Server(m)
		}
	}
	open := map[string]string{}
	for _, doc := range tracker.Documents() {
		if doc.Open {
			open[doc.Path] = doc.Text
		}
	}
	return open
}

// outline lists the messages, pauses and marks.
func (d desk) outline() string {
	var words []string
	for _, e := range recorded(d.t, d.path("sessions")) {
		if m, err := frame.Scan(e.Message); err == nil {
			words = append(words, cmp.Or(strings.TrimPrefix(m.Method, "textDocument/"), "#"+string(m.ID)))
		} else if e.Kind == Pause || e.Kind == Resume || e.Kind == Mark {
			words = append(words, strings.ToUpper(string(e.Kind)))
		}
	}
	return strings.Join(words, " ")
}

func same(t *testing.T, what string, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("%s:\n got %v\nwant %s", what, got, want)
	}
}
