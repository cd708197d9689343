package recorder

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

const ms = time.Millisecond

var version1 = []Event{
	{At: 1500 * time.Microsecond, Kind: Client, Message: []byte(`{"id":1,"method":"initialize"}`)},
	{At: 2 * ms, Kind: File, Path: "go.mod", Text: "module é\n"},
	{At: 3001 * time.Microsecond, Kind: Server, Message: []byte(`{"id":1,"result":{}}`)},
	{At: 4 * ms, Kind: Stderr, Text: "\xff"},
	{At: 5 * ms, Kind: Stray, From: Server, Text: "hello\n"},
	{At: 6 * ms, Kind: Change, Path: "a/b.go"},
	{At: 7 * ms, Kind: Remove, Path: "a/b.go"},
	{At: 8 * ms, Kind: Gap, From: Client, Text: "too large"},
	{At: 8100 * time.Microsecond, Kind: Pause},
	{At: 8200 * time.Microsecond, Kind: Resume},
	{At: 8300 * time.Microsecond, Kind: Mask, Text: "why"},
	{At: 8400 * time.Microsecond, Kind: Mark, Path: "a.go", Line: 2, Column: 3, Text: "note"},
	{At: 9 * ms, Kind: Exit, Status: 134, Signal: "aborted", Crashed: true},
}

func fixture(tb testing.TB) string {
	tb.Helper()
	data, err := os.ReadFile("testdata/version1.jsonl")
	if err != nil {
		tb.Fatal(err)
	}
	return string(data)
}

func writeFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
}

func readText(t *testing.T, text string) (events []Event, r *Reader, err error) {
	t.Helper()
	dir := t.TempDir()
	writeFiles(t, dir, map[string]string{"s": text})
	if r, err = Open(filepath.Join(dir, "s")); err != nil {
		return nil, nil, err
	}
	defer r.Close()
	return slices.Collect(r.Events()), r, nil
}

func TestVersion1(t *testing.T) {
	plain := fixture(t)
	for _, text := range []string{plain, "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n\r\n"), strings.TrimSpace(plain)} {
		events, r, err := readText(t, text)
		if err != nil || !reflect.DeepEqual(events, version1) || len(r.Warnings()) != 1 {
			t.Fatalf("read %+v: %v", events, err)
		}
		written := appendLine(nil, r.Header)
		for _, e := range events {
			written = appendLine(written, e)
		}
		if string(written) != plain {
			t.Errorf("written again, it is\n%s", written)
		}
	}
}

func TestEveryPrefixIsASession(t *testing.T) {
	text := fixture(t)
	for end := strings.Index(text, "\n"); end < len(text); end += 3 {
		events, r, err := readText(t, text[:end])
		whole := strings.Count(text[:end+1], "\n") - 1
		if err != nil || len(events) != whole {
			t.Fatalf("%d bytes give %d events, want %d: %v", end, len(events), whole, err)
		}
		cut := text[end] != '\n' && text[end-1] != '\n'
		if strings.Contains(strings.Join(r.Warnings(), ""), "truncated") != cut {
			t.Fatalf("%d bytes give the warnings %q", end, r.Warnings())
		}
	}
}

func TestDamageIsSkipped(t *testing.T) {
	header, rest, _ := strings.Cut(fixture(t), "\n")
	damage := []string{
		"\x00\x00", `{}`, `{"kind":"client"}`, `{"kind":"file","path":"../x"}`, `{"kind":"change","path":"/etc/x"}`,
		`{"kind":"client","msg":` + strings.Repeat("[", 100_000),
	}
	events, r, err := readText(t, header+"\n"+strings.Repeat(strings.Join(damage, "\n")+"\n", 3)+rest)
	if err != nil || !reflect.DeepEqual(events, version1) {
		t.Fatalf("read %+v: %v", events, err)
	}
	if w := r.Warnings(); len(w) != maxWarnings+1 || !strings.Contains(w[3], `s:5: skipped a damaged line: the path "../x"`) || !strings.Contains(w[maxWarnings], "9 more") {
		t.Errorf("warnings: %q", w)
	}
}

func TestRefusedHeaders(t *testing.T) {
	for text, want := range map[string]string{
		"":                         "not an lspproxy session",
		`{"version":1}`:            "not an lspproxy session",
		strings.Repeat("x", 5<<20): "not an lspproxy session",
		`{"format":"lspproxy-session","version":2,"command":{},"started":7}`: "upgrade lspproxy",
		`{"format":"lspproxy-session","version":1,"command":7}`:              "header is damaged",
	} {
		if _, _, err := readText(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.70s: got %v, want %s", text, err, want)
		}
	}
}

func TestFind(t *testing.T) {
	dir, session := t.TempDir(), fixture(t)
	writeFiles(t, dir, map[string]string{"b.jsonl": session, "a [1]/é.jsonl": session, "log.jsonl": "{}", "named": session})
	got, err := Find(dir, filepath.Join(dir, "named"), filepath.Join(dir, "b.jsonl"))
	want := []string{filepath.Join(dir, "a [1]", "é.jsonl"), filepath.Join(dir, "b.jsonl"), filepath.Join(dir, "named")}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("found %q: %v", got, err)
	}
}

func FuzzReader(f *testing.F) {
	f.Add(fixture(f))
	f.Fuzz(func(t *testing.T, text string) {
		events, _, _ := readText(t, text)
		for _, e := range events {
			if e.Kind == File && !filepath.IsLocal(e.Path) {
				t.Errorf("the path %q leads out", e.Path)
			}
		}
	})
}
