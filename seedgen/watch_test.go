package seedgen

import (
	"bytes"
	"compress/gzip"
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/internal/atomicfile"
	"github.com/lspproxy/lspproxy/internal/casename"
	"github.com/lspproxy/lspproxy/recorder"
	"github.com/lspproxy/lspproxy/testcase"
)

func TestWatch(t *testing.T) {
	killed := newScript("/w")
	killed.open("a.c", "killed")
	dir := writeTree(t, map[string]string{"killed.jsonl": killed.String()})
	if err := os.Chtimes(filepath.Join(dir, "killed.jsonl"), time.Time{}, time.Now().Add(-longPause)); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	emitted, done := make(chan *testcase.Case, 100), make(chan error)
	go func() {
		err := Watch(ctx, []string{dir}, nil, func(in Input) {
			for _, c := range in.Cases {
				emitted <- c
			}
		})
		close(emitted)
		done <- err
	}()
	await := func(want *testcase.Case) {
		t.Helper()
		if got := <-emitted; got == nil || (casename.Namer{}).Name(got) != (casename.Namer{}).Name(want) {
			t.Fatalf("got %v, want %s", got, outline(want))
		}
	}
	await(killed.episodes(t)[0])

	s := newScript("/w")
	s.open("a.c", "")
	s.prepend("a.c", strings.Repeat("abc", 100))
	s.event(recorder.Event{Kind: recorder.Exit})
	want, half := s.episodes(t), s.Len()/2
	if err := os.Mkdir(filepath.Join(dir, "new"), 0o700); err != nil {
		t.Fatal(err)
	}
	file, err := os.Create(filepath.Join(dir, "new", "s.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	_, _ = file.Write(s.Bytes()[:half]) // This ends within a line.
	await(want[0])
	_, _ = file.Write(s.Bytes()[half:])
	for _, c := range want[1:] {
		await(c)
	}

	_ = os.WriteFile(filepath.Join(dir, "copy.jsonl"), s.Bytes(), 0o600)
	_ = os.WriteFile(filepath.Join(dir, "last.json"), []byte(caseOf("last")), 0o600)
	await(seeds(t, filepath.Join(dir, "last.json"))[0])

	old := newScript("/w")
	old.open("a.c", "compressed")
	var packed bytes.Buffer
	out := gzip.NewWriter(&packed)
	_, _ = out.Write(old.Bytes())
	out.Close()
	_ = atomicfile.Write(filepath.Join(dir, "old.jsonl.gz"), packed.Bytes())
	await(old.episodes(t)[0])
	cancel()
	equal(t, "error", <-done, nil)
}

func TestWatchRefusesAMissingPath(t *testing.T) {
	err := Watch(t.Context(), []string{filepath.Join(t.TempDir(), "none")}, nil, func(Input) {})
	equal(t, "it fails", err != nil, true)
}
