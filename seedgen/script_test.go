package seedgen

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/recorder"
	"github.com/lspproxy/lspproxy/testcase"
)

// A script writes a session, a message every 100 ms. In its JSON, single quotes
// stand for double ones and "@" for the root's URI.
type script struct {
	bytes.Buffer
	root string
	at   time.Duration
}

func newScript(root string) *script {
	s := &script{root: root}
	s.line(recorder.Header{Command: []string{"server", "--stdio"}})
	s.client(`'id':0,'method':'initialize','params':{'rootUri':'@','processId':7,'capabilities':{}}`)
	s.server(`'id':0,'result':{'capabilities':{}}`)
	return s
}

func (s *script) line(v any) { _ = json.NewEncoder(s).Encode(v) }

func (s *script) event(e recorder.Event) {
	s.at += 100 * time.Millisecond
	e.At = s.at
	s.line(e)
}

func (s *script) message(from recorder.Kind, members string) {
	members = strings.NewReplacer(`'`, `"`, "@", "file://"+s.root).Replace(members)
	s.event(recorder.Event{Kind: from, Message: []byte("{" + members + "}")})
}

func (s *script) client(format string, args ...any) {
	s.message(recorder.Client, fmt.Sprintf(format, args...))
}

func (s *script) server(format string, args ...any) {
	s.message(recorder.Server, fmt.Sprintf(format, args...))
}

func (s *script) disk(kind recorder.Kind, name, content string) {
	s.event(recorder.Event{Kind: kind, Path: name, Text: content})
}

func (s *script) open(name, content string) {
	s.client(`'method':'textDocument/didOpen','params':{'textDocument':{'uri':'@/%s','languageId':'c','text':%q}}`, name, content)
}

func (s *script) notify(action, name string) {
	s.client(`'method':'textDocument/%s','params':{'textDocument':{'uri':'@/%s'}}`, action, name)
}

// prepend types each byte of keys at the start of a document.
func (s *script) prepend(name, keys string) {
	for _, key := range keys {
		s.client(`'method':'textDocument/didChange','params':{'textDocument':{'uri':'@/%s'},'contentChanges':[`+
			`{'range':{'start':{'line':0,'character':0},'end':{'line':0,'character':0}},'text':'%c'}]}`, name, key)
	}
}

// ask sends a request and its reply.
func (s *script) ask(method, params, result string) {
	s.client(`'id':1,'method':'%s','params':%s`, method, params)
	s.server(`'id':1,'result':%s`, result)
}

func (s *script) write(tb testing.TB) string {
	return filepath.Join(writeTree(tb, map[string]string{"s.jsonl": s.String()}), "s.jsonl")
}

func (s *script) whole(tb testing.TB) *testcase.Case {
	tb.Helper()
	inputs, err := Whole(tb.Context(), []string{s.write(tb)}, nil)
	if err != nil {
		tb.Fatal(err)
	}
	return inputs[0].Cases[0]
}

func (s *script) episodes(tb testing.TB) []*testcase.Case {
	tb.Helper()
	return seeds(tb, s.write(tb))
}

// seeds returns the cases at paths, which must load without a warning.
func seeds(tb testing.TB, paths ...string) []*testcase.Case {
	tb.Helper()
	var warnings bytes.Buffer
	inputs, err := Seeds(tb.Context(), paths, slog.New(slog.NewTextHandler(&warnings, nil)))
	if err != nil || warnings.Len() > 0 {
		tb.Fatal(err, warnings.String())
	}
	var cases []*testcase.Case
	for _, in := range inputs {
		cases = append(cases, in.Cases...)
	}
	return cases
}

func writeTree(tb testing.TB, files map[string]string) string {
	tb.Helper()
	dir := tb.TempDir()
	for name, content := range files {
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			tb.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			tb.Fatal(err)
		}
	}
	return dir
}

func fileNames(c *testcase.Case) string {
	var names []string
	for _, f := range c.Files {
		names = append(names, f.Path)
	}
	return strings.Join(names, " ")
}

// outline lists the steps with what matters of each.
func outline(c *testcase.Case) string {
	var steps []string
	for _, s := range c.Steps {
		words := []string{string(s.Op), s.Path, s.Method, s.Text}
		for i, set := range []bool{s.Async, s.Full, s.Delete} {
			if set {
				words = append(words, []string{"async", "full", "delete"}[i])
			}
		}
		steps = append(steps, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	return strings.Join(steps, "; ")
}

func equal[T comparable](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if got != want {
		tb.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}
