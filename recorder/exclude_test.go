package recorder

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
)

// chatter is all the ways in which the text of a document comes round again.
func (d desk) chatter(name string) {
	d.Record(Stderr, []byte("<<< SECRET\n"))
	d.Record(Server, []byte("stray SECRET\n"))
	d.Record(Client, framed(`[{"batch":"SECRET"}]`))
	d.replace(name, 0, 0, "SECRET")
	d.client(`'method':'textDocument/didSave','params':{'textDocument':{'uri':'@/%s'},'text':'SECRET'}`, name)
	d.server(`'method':'textDocument/publishDiagnostics','params':{'uri':'@/%s','diagnostics':[{'message':'SECRET'}]}`, name)
	d.server(`'method':'window/logMessage','params':{'message':'SECRET'}`)
	d.server(`'method':'window/showMessage','params':{'message':'SECRET'}`)
	d.server(`'id':1,'method':'workspace/applyEdit','params':{'edit':{'changes':{'@/%s':[{'newText':'SECRET'}]}}}`, name)
	d.client(`'id':1,'result':{'failureReason':'SECRET'}`)
	d.client(`'id':1,'method':'textDocument/completion','params':{'textDocument':{'uri':'@/%s'}}`, name)
	d.server(`'id':1,'result':[{'label':'SECRET'}]`)
	d.client(`'id':2,'method':'completionItem/resolve','params':{'label':'SECRET'}`)
	d.server(`'id':2,'error':{'code':1,'message':'SECRET'}`)
	d.client(`'id':3,'method':'workspace/symbol','params':{'query':'SECRE'}`)
	d.server(`'id':3,'result':[{'name':'SECRET','data':{'SECRET_1':1},'location':{'uri':'@/%s'}}]`, name)
	d.close(name)
}

func TestExcludedTextIsNeverStored(t *testing.T) {
	for what, test := range map[string]struct {
		settings       map[string]string
		user, document string
	}{
		"by the project":        {map[string]string{"exclude": "private/"}, "", "private/deep/s.c"},
		"by the user":           {nil, "/private/*.c", "private/s.c"},
		"by an absolute path":   {nil, "@/private", "private/s.c"},
		"by a nested file":      {map[string]string{"lib/exclude": "./s.c"}, "", "lib/s.c"},
		"in a nested opt-out":   {map[string]string{"lib/exclude": "all"}, "", "lib/s.c"},
		"under broken settings": {map[string]string{"lib/exclude": "broken"}, "", "lib/s.c"},
		"in another case":       {nil, "Private/", "private/s.c"},
		"with escapes":          {nil, "s é.c", "s%20%c3%A9.c"},
		"despite a negation":    {map[string]string{"exclude": "!s.c"}, "s.c", "s.c"},
		"as a likely secret":    {nil, "", ".env.local"},
		"in a secret folder":    {nil, "", "secrets/db.yaml"},
	} {
		t.Run(what, func(t *testing.T) {
			d := newDesk(t, map[string]string{"a.c": `#include "` + test.document + `"`, strings.ReplaceAll(test.document, "%20%c3%A9", " é"): "SECRET"})
			writeFiles(t, d.root, test.settings)
			d = d.start(strings.ReplaceAll(test.user, "@", d.root))
			d.handshake("")
			d.openText("a.c", "int public;")
			d.openText(test.document, "SECRET")
			d.chatter(test.document)
			d.replace("a.c", 0, 3, "long")
			d.client(`'id':4,'method':'textDocument/hover','params':{'textDocument':{'uri':'@/a.c'}}`)
			d.server(`'id':4,'result':{'contents':['long public','public = SECRET']}`)
			eventually(t, "the snapshot", func() bool { return d.disk()["a.c"] != "" })
			d.end("['long public','masked_", "'kind':'mask'")
			same(t, "documents", d.documents(), "map[a.c:long public;]")
			same(t, "events", d.outline(), "initialize #0 didOpen window/showMessage completionItem/resolve #2 workspace/symbol #3 didChange hover #4")
		})
	}
}

func TestAServerMayHaveReadWhatWasNeverOpened(t *testing.T) {
	d := newDesk(t, map[string]string{"exclude": "key.h"}).start()
	d.handshake("")
	d.Record(Stderr, []byte("indexed SECRET\n"))
	d.client(`'id':1,'method':'textDocument/completion'`)
	d.server(`'id':1,'result':{'label':'SECRET'}`)
	d.client(`'id':2,'method':'completionItem/resolve','params':{'label':'SECRET'}`)
	d.end()
	var labels []string
	for _, e := range recorded(t, d.path("sessions")) {
		var m struct{ Result, Params struct{ Label string } }
		if _ = json.Unmarshal(e.Message, &m); m.Result.Label+m.Params.Label != "" {
			labels = append(labels, m.Result.Label+m.Params.Label)
		}
	}
	if len(labels) != 2 || labels[0] != labels[1] {
		t.Errorf("a request no longer matches the reply that it came from: %q", labels)
	}
}

func TestOtherProjectsAndLinks(t *testing.T) {
	d := newDesk(t, map[string]string{"open/a.c": "", "second/gen/s.c": "SECRET", "shy/exclude": "all", "shy/s.c": "SECRET"})
	for link, target := range map[string]string{"open/file.c": "../shy/s.c", "open/folder": "../shy"} {
		if err := os.Symlink(target, d.path(link)); err != nil {
			t.Skip(err)
		}
	}
	d = d.start("/gen")
	d.client(`'id':0,'method':'initialize','params':{'workspaceFolders':[{'uri':'@/open'}]}`)
	d.client(`'method':'workspace/didChangeWorkspaceFolders','params':{'event':{'added':[{'uri':'@/second'}]}}`)
	for _, name := range []string{"shy/s.c", "open/file.c", "open/folder/s.c", "open/folder/unsaved/s.c", "second/gen/s.c"} {
		d.openText(name, "SECRET")
	}
	d.client(`'method':'textDocument/didOpen','params':{'textDocument':{'uri':%s,'text':'SECRET'}}`, quote("git:"+d.path("shy/s.c")+"?HEAD"))
	d.client(`'method':'textDocument/didOpen','params':{'textDocument':{'uri':'file:%s','text':'SECRET'}}`, strings.ReplaceAll("//"+d.path("shy/t.c"), "/", `\/`))
	d.client(`'method':'notebookDocument/didOpen','params':{'notebookDocument':{'uri':'@/shy/n.ipynb'},'cellTextDocuments':[{'text':'SECRET'}]}`)
	d.openText("open/a.c", "first")
	d.openText("second/b.c", "second")
	d.end("'text':'first'", "'text':'second'")
}

func TestADocumentThatBecomesExcludedIsClosed(t *testing.T) {
	d := newDesk(t, nil).start()
	d.handshake("")
	d.openText("key.json", "")
	d.openText("late.c", "")
	d.openText("credentials.go", "")
	d.replace("key.json", 0, 0, "-----BEGIN PRIVATE KEY----- SECRET")
	d.replace("key.json", 0, 0, "SECRET")
	d.stored()
	writeFiles(t, d.root, map[string]string{"exclude": "late.c"})
	d.openText("other.c", "")
	d.pause(true)
	d.replace("late.c", 0, 0, "SECRET")
	d.pause(false)
	d.end()
	same(t, "documents", d.documents(), "map[credentials.go: other.c:]")
}

func TestARootThatHasOptedOutLeavesNoSession(t *testing.T) {
	for settings, reason := range map[string]string{"all": "the project has opted out of recording", "broken": os.ErrInvalid.Error()} {
		d := newDesk(t, map[string]string{"exclude": settings}).start()
		d.handshake("")
		relay := d.folder.Status(0).Relays[0]
		same(t, "status", fmt.Sprint(relay.State, ": ", relay.Reason, relay.Session), "off: "+reason)
		d.Finish(0, nil)
		found, _ := Find(d.root)
		same(t, "sessions", found, "[]")
	}
}

func TestMaskingNeedsNoSnapshot(t *testing.T) {
	for _, user := range [][]string{{"/opt/elsewhere/"}, nil} {
		d := newDesk(t, map[string]string{"lib/deep/exclude": "all"})
		d.budget = 0
		d = d.start(user...)
		d.handshake("")
		if user == nil {
			eventually(t, "the nested project is found", func() bool {
				d.client(`'method':'anything'`)
				return strings.Contains(d.stored(), `"kind":"mask"`)
			})
		}
		d.client(`'id':1,'method':'textDocument/hover'`)
		d.server(`'id':1,'result':{'contents':'SECRET'}`)
		d.end("'contents':'masked_")
	}
}

func TestALinkToAnExcludedDatabaseIsNotFollowed(t *testing.T) {
	d := newDesk(t, map[string]string{"a.c": "a", "exclude": "build/", "build/compile_commands.json": `["-DSECRET"]`})
	if err := os.Symlink("build/compile_commands.json", d.path("compile_commands.json")); err != nil {
		t.Skip(err)
	}
	d = d.start()
	d.handshake("")
	d.openText("a.c", "a")
	eventually(t, "the snapshot", func() bool { return d.disk()["a.c"] != "" })
	d.end()
}
