package testcase

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func fixture(tb testing.TB) []byte {
	tb.Helper()
	data, err := os.ReadFile("testdata/version1.json")
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

func stored(c *Case) string {
	data, _ := encode(c, inline(c.Files))
	return string(data)
}

func noShared(string) (string, error) { return "", errors.New("no shared texts") }

func TestVersion1OpensWhole(t *testing.T) {
	c, err := Load("testdata/version1.json")
	if err != nil {
		t.Fatal(err)
	}
	want := Ref{Step: 1, Pick: "range", Index: 2, Member: "start", Fallback: Place{Path: "src/é.c"}}
	if got := c.Steps[4].Params.([]any)[0]; got != any(want) {
		t.Errorf("the reference is %+v, want %+v", got, want)
	}
	if got := c.StateAt(len(c.Steps)).Disk; !reflect.DeepEqual(got, map[string]string{"src/é.c": "int <y>; // 😀\r\n"}) {
		t.Errorf("the disk ends as %q", got)
	}
	path := filepath.Join(t.TempDir(), "case.json")
	if err := c.Save(path); err != nil {
		t.Fatal(err)
	}
	if saved, _ := os.ReadFile(path); !bytes.Equal(saved, fixture(t)) {
		t.Errorf("saving it again gives\n%s", saved)
	}
}

func TestACaseSavedOnWindowsOpens(t *testing.T) {
	plain, _ := decode(fixture(t), noShared)
	c, err := decode([]byte("\ufeff\r\n"+strings.ReplaceAll(string(fixture(t)), "\n", "\r\n\r\n")), noShared)
	if err != nil || stored(c) != stored(plain) {
		t.Errorf("got a different case, or the error %v", err)
	}
}

func TestBadCasesAreRefusedWithTheCause(t *testing.T) {
	for _, tt := range []struct{ old, new, want string }{
		{`"lspproxy-case"`, `"other"`, "not a case"},
		{`"version": 1`, `"version": 2`, "upgrade lspproxy"},
		{`"version": 1,`, ``, `no "version"`},
		{`"steps": [`, `"steps": [,`, "line 9"},
		{`"async"`, `"asink"`, `unknown field "asink"`},
		{`"path":"b.h","text"`, `"path":"../b.h","text"`, "inside the workspace"},
		{`"path":"b.h","text"`, `"path":"/etc/b.h","text"`, "inside the workspace"},
		{`"path":"b.h","text"`, `"path":"src","text"`, "both a file and a folder"},
		{`{"$uri":"src/é.c"}`, `{"$uri":"a/../../b"}`, "inside the workspace"},
		{`"end":5`, `"end":50`, "step 2 (edit): the edit of bytes 4 to 50 does not fit"},
		{`"offset":4`, `"offset":13`, "no character"},
		{`"pastLine"`, `"sideways"`, "unknown fault"},
		{`"step":1`, `"step":7`, "no earlier request, open or edit has the id 7"},
		{`"target":2`, `"target":1`, "no earlier request has the id 1"},
		{`"$$odd"`, `"$odd"`, "unknown hole"},
		{`"op":"save"`, `"op":"dance"`, "unknown op"},
		{`"settings":{"a":{"B":1}}`, `"settings":[]`, "JSON objects"},
		{`12345678901234567890`, strings.Repeat("[", 200) + strings.Repeat("]", 200), "nest deeper than 100"},
	} {
		_, err := decode([]byte(strings.Replace(string(fixture(t)), tt.old, tt.new, 1)), noShared)
		if err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("with %.40s: got %v, want %q", tt.new, err, tt.want)
		}
	}
}

func TestAFolderStoresSharedTextsOnce(t *testing.T) {
	dir, big := t.TempDir(), strings.Repeat("dependency\n", 10_000)
	folder := NewFolder(dir)
	for _, name := range []string{"one", "two"} {
		c := &Case{Files: []File{{"main", name}, {"dep", big}}, Steps: []Step{{Op: OpOpen, Path: "main"}}}
		if err := folder.Save(name, c); err != nil {
			t.Fatal(err)
		}
		if got, err := Load(filepath.Join(dir, name)); err != nil || !reflect.DeepEqual(got.Files, c.Files) {
			t.Fatalf("%s did not come back whole: %v", name, err)
		}
	}
	shared, _ := filepath.Glob(filepath.Join(dir, sharedDir, "*"))
	if len(shared) != 1 {
		t.Fatalf("got the shared texts %q, want one", shared)
	}
	if err := os.WriteFile(shared[0], []byte("something else"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Load(filepath.Join(dir, "one")); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("a changed shared text gave %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(fixture(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := decode(data, noShared)
		if err != nil {
			return
		}
		if again, err := decode([]byte(stored(c)), noShared); err != nil || stored(again) != stored(c) {
			t.Fatalf("it does not survive saving: %v", err)
		}
	})
}
