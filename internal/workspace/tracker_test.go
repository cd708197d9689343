package workspace_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/internal/capturetest"
	"github.com/lspproxy/lspproxy/internal/frame"
	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/internal/workspace"
	"github.com/lspproxy/lspproxy/recorder"
)

// A follower checks that the edits of each update lead to the document's text.
type follower struct {
	workspace.Tracker
	t     *testing.T
	texts map[string]string
}

func follow(t *testing.T) *follower { return &follower{t: t, texts: map[string]string{}} }

func (f *follower) feed(from recorder.Kind, body string) {
	f.t.Helper()
	m, err := frame.Scan([]byte(body))
	if err != nil {
		f.t.Fatal(err)
	}
	if from == recorder.Server {
		f.Server(m)
		return
	}
	u := f.Client(m)
	if u.Action == workspace.None {
		return
	}
	name := u.Document.Path
	if u.Action == workspace.Opened {
		f.texts[name] = u.Document.Text
	}
	for _, edit := range u.Edits {
		f.texts[name] = edit.Apply(f.texts[name])
	}
	if f.texts[name] != u.Document.Text {
		f.t.Fatalf("after %s the edits give %q, not %q", body, f.texts[name], u.Document.Text)
	}
}

func (f *follower) start(result, content string) {
	f.feed(recorder.Client, `{"id":1,"method":"initialize","params":{"rootUri":"file:///w"}}`)
	f.feed(recorder.Server, `{"id":1,"method":"window/showMessageRequest"}`)
	f.feed(recorder.Server, `{"id":1,"result":`+result+`}`)
	f.notify("didOpen", fmt.Sprintf(`,"text":%q}`, content))
}

func (f *follower) notify(method, rest string) {
	f.feed(recorder.Client, `{"method":"textDocument/`+method+`","params":{"textDocument":{"uri":"file:///w/a"`+rest+`}}`)
}

func (f *follower) insert(p text.Position, s string) {
	at := fmt.Sprintf(`{"line":%d,"character":%d}`, p.Line, p.Character)
	f.notify("didChange", fmt.Sprintf(`},"contentChanges":[{"range":{"start":%s,"end":%[1]s},"text":%q}]`, at, s))
}

func TestCapturesEndWithTheirFinalText(t *testing.T) {
	for _, c := range capturetest.All(t) {
		t.Run(c.Name, func(t *testing.T) {
			r, err := recorder.Open(c.WriteSession(t, t.TempDir()))
			if err != nil {
				t.Fatal(err)
			}
			defer r.Close()
			f := follow(t)
			for e := range r.Events() {
				if e.Message != nil {
					f.feed(e.Kind, string(e.Message))
				}
			}
			if f.Root() != c.Root || f.Encoding() != f.Agreed() {
				t.Errorf("root %q, counted in %s, agreed on %s", f.Root(), f.Encoding(), f.Agreed())
			}
			for name, want := range c.Final {
				if got := f.texts[name]; got != want && got != strings.ReplaceAll(want, "\r\n", "\n") {
					t.Errorf("%s is\n%s\nwant\n%s", name, got, want)
				}
			}
		})
	}
}

func TestNegotiation(t *testing.T) {
	for result, want := range map[string]text.Encoding{
		`null`: text.UTF16,
		`{"capabilities":{"positionEncoding":"utf-32"}}`:                          text.UTF32,
		`{"capabilities":{},"offsetEncoding":"utf-8"}`:                            text.UTF8,
		`{"capabilities":{"positionEncoding":"utf-32"},"offsetEncoding":"utf-8"}`: text.UTF32,
		`{"capabilities":{"positionEncoding":"ebcdic"}}`:                          text.UTF16,
	} {
		f := follow(t)
		if f.start(result, ""); f.Encoding() != want {
			t.Errorf("%s: got %s, want %s", result, f.Encoding(), want)
		}
	}
}

func TestEditorThatCountsInAnotherEncoding(t *testing.T) {
	all := []text.Encoding{text.UTF8, text.UTF16, text.UTF32}
	rng := rand.New(rand.NewPCG(1, 1))
	for _, agreed := range all {
		for _, counted := range all {
			want := "a😀é😀b\r\n世界😀😀\n"
			f := follow(t)
			f.start(fmt.Sprintf(`{"offsetEncoding":%q}`, agreed), want)
			for range 100 {
				m := text.NewMapper(want, counted)
				p, s := m.OffsetPosition(rng.IntN(len(want))), []string{"x", "é", "😀"}[rng.IntN(3)]
				want = m.RangeEdit(text.Range{Start: p, End: p}, s).Apply(want)
				f.insert(p, s)
			}
			if f.Encoding() != counted || f.texts["a"] != want {
				t.Errorf("agreed on %s and counted in %s: took it for %s, with text %q", agreed, counted, f.Encoding(), f.texts["a"])
			}
		}
	}
}

func TestDocumentLife(t *testing.T) {
	f := follow(t)
	f.start(`{}`, "世界ab")
	for _, step := range []struct {
		do   func()
		want string
	}{
		{func() { f.insert(text.Position{Character: 6}, "!") }, "世界ab!"},
		{func() { f.insert(text.Position{Line: 9}, "?") }, "世界ab!?"},
		{func() { f.notify("didChange", `},"contentChanges":7`) }, "世界ab!?"},
		{func() { f.notify("didChange", `},"contentChanges":[{"text":"whole"}]`) }, "whole"},
		{func() { f.notify("didSave", `},"text":"saved"`) }, "saved"},
		{func() { f.notify("didClose", `}`); f.insert(text.Position{}, "late") }, "saved"},
	} {
		if step.do(); f.Documents()[0].Text != step.want {
			t.Fatalf("got %q, want %q", f.Documents()[0].Text, step.want)
		}
	}
}

func TestRoot(t *testing.T) {
	for params, want := range map[string]string{
		`{"workspaceFolders":[{"uri":"file:///a/"}],"rootUri":"file:///b"}`: "/a",
		`{"workspaceFolders":null,"rootUri":"file:///caf%c3%A9%20x"}`:       "/café x",
		`{"rootUri":null,"rootPath":"/c/"}`:                                 "/c",
		`{"rootUri":7,"rootPath":"C:\\src\\p"}`:                             "c:/src/p",
		`{"rootPath":"relative"}`:                                           "",
	} {
		if got := workspace.Root([]byte(params)); got != want {
			t.Errorf("Root(%s) = %q, want %q", params, got, want)
		}
	}
}

func TestRelative(t *testing.T) {
	for _, test := range [][3]string{
		{"/w", "file:///w/a%20b/c.go", "a b/c.go"},
		{"/w", "file://localhost/w/a", "a"},
		{"/w", "file:///w/", "."},
		{"/", "file:///a", "a"},
		{"c:/w", "file:///C%3A/w/a", "a"},
		{"/w", "file:///work/a", "_outside/work/a"},
		{"/w", "file:///w/%2e%2e/../x", "_outside/x"},
		{"/w", "file:///w/a%00", "_outside/w/a_"},
		{"/w", "untitled:../../One", "_outside/One"},
		{"", "", "_outside/_"},
	} {
		got, inside := workspace.Relative(test[0], test[1])
		if got != test[2] || inside == strings.HasPrefix(got, workspace.OutsideDir) {
			t.Errorf("Relative(%q, %q) = %q, %t, want %q", test[0], test[1], got, inside, test[2])
		}
	}
}

func TestIsProjectFile(t *testing.T) {
	for name, want := range map[string]bool{
		"go.mod": true, "build/compile_commands.json": true, "web/tsconfig.app.json": true,
		"main.go": false, "go.mod/x": false,
	} {
		if workspace.IsProjectFile(name) != want {
			t.Errorf("IsProjectFile(%q) = %t", name, !want)
		}
	}
}
