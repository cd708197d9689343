package recorder

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/internal/control"
	"github.com/lspproxy/lspproxy/internal/text"
)

func TestAPauseStoresNothingAndResumeCatchesUp(t *testing.T) {
	d := newDesk(t, map[string]string{"a.c": "1", "gone.c": "2"}).start()
	d.handshake("")
	d.openText("a.c", "a")
	d.openText("closed.c", "")
	d.openText("idle.c", "i")
	eventually(t, "the snapshot", func() bool { return len(d.disk()) == 2 })
	same(t, "state", d.pause(true).State, "paused")
	before := d.stored()

	d.replace("a.c", 1, 1, " SECRET b")
	d.replace("a.c", 1, 8, "")
	d.close("closed.c")
	d.openText("glimpsed.c", "SECRET")
	d.close("glimpsed.c")
	d.openText("new.c", "SECRET")
	d.replace("new.c", 0, 6, "n")
	d.Record(Stderr, []byte("SECRET\n"))
	d.Record(Server, append([]byte("SECRET\n"), framed("{SECRET")...))
	writeFiles(t, d.root, map[string]string{"a.c": "SECRET", "brief.c": "SECRET"})
	if now := d.stored(); now != before {
		t.Errorf("the pause stored %s", now[len(before):])
	}
	writeFiles(t, d.root, map[string]string{"a.c": "3", "sub/new.c": "4"})
	_, _ = os.Remove(d.path("brief.c")), os.Remove(d.path("gone.c"))

	same(t, "state", d.pause(false).State, "recording")
	d.replace("a.c", 3, 3, "c")
	eventually(t, "the disk is in step", func() bool { return fmt.Sprint(d.disk()) == "map[a.c:3 sub/new.c:4]" })
	d.end()
	same(t, "documents", d.documents(), "map[a.c:a bc idle.c:i new.c:n]")
	same(t, "events", d.outline(), "initialize #0 didOpen didOpen didOpen PAUSE RESUME didChange didClose didOpen didChange")
}

func TestWhatStraddlesAPauseIsLeftOut(t *testing.T) {
	d := newDesk(t, nil).start()
	d.handshake("")
	d.openText("a.c", "")
	d.client(`'id':1,'method':'before'`)
	d.client(`'id':2,'method':'before'`)
	d.pause(true)
	d.server(`'id':1,'result':'SECRET'`)
	d.client(`'id':3,'method':'during','params':['SECRET']`)
	d.server(`'id':4,'method':'during'`)
	split := d.wire(`'method':'textDocument/didChange','params':{'textDocument':{'uri':'@/a.c'},'contentChanges':[{'text':'SECRET'},{'text':'x'}]}`)
	d.Record(Client, split[:len(split)-1])
	d.Record(Stderr, []byte("half of a"))
	d.pause(false)
	d.Record(Client, split[len(split)-1:])
	d.Record(Stderr, []byte(" SECRETIVE line\nthe next\n"))
	d.client(`'method':'$/cancelRequest','params':{'id':3}`)
	d.server(`'id':2,'result':'SECRETIVE'`)
	d.server(`'id':3,'result':'SECRETIVE'`)
	d.client(`'id':4,'result':'SECRETIVE'`)
	d.client(`'id':5,'method':'after'`)
	d.client(`'method':'$/cancelRequest','params':{'id':5}`)
	d.server(`'id':5,'result':'anything else'`)
	d.end("the next", "anything else")
	same(t, "documents", d.documents(), "map[a.c:x]")
	same(t, "events", d.outline(), "initialize #0 didOpen before before PAUSE RESUME didChange after $/cancelRequest #5")
}

func TestLateEchoesOfDeletedTextAreMasked(t *testing.T) {
	d := newDesk(t, nil).start()
	d.handshake("")
	d.openText("a.c", " known")
	d.pause(true)
	for i, key := range "SECRET kept known" {
		d.replace("a.c", i, i, string(key))
	}
	d.replace("a.c", 0, 7, "")
	d.pause(false)
	d.server(`'method':'textDocument/publishDiagnostics','params':{'uri':'@/a.c','diagnostics':[{'message':'what is SECRE?'},{'message':'kept is not known'}]}`)
	d.client(`'id':1,'method':'textDocument/codeAction','params':{'context':{'diagnostics':[{'message':'what is \u0053ECRE, or\nSECRET?'}]}}`)
	d.Record(Stderr, []byte("<<< \"a\\nSECRET\"\nbuilt a.c\n"))
	d.end("kept is not known", "'built a.c\\n'", "codeAction", "'message':'masked_")
}

func TestAPauseFromTheStart(t *testing.T) {
	for _, resumed := range []bool{false, true} {
		d := newDesk(t, map[string]string{"a.c": "SECRET"})
		if _, err := d.folder.SetPaused(0, true); err != nil {
			t.Fatal(err)
		}
		d = d.start()
		d.handshake("utf-8")
		d.client(`'method':'initialized'`)
		for id, value := range []string{"SECRET", "last"} {
			d.server(`'id':%d,'method':'workspace/configuration','params':{'items':[{'section':'s'}]}`, id)
			d.client(`'id':%d,'result':['%s']`, id, value)
			d.client(`'method':'workspace/didChangeConfiguration','params':{'settings':'%s'}`, value)
		}
		d.openText("a.c", "éSECRET")
		d.replace("a.c", 2, 8, "!")
		same(t, "session", d.pause(true).Session, "")
		if !resumed {
			d.Finish(0, nil)
			_, err := os.Stat(d.path("sessions"))
			same(t, "no folder is made", os.IsNotExist(err), "true")
			continue
		}
		writeFiles(t, d.root, map[string]string{"a.c": "saved"})
		d.pause(false)
		eventually(t, "the snapshot", func() bool { return d.disk()["a.c"] == "saved" })
		d.end("['last']", "'settings':'last'")
		same(t, "documents", d.documents(), "map[a.c:é!]")
		same(t, "events", d.outline(), "PAUSE RESUME initialize #0 initialized workspace/configuration #1 workspace/didChangeConfiguration didOpen")
	}
}

func TestAnEditorsPauseIsFoundByTheProcessIDOfInitialize(t *testing.T) {
	d := newDesk(t, nil)
	if _, err := d.folder.SetPaused(1, true); err != nil {
		t.Fatal(err)
	}
	d = d.start()
	d.client(`'id':0,'method':'initialize','params':{'rootUri':'@','processId':1,'initializationOptions':'SECRET'}`)
	relays := d.folder.Status(1).Relays
	same(t, "relay", fmt.Sprint(relays[0].State, relays[0].Editor, strings.Contains(d.stored(), "SECRET")), "paused1 false")
	d.Finish(0, nil)
	found, _ := Find(d.root)
	same(t, "sessions", found, "[]")
}

func TestRandomEditingStaysInStep(t *testing.T) {
	for seed, encoding := range []text.Encoding{text.UTF8, text.UTF16, text.UTF32} {
		r, d := rand.New(rand.NewPCG(uint64(seed), 1)), newDesk(t, nil).start()
		d.handshake(string(encoding))
		open, paused := map[string]string{}, false
		for step := range 600 {
			name := fmt.Sprint(r.IntN(3), ".c")
			old, isOpen := open[name]
			switch choice := r.IntN(30); {
			case choice == 0:
				paused = !paused
				if d.pause(paused); !paused && !maps.Equal(d.documents(), open) {
					t.Fatalf("%s, step %d: the session has %q, want %q", encoding, step, d.documents(), open)
				}
			case !isOpen:
				open[name] = "😀é"
				d.openText(name, open[name])
			case choice < 4:
				d.close(name)
				delete(open, name)
			default:
				start := text.Floor(old, r.IntN(len(old)+1))
				edit := text.Edit{Start: start, End: text.Floor(old, start+r.IntN(5)), Text: []string{"", "x", "世😀", "é "}[r.IntN(4)]}
				at := encoding.Len(old[:start])
				if paused {
					d.replace(name, at, at, "SECRET")
					d.replace(name, at, at+6, "")
				}
				d.replace(name, at, encoding.Len(old[:edit.End]), edit.Text)
				open[name] = edit.Apply(old)
			}
		}
		d.pause(false)
		d.end()
		same(t, "documents", d.documents(), fmt.Sprint(open))
	}
}

func TestMarks(t *testing.T) {
	d := newDesk(t, map[string]string{"a.c": "", "exclude": "SECRET.c"}).start()
	d.handshake("")
	d.openText("a.c", "")
	link := d.path("link.c")
	if os.Symlink("a.c", link) != nil { // Windows may refuse.
		link = d.path("a.c")
	}
	for i, mark := range []control.Mark{{File: link, Line: 1, Column: 2, Note: "odd"}, {File: d.path("SECRET.c"), Line: 7, Note: "there"}} {
		status, err := d.folder.Mark(0, mark)
		if err != nil || status.Relays[0].Marks != i+1 {
			t.Fatalf("%+v: %v", status, err)
		}
	}
	d.pause(true)
	_, err := d.folder.Mark(0, control.Mark{Note: "SECRET"})
	same(t, "error", err, "there is no recording to mark: it is paused: run lspproxy resume")
	d.end("'kind':'mark','path':'a.c','line':1,'column':2,'text':'odd'", "'kind':'mark','text':'there'")
}
