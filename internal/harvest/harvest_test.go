package harvest

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/internal/capturetest"
	"github.com/lspproxy/lspproxy/internal/frame"
	"github.com/lspproxy/lspproxy/internal/hub"
	"github.com/lspproxy/lspproxy/internal/jsonwalk"
	"github.com/lspproxy/lspproxy/internal/redact"
	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/internal/workspace"
	"github.com/lspproxy/lspproxy/recorder"
)

type object = map[string]any

// A script builds a session with one open document.
type script struct {
	recording
	uri, text string
}

func newScript(root, content string) *script {
	s := &script{uri: "file://" + root + "/a.go", text: content}
	s.header = recorder.Header{Started: time.Unix(1e9, 1).UTC(), Command: []string{"gopls"}, Dir: root}
	s.message(recorder.Client, object{"id": 1, "method": "initialize", "params": object{"rootUri": "file://" + root}})
	s.notify(recorder.Client, "textDocument/didOpen", object{"textDocument": object{"uri": s.uri, "languageId": "go", "text": content}})
	return s
}

func (s *script) add(e recorder.Event) { s.events = append(s.events, e) }

func (s *script) message(from recorder.Kind, m object) {
	s.add(recorder.Event{Kind: from, Message: jsonwalk.Marshal(m)})
}

func (s *script) notify(from recorder.Kind, method string, params any) {
	s.message(from, object{"method": method, "params": params})
}

// press types at the end of the document. \b is backspace.
func (s *script) press(keys string) {
	for _, key := range keys {
		e := text.Edit{Start: len(s.text), End: len(s.text), Text: string(key)}
		if key == '\b' {
			e.Start, e.Text = e.Start-1, ""
		}
		change := object{"range": text.NewMapper(s.text, text.UTF16).OffsetsRange(e.Start, e.End), "text": e.Text}
		s.notify(recorder.Client, "textDocument/didChange", object{"textDocument": object{"uri": s.uri}, "contentChanges": []object{change}})
		s.text = e.Apply(s.text)
	}
}

func (s *script) save(tb testing.TB, path string) {
	tb.Helper()
	var b bytes.Buffer
	check(tb, s.write(&b))
	check(tb, os.WriteFile(path, b.Bytes(), 0o600))
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func options(tb testing.TB) Options {
	tb.Helper()
	return Options{Paths: []string{tb.TempDir()}, To: filepath.Join(tb.TempDir(), "hub"), State: tb.TempDir(), Log: slog.New(slog.DiscardHandler)}
}

func run(tb testing.TB, opts Options) Result {
	tb.Helper()
	result, err := Run(tb.Context(), opts)
	check(tb, err)
	return result
}

// sharedFiles lists the sessions in a folder that is a hub.
func sharedFiles(hub string) []string {
	paths, _ := recorder.Find(hub)
	return paths
}

// readable returns all that can be had from a session: its decoded strings, its joined
// logs and keystrokes, and each state of each document. The last state comes last.
func readable(path string) string {
	rec, _, _ := (&harvester{}).read(path)
	var all, logs, keys, states strings.Builder
	var tracker workspace.Tracker
	fmt.Fprintln(&all, rec.header)
	for _, e := range rec.events {
		fmt.Fprintln(&all, e.Path, e.Text)
		logs.WriteString(e.Text)
		jsonwalk.Rewrite(e.Message, func(at *jsonwalk.Place, s string) string {
			if fmt.Fprintln(&all, s); at.Is("params", "contentChanges", "text") {
				keys.WriteString(s)
			}
			return s
		})
		if m, err := frame.Scan(e.Message); err == nil && e.Kind == recorder.Server {
			tracker.Server(m)
		} else if u := tracker.Client(m); u.Document != nil {
			states.WriteString(u.Document.Text)
		}
	}
	return all.String() + logs.String() + keys.String() + states.String()
}

// A garden makes secrets at run time, so that no scanner finds one in this file.
type garden struct{ planted []string }

func (g *garden) plant(prefix string, size int) string {
	const alphabet = "Q7vK2mZ9pXw4RtB8nLc3JhY6dGf5E"
	b := make([]byte, size)
	for i := range b {
		n := len(g.planted)
		b[i] = alphabet[(i*(n%28+1)+n*n+i*i*(n/28+i/29))%len(alphabet)]
	}
	g.planted = append(g.planted, string(b))
	return prefix + string(b)
}

func plantedSession(g *garden) *script {
	token := func() string { return g.plant("gh"+"p_", 36) }
	opened, typed := g.plant("", 12), token()
	s := newScript("/home/zelda/w", "package a\n\n// By zelda.k@corp.example\nvar password = \""+opened+"\"\nvar id = \"ACME-"+g.plant("", 10)+"\"\n")
	s.header.Command = append(s.header.Command, "--api-key", g.plant("", 10), "--remote=https://ci:"+g.plant("", 10)+"@h")
	s.notify(recorder.Client, "workspace/didChangeConfiguration", object{"settings": object{
		"token": g.plant("", 8), "env": object{"DB_PASSWORD": g.plant("", 8)}, "args": []string{"--password", g.plant("", 8)},
		token(): true, "nested": `{"secret":"` + g.plant("", 9) + `"}`, "username": "ganon", "note": "for ganon", "sdk": `C:\Users\Zelda\sdk`, "pin": object{"password": 73519046},
	}})
	escaped := token()
	s.add(recorder.Event{Kind: recorder.Server, Message: json.RawMessage(`{"id":9,"result":"\u0067` + escaped[1:] + `"}`)})
	s.notify(recorder.Server, "window/logMessage", object{"message": "Created View\n\tenv={GOOS:linux GOPRIVATE:" + g.plant("", 9) + "}\n"})
	split := token()
	for _, part := range []string{"HOSTNAME=hyrule7\nEXTRA=" + g.plant("", 9) + "\nsaw " + split[:2], split[2:9], split[9:] + "\non hyrule7\n"} {
		s.add(recorder.Event{Kind: recorder.Stderr, Text: part})
	}
	s.add(recorder.Event{Kind: recorder.Stray, From: recorder.Server, Text: "\xff" + token()})
	s.add(recorder.Event{Kind: recorder.File, Path: "zelda/" + token() + ".go", Text: "// \xff\nvar k = `-----BEGIN PRIVATE" + " KEY-----\n" + g.plant("", 64) + "\n"})
	s.add(recorder.Event{Kind: recorder.Change, Path: "b.go", Text: `var u = "postgres://a:` + g.plant("", 9) + `@db"`})
	s.add(recorder.Event{Kind: recorder.Alias, Text: "/Users/zelda/w"})
	s.add(recorder.Event{Kind: recorder.Mark, Text: "broke on " + token() + " and " + opened, Path: "a.go", Line: 2, Column: 3})
	s.add(recorder.Event{Kind: "later", Text: g.plant("", 9)})
	s.press(`var t = "` + typed[:20] + "#\b" + typed[20:] + "\"\n")
	gone := `var secret = "` + g.plant("", 11) + `"`
	s.press(gone + strings.Repeat("\b", len(gone)) + "var kept = 1\n")
	s.add(recorder.Event{Kind: recorder.Stderr, Text: "key " + typed[10:13]})
	s.message(recorder.Server, object{"id": 2, "result": object{"contents": "const " + strings.Replace(typed, "_", `\_`, 1)[:25] + "…"}})
	s.message(recorder.Server, object{"id": 3, "result": []object{{"label": opened}, {"label": typed[15:]}}})
	s.notify(recorder.Server, "textDocument/publishDiagnostics", object{"diagnostics": []object{{"message": "undefined: " + typed[:9]}}})
	s.add(recorder.Event{Kind: recorder.Exit})
	return s
}

func TestPlantedSecretsDoNotReachTheHub(t *testing.T) {
	for _, anonymize := range []bool{false, true} {
		var g garden
		opts := options(t)
		opts.Anonymize = anonymize
		opts.Redact.Patterns, _ = redact.Compile([]string{`ACME-\w{10}`})
		original := filepath.Join(opts.Paths[0], "zelda.jsonl")
		plantedSession(&g).save(t, original)
		if result := run(t, opts); result.Shared != 1 || result.Redactions < len(g.planted) {
			t.Errorf("got %+v for %d secrets", result, len(g.planted))
		}
		planted, shared := readable(original), readable(sharedFiles(opts.To)[0])
		found := shared + fmt.Sprint(capturetest.ReadTree(t, opts.To))
		for _, secret := range append(g.planted, "zelda", "Zelda", "hyrule7", "ganon", "corp.example", "73519046") {
			if !strings.Contains(planted, secret) {
				t.Errorf("%s was never planted", secret)
			}
			for i := 0; i+5 <= len(secret); i++ {
				if at := strings.Index(found, secret[i:i+5]); at >= 0 && secret != "corp.example" && secret != "73519046" || strings.Contains(found, secret) {
					t.Errorf("anonymize %v: %s is in the hub: %q", anonymize, secret, found[max(0, at-40):at+20])
					break
				}
			}
		}
		if want := `var t = "` + strings.Repeat("x", 40) + "\"\nvar kept = 1\n"; !anonymize && !strings.HasSuffix(shared, want) {
			t.Errorf("the document ends with %q", shared[len(shared)-len(want):])
		}
	}
}

func TestDryRunWritesWhatWouldLeave(t *testing.T) {
	for _, anonymize := range []bool{false, true} {
		opts := options(t)
		opts.Anonymize = anonymize
		plantedSession(new(garden)).save(t, filepath.Join(opts.Paths[0], "a.jsonl"))
		var preview bytes.Buffer
		dry := opts
		dry.DryRun = &preview
		if result := run(t, dry); len(result.Previews) != 1 || result.Previews[0].Size != int64(preview.Len()) || exists(opts.To) {
			t.Errorf("got %+v, and the hub exists: %v", result, exists(opts.To))
		}
		run(t, opts)
		if shared, _ := os.ReadFile(sharedFiles(opts.To)[0]); !bytes.Equal(shared, preview.Bytes()) {
			t.Errorf("anonymize %v: the hub got other bytes", anonymize)
		}
	}
}

func TestOnlyWhatIsNewIsShared(t *testing.T) {
	opts := options(t)
	path := func(name string) string { return filepath.Join(opts.Paths[0], name) }
	expect := func(after string, shared, inHub int) {
		t.Helper()
		if got := run(t, opts); got.Shared != shared || len(sharedFiles(opts.To)) != inHub {
			t.Fatalf("after %s: %+v, and %d in the hub", after, got, len(sharedFiles(opts.To)))
		}
	}
	s := newScript("/w", "package alpha\n")
	s.save(t, path("a.jsonl"))
	expect("the first", 1, 1)
	expect("nothing", 0, 1)
	check(t, os.Rename(path("a.jsonl"), path("b.jsonl")))
	expect("a renaming", 0, 1)
	opts.State = t.TempDir()
	expect("losing the ledger", 0, 1)
	s.press("var a int\n")
	s.save(t, path("b.jsonl"))
	expect("growth", 1, 1)
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	s.press("var b int\n")
	check(t, errors.Join(s.write(zip), zip.Close(), os.WriteFile(path("b.jsonl.gz"), packed.Bytes(), 0o600), os.Remove(path("b.jsonl"))))
	expect("more growth, and compression", 1, 1)
	s.save(t, path("copy.jsonl"))
	expect("a copy", 0, 1)
	newScript("/w", "package beta\n").save(t, path("twin.jsonl"))
	expect("one that begins alike", 1, 2)
	opts.Redact.Patterns, _ = redact.Compile([]string{"alpha"})
	expect("a new pattern", 1, 2)
	opts.To = path("hub")
	expect("a hub among the sessions", 2, 2)
	expect("nothing", 0, 2)
}

func TestADamagedLineHidesTheEditsAfterIt(t *testing.T) {
	opts := options(t)
	s := newScript("/w", "")
	s.press(`password = "swordfish"`)
	s.add(recorder.Event{Kind: recorder.Exit})
	path := filepath.Join(opts.Paths[0], "a.jsonl")
	s.save(t, path)
	data, _ := os.ReadFile(path)
	check(t, os.WriteFile(path, bytes.Replace(data, []byte(`"text":"p"`), []byte(`"text":`), 1), 0o600))
	run(t, opts)
	if got := readable(sharedFiles(opts.To)[0]); strings.Contains(got, "sword") {
		t.Error("the password is in the hub")
	}
}

func TestWatchFollowsAGrowingSession(t *testing.T) {
	opts := options(t)
	opts.Watch = true
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { _, err := Run(ctx, opts); done <- err }()
	await := func(ending string) {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
			if files := sharedFiles(opts.To); len(files) == 1 && strings.HasSuffix(readable(files[0]), ending) {
				return
			}
		}
		t.Fatalf("the hub never had one session that ends with %q", ending)
	}
	path := filepath.Join(opts.Paths[0], "new", "a.jsonl")
	check(t, os.Mkdir(filepath.Dir(path), 0o700))
	s := newScript("/w", "")
	s.press(`u := "db://a:swordf`)
	s.save(t, path)
	await(`u := "xxxxxxxxxxxxx`)
	s.press(`ish@h"` + "\n")
	s.save(t, path)
	await(`u := "db://a:xxxxxxxxx@h"` + "\n")

	// Another hub takes the first one's place.
	fresh, err := hub.Open(ctx, opts.To+".new", hub.Options{Create: true})
	check(t, err)
	fresh.Close()
	check(t, os.Rename(opts.To, opts.To+".old"))
	check(t, os.Rename(opts.To+".new", opts.To))
	s.press("f()\n")
	s.save(t, path)
	await("f()\n")
	stop()
	check(t, <-done)
}
