package recorder

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestACompressedSessionOpensUnderBothNames(t *testing.T) {
	dir := t.TempDir()
	packed, err := os.ReadFile("testdata/version1.jsonl.gz")
	if err != nil {
		t.Fatal(err)
	}
	writeFiles(t, dir, map[string]string{"s.jsonl.gz": string(packed)})
	old := filepath.Join(dir, "s.jsonl")
	if found, err := Find(old, dir, old+".gz"); err != nil || !slices.Equal(found, []string{old + ".gz"}) || !IsSession(old) {
		t.Errorf("found %q: %v", found, err)
	}
	for _, path := range []string{old, old + ".gz"} {
		r, err := Open(path)
		if err != nil {
			t.Fatal(err)
		}
		if events := slices.Collect(r.Events()); !reflect.DeepEqual(events, version1) {
			t.Errorf("%s has %+v", path, events)
		}
		r.Close()
	}
	for end := 0; end < len(packed); end += 7 {
		events, r, err := readText(t, string(packed[:end]))
		if err == nil && (len(r.Warnings()) == 0 || len(events) > 0 && !reflect.DeepEqual(events, version1[:len(events)])) {
			t.Fatalf("%d bytes give %+v and the warnings %q", end, events, r.Warnings())
		}
	}
}

func TestABombIsCutOff(t *testing.T) {
	pack := func(text string) string {
		var b bytes.Buffer
		w := gzip.NewWriter(&b)
		_, _ = w.Write([]byte(text))
		w.Close()
		return b.String()
	}
	gigabytes := strings.Repeat(pack(strings.Repeat("x", 1<<20)), 4000)
	events, r, err := readText(t, pack(fixture(t))+gigabytes)
	if err != nil || len(events) != len(version1) || !strings.Contains(strings.Join(r.Warnings(), ""), "expands more than") {
		t.Errorf("read %d events, with the warnings %q: %v", len(events), r.Warnings(), err)
	}
	if _, _, err := readText(t, gigabytes); err == nil {
		t.Error("a bomb without a header was opened")
	}
}
