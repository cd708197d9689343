package seedgen

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/internal/casename"
	"github.com/lspproxy/lspproxy/recorder"
	"github.com/lspproxy/lspproxy/testcase"
)

const inA = `{'textDocument':{'uri':'@/a.c'}}`

func TestProfile(t *testing.T) {
	s := &script{root: "/w/caf%c3%a9"}
	s.line(recorder.Header{Command: []string{"server", "--stdio"}})
	s.client(`'id':0,'method':'initialize','params':{'processId':7,'rootPath':'/w/café','trace':'off','workDoneToken':'1',` +
		`'workspaceFolders':[{'uri':'@'}],'initializationOptions':{'db':'/w/café/build','also':['@/x','/w/café2']}}`)
	s.client(`'method':'workspace/didChangeConfiguration','params':{'settings':{'py':{'tabs':4}}}`)
	s.server(`'id':0,'method':'workspace/configuration','params':{'items':[{'section':'py.lint'},{'section':'none'},{}]}`)
	s.client(`'id':0,'result':[{'on':true},null,{'top':1}]`)
	c := s.whole(t)
	equal(t, "origin", fmt.Sprint(c.Origin), "{[server --stdio] /w/café false}")
	equal(t, "initialize", string(c.Profile.Initialize),
		`{"initializationOptions":{"also":["{{lspproxy:rootUri}}/x","/w/café2"],"db":"{{lspproxy:root}}/build"}}`)
	equal(t, "settings", string(c.Profile.Settings), `{"py":{"lint":{"on":true},"tabs":4},"top":1}`)
}

func TestRelocation(t *testing.T) {
	for _, test := range []struct{ root, text, want string }{
		{"/app", `-I/app/inc "/app" --dir=/app`, `-IR/inc "R" --dir=R`},
		{"/app", "example.com/app/x /apple /srv/app -I/srv/app", "example.com/app/x /apple /srv/app -I/srv/app"},
		{"/a b/é", `file:///a%20b/%C3%A9/x file:///a%20b/%c3%a9 "/a b/\u00e9"`, `U/x U "R"`},
		{"c:/src", `"C:\\src\\a.c" c:\src file:///C:/src/a`, `"R\\a.c" R U/a`},
		{"/", "/usr", "/usr"},
	} {
		got := strings.NewReplacer(testcase.Root, "R", testcase.RootURI, "U").Replace(newRelocator(test.root).text(test.text))
		equal(t, test.root, got, test.want)
	}
}

func TestDisk(t *testing.T) {
	s := newScript("/w")
	s.open("a.c", "unsaved /w")
	s.disk(recorder.File, "a.c", "late")
	s.disk(recorder.File, "b.h", "in /w/x \xff")
	s.disk(recorder.File, "b.h/clash", "")
	s.disk(recorder.File, "image.c", "\x00")
	s.prepend("a.c", "x")
	s.disk(recorder.Change, "a.c", "xunsaved /w")
	s.notify("didSave", "a.c")
	s.disk(recorder.Change, "a.c", "xunsaved /w")
	s.disk(recorder.Change, "new.h", "made")
	s.disk(recorder.Remove, "b.h", "")
	s.open("a.c", "again")
	s.client(`'method':'textDocument/didChange','params':{'textDocument':{'uri':'@/a.c'},'contentChanges':[{'text':'all'}]}`)
	s.client(`'method':'textDocument/didOpen','params':{'textDocument':{'uri':'untitled:One','text':'1'}}`)
	c := s.whole(t)
	equal(t, "files", fmt.Sprint(c.Files), "[{_outside/untitled/One 1} {a.c unsaved /w} {b.h in {{lspproxy:root}}/x \ufffd}]")
	equal(t, "steps", outline(c), "open a.c; edit a.c; save a.c; disk new.h made; disk b.h delete; "+
		"close a.c; disk a.c again; open a.c; edit a.c full; open _outside/untitled/One")
}

func TestOverlapAndCancel(t *testing.T) {
	s := newScript("/w")
	s.client(`'id':1,'method':'quick'`)
	s.server(`'id':1,'method':'server/asks'`)
	s.client(`'id':1,'result':null`)
	s.server(`'id':1,'result':null`)
	s.client(`'id':'x','method':'slow'`)
	s.disk(recorder.Change, "a.c", "")
	s.client(`'method':'$/cancelRequest','params':{'id':'x'}`)
	s.client(`'method':'$/cancelRequest','params':{'id':99}`)
	s.client(`'id':2,'method':'fatal'`)
	c := s.whole(t)
	equal(t, "steps", outline(c), "request quick; request slow async; disk a.c; cancel; request fatal")
	equal(t, "target", c.Steps[3].Target, c.Steps[1].ID)
}

func TestPlaces(t *testing.T) {
	s := newScript("/w")
	s.open("a.c", "a😀b\r\nc")
	s.disk(recorder.File, "b.c", "\n\nx")
	s.ask("m", `{'workDoneToken':1,'textDocument':{'uri':'@/a.c'},'root':'@',
		'at':[{'line':0,'character':3},{'line':0,'character':2},{'line':0,'character':9},{'line':5,'character':0}],
		'range':{'start':{'line':1,'character':0},'end':{'line':0,'character':1}},
		'closed':{'uri':'@/b.c','at':{'line':2,'character':0}},
		'system':{'uri':'file:///usr/x.h','at':{'line':0,'character':0}}}`, "null")
	params := s.whole(t).Steps[1].Params.(map[string]any)
	for name, want := range map[string]string{
		"at":            "[{a.c 5 } {a.c 1 insideChar} {a.c 6 pastLine} {a.c 9 pastEnd}]",
		"range":         "map[end:{a.c 1 inverted} start:{a.c 8 }]",
		"closed":        "map[at:{b.c 2 } uri:b.c]",
		"system":        "map[at:map[character:0 line:0] uri:file:///usr/x.h]",
		"root":          ".",
		"workDoneToken": "<nil>",
	} {
		equal(t, name, fmt.Sprint(params[name]), want)
	}
}

func TestReferences(t *testing.T) {
	s := newScript("/w")
	s.open("a.c", "x")
	s.server(`'method':'textDocument/publishDiagnostics','params':{'uri':'@/a.c','diagnostics':[{'message':'1'},{'message':'2','data':0}]}`)
	s.ask("textDocument/codeAction", `{'textDocument':{'uri':'@/a.c'},'context':{'diagnostics':[{'message':'2'},{'message':'own'}]}}`,
		`[{'title':'a','command':'fix','arguments':[1]},{'title':'b','command':{'command':'fix','arguments':[2]}}]`)
	s.ask("workspace/executeCommand", `{'command':'fix','arguments':[2]}`, "null")
	s.ask("workspace/executeCommand", `{'command':'fix','arguments':[3]}`, "null")
	s.ask("textDocument/prepareCallHierarchy", inA, `[{'name':'f'}]`)
	s.ask("callHierarchy/incomingCalls", `{'item':{'name':'f'}}`, `[{'from':{'name':'g'}},{'from':{'name':'h'}}]`)
	s.ask("callHierarchy/incomingCalls", `{'item':{'name':'h'}}`, "[]")
	s.ask("textDocument/completion", inA, `{'items':[{'label':'p','kind':1},{'label':'p','kind':2}]}`)
	s.ask("completionItem/resolve", `{'label':'p','kind':2,'added':true}`, "null")
	c := s.whole(t)
	var got []string
	at := map[int]int{}
	for i, step := range c.Steps {
		at[step.ID] = i
		mapRefs(step.Params, func(ref testcase.Ref) any {
			got = append(got, fmt.Sprintf("%d<-%d.%s[%d]", i, at[ref.Step], ref.Pick, ref.Index))
			return ref
		})
	}
	equal(t, "references", strings.Join(got, " "), "1<-0.[1] 2<-1.command[1] 5<-4.[0] 6<-5.from[1] 8<-7.[1]")
}

func TestDeepParametersSurviveSaving(t *testing.T) {
	s := newScript("/w")
	s.ask("m", strings.Repeat("[", 500)+strings.Repeat("]", 500), "null")
	cases, dir := s.episodes(t), t.TempDir()
	if _, err := casename.Saver(dir)(cases); err != nil {
		t.Fatal(err)
	}
	equal(t, "the same steps", reflect.DeepEqual(seeds(t, dir)[0].Steps, cases[0].Steps), true)
}

// FuzzSession checks that any editor's message leaves the cases valid.
func FuzzSession(f *testing.F) {
	f.Add(`"method":"textDocument/didOpen","params":{"textDocument":{"uri":"file:///w/a.c/%ff","text":"x"}}`)
	f.Add(`"id":3,"method":"textDocument/codeAction","params":{"uri":"file:///w/%ff","context":{"diagnostics":[null,1]}}`)
	f.Add(`"id":3,"method":"codeAction/resolve","params":{"uri":"file:///w/a.c","p":{"line":0,"character":2}}`)
	f.Add(`"method":"textDocument/didSave","params":{"textDocument":{"uri":"file:///w/a.c"},"text":"é"}`)
	f.Add(`"method":"initialize","params":{"rootUri":"file:///w/a.c"}`)
	f.Fuzz(func(t *testing.T, members string) {
		s := newScript("/w")
		s.open("a.c", "a😀\r\n")
		s.WriteString(`{"kind":"client","msg":{` + members + "}}\n")
		s.prepend("a.c", "x")
		r, err := recorder.Open(s.write(t))
		if err != nil {
			t.Fatal(err)
		}
		defer r.Close()
		cut := newCutter(r.Header)
		for event := range r.Events() {
			cut.converter.feed(event)
		}
		whole := cut.whole()
		cut.flush()
		for _, c := range append(cut.take(), whole) {
			if err := c.Validate(); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func TestADatabaseIsFoundUnderEveryNameOfTheRoot(t *testing.T) {
	s := newScript("/link")
	s.event(recorder.Event{Kind: recorder.Alias, Text: "/real"})
	s.disk(recorder.File, "out/compile_commands.json", "/real/a.c /link/a.c")
	files := map[string]string{"out/compile_commands.json": s.whole(t).Files[0].Text}
	equal(t, "text", files["out/compile_commands.json"], testcase.Root+"/a.c "+testcase.Root+"/a.c")
	for _, command := range [][]string{{"s", "--dir=/link/out"}, {"s", "--dir", "/link/out/"}, {"s", "--dir=out"}} {
		delete(files, databaseName)
		exposeDatabase(files, command, newRelocator("/link"))
		equal(t, fmt.Sprint(command), files[databaseName], files["out/compile_commands.json"])
	}
}
