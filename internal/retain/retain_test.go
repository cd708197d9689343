package retain

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/internal/filelock"
	"github.com/lspproxy/lspproxy/internal/gunzip"
	"github.com/lspproxy/lspproxy/recorder"
)

const (
	header = `{"format":"lspproxy-session","version":1}` + "\n"
	mark   = `{"kind":"mark"}` + "\n"
	crash  = `{"kind":"exit","status":2,"crashed":true}` + "\n"
	prefix = "20260101-000000-"
)

// noise is an event that takes about 5 KB when compressed.
func noise() string {
	data := make([]byte, 4500)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return fmt.Sprintf(`{"kind":"stderr","text":"%x"}`+"\n", data)
}

func write(t *testing.T, path, text string, age time.Duration) string {
	t.Helper()
	err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600), os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func put(t *testing.T, dir, server, text string, age time.Duration) string {
	return write(t, filepath.Join(dir, prefix+server+"-1.jsonl"), text, age)
}

// tidy returns what is left, by the names that were given to put.
func tidy(t *testing.T, dir string, limits Limits) string {
	t.Helper()
	if err := limits.Tidy(dir); err != nil {
		t.Fatal(err)
	}
	entries, _ := os.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		if entry.Name() != lockName {
			names = append(names, strings.NewReplacer(prefix, "", "-1.jsonl", "").Replace(entry.Name()))
		}
	}
	return strings.Join(names, " ")
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("left %.200s\nwant %.200s", got, want)
	}
}

func unpack(t *testing.T, path string) string {
	t.Helper()
	file, err := os.Open(path + gunzip.Extension)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	r, err := gunzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	data, err := io.ReadAll(r)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestAge(t *testing.T) {
	dir := t.TempDir()
	put(t, dir, "today", header, time.Hour)
	cut := put(t, dir, "week", header+`{"kind":"cut sh`, 7*day)
	put(t, dir, "year", header, 365*day)
	put(t, dir, "marked", header+mark, 365*day)
	put(t, dir, "crashed", header+crash, 365*day)
	expect(t, tidy(t, dir, Limits{}), "crashed marked today week year")
	expect(t, tidy(t, dir, Limits{Days: 30}), "crashed.gz marked.gz today week.gz")
	expect(t, unpack(t, cut), header+`{"kind":"cut sh`)
	expect(t, tidy(t, dir, Limits{Days: 5}), "crashed.gz marked.gz today")
}

func TestSize(t *testing.T) {
	dir := t.TempDir()
	for i, events := range []string{mark, "", crash, "", ""} {
		put(t, dir, fmt.Sprint(i), header+noise()+events, time.Duration(9-i)*time.Hour)
	}
	for _, step := range []struct {
		size int64
		want string
	}{
		{50_000, "0 1 2 3 4"}, {30_000, "0.gz 1.gz 2.gz 3.gz 4.gz"}, {22_000, "0.gz 2.gz 3.gz 4.gz"}, {12_000, "2.gz 4.gz"}, {1, "4.gz"},
	} {
		expect(t, tidy(t, dir, Limits{Size: step.size}), step.want)
	}
}

func TestOnlyEndedSessionsOfRelaysAreTouched(t *testing.T) {
	dir := t.TempDir()
	live := recorder.Start(recorder.Options{Dir: dir, Command: []string{"live"}})
	defer live.Finish(0, nil)
	var found []string
	for deadline := time.Now().Add(time.Minute); len(found) == 0 && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		found, _ = recorder.Find(dir)
	}
	if err := os.Chtimes(found[0], time.Time{}, time.Now().Add(-9*day)); err != nil {
		t.Fatal(err)
	}
	put(t, dir, "log", "{}\n", 9*day)
	put(t, dir, "newer", strings.Replace(header, "1", "99", 1), 9*day)
	write(t, put(t, dir, "taken", header+mark, 9*day)+gunzip.Extension, "other", 9*day)
	write(t, filepath.Join(dir, "renamed.jsonl"), header, 9*day)
	_ = os.Symlink(put(t, filepath.Join(dir, "sub"), "moved", header, 9*day), filepath.Join(dir, prefix+"link-1.jsonl")) // Windows may refuse.
	expect(t, tidy(t, dir, Limits{Days: 1, Size: 1}), tidy(t, dir, Limits{}))
	if found, _ = recorder.Find(dir); !slices.ContainsFunc(found, func(p string) bool { return strings.HasSuffix(p, "taken-1.jsonl") }) || len(found) < 5 {
		t.Errorf("left %q", found)
	}
}

func TestWhatAKilledRunLeavesIsFinished(t *testing.T) {
	dir, text := t.TempDir(), header+noise()
	copied := put(t, dir, "copied", text, 2*day)
	tidy(t, dir, Limits{Days: 9})
	write(t, copied, text, 2*day)
	begun := put(t, dir, "begun", text, 2*day)
	write(t, filepath.Join(dir, partialName), "\x1f\x8b", 0)
	if found, _ := recorder.Find(dir); !slices.Equal(found, []string{begun, copied}) {
		t.Errorf("meanwhile a reader finds %q", found)
	}
	lock, err := filelock.Try(filepath.Join(dir, lockName))
	if err != nil {
		t.Fatal(err)
	}
	expect(t, tidy(t, dir, Limits{Days: 9}), partialName+" begun copied copied.gz")
	lock.Close()
	expect(t, tidy(t, dir, Limits{Days: 9}), "begun.gz copied.gz")
	expect(t, unpack(t, begun)+unpack(t, copied), text+text)
}

func TestManyTidyWhileOthersRead(t *testing.T) {
	dir := t.TempDir()
	var paths []string
	for i := range 12 {
		paths = append(paths, put(t, dir, fmt.Sprint(i), header+noise()+mark, 2*day))
	}
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			if err := (Limits{Days: 1}).Tidy(dir); err != nil {
				t.Error(err)
			}
		})
		all.Go(func() {
			for _, path := range slices.Repeat(paths, 3) {
				r, err := recorder.Open(path)
				if err != nil {
					t.Error(err)
					return
				}
				if events := slices.Collect(r.Events()); len(events) != 2 || len(r.Warnings()) > 0 {
					t.Errorf("%s has %d events: %q", path, len(events), r.Warnings())
				}
				r.Close()
			}
		})
	}
	all.Wait()
	if left := tidy(t, dir, Limits{}); strings.Count(left, ".gz") != len(paths) || len(strings.Fields(left)) != len(paths) {
		t.Errorf("left %s", left)
	}
}

func TestARepetitiveSessionStaysReadable(t *testing.T) {
	dir, text := t.TempDir(), header+mark+strings.Repeat(" ", 4<<20)
	path := put(t, dir, "dull", text, 2*day)
	expect(t, tidy(t, dir, Limits{Days: 9}), "dull.gz")
	expect(t, unpack(t, path), text)
}
