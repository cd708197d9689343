package triage

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/writeup"
	"github.com/lspproxy/lspproxy/testcase"
)

func crash(signature, hash string, phase writeup.Phase) Evidence {
	return Evidence{Case: &testcase.Case{}, Phase: phase, Server: executor.Options{Command: []string{"server"}}, Result: &executor.Result{
		Outcome: executor.Crash,
		Failure: executor.Failure{Signature: signature, Title: "../Panic in <" + signature + ">", Stack: "#0 f", StackHash: hash, Stderr: "log " + hash},
	}}
}

func TestTheShortestEndOfAJournalIsFound(t *testing.T) {
	for _, tt := range []struct{ needed, want, maxRuns int }{{1, 1, 1}, {2, 2, 2}, {37, 37, 12}, {100, 100, 14}, {101, 0, 8}} {
		runs := 0
		e, err := shortestEnd(100, func(n int) (Evidence, error) {
			if runs++; n < tt.needed {
				return Evidence{}, nil
			}
			return Evidence{Result: &executor.Result{}, Runs: n}, nil
		})
		if err != nil || e.Runs != tt.want || runs > tt.maxRuns {
			t.Errorf("needing %d: got %d cases in %d runs (%v), want %d in at most %d", tt.needed, e.Runs, runs, err, tt.want, tt.maxRuns)
		}
	}
}

func filled(t *testing.T, evidence ...Evidence) *Store {
	t.Helper()
	store, _ := OpenStore(t.TempDir(), nil)
	for _, e := range evidence {
		if err := store.Add(e); err != nil {
			t.Fatal(err)
		}
	}
	return store
}

func checkSaved(t *testing.T, store *Store) {
	t.Helper()
	if err := store.Flush(); err != nil {
		t.Fatal(err)
	}
	if again, err := OpenStore(store.dir, nil); err != nil || !reflect.DeepEqual(again.List(), store.List()) {
		t.Errorf("reopened, the store gives other findings or the error %v", err)
	}
}

func TestAStoreKeepsOneFindingForEachPlace(t *testing.T) {
	store := filled(t, crash("flaky", "0", ""), crash("here", "1", ""), crash("here", "2", writeup.Load))
	store.Count("here", crash("here", "1", "").Result)
	list := store.List()
	want := Finding{
		Path: filepath.Join(store.dir, "panic-in-here-fcec91"), Signature: "here", Title: "../Panic in <here>", Outcome: executor.Crash,
		Phase: writeup.Load, Count: 3, Confirmed: true, Stacks: []string{"1", "2"}, Server: "server (it does not say its version)",
	}
	if len(list) != 2 || !reflect.DeepEqual(list[0], want) || list[1].Confirmed {
		t.Fatalf("got %+v, want %+v and an unconfirmed one", list, want)
	}
	if stderr, _ := os.ReadFile(filepath.Join(want.Path, "stderr.txt")); string(stderr) != "log 2" {
		t.Errorf("kept the stderr %q, want the confirmed run's", stderr)
	}
	checkSaved(t, store)
}

func TestFindingsThatTurnOutAlikeBecomeOne(t *testing.T) {
	store := filled(t, crash("a", "1", writeup.Load), crash("b", "2", writeup.Load))
	for _, was := range []string{"a", "b"} {
		if err := store.Replace(was, crash("c", "3", writeup.Load)); err != nil {
			t.Fatal(err)
		}
	}
	if list := store.List(); len(list) != 1 || list[0].Signature != "c" || list[0].Count != 2 || !list[0].Has("a") || !list[0].Has("b") {
		t.Errorf("got %+v, want c, seen twice and known by its old signatures", list)
	}
	checkSaved(t, store)
}

func TestKnownFindingsAreReadInEveryForm(t *testing.T) {
	store, dir := filled(t, crash("a b", "1", writeup.Load)), t.TempDir()
	paths := []string{store.dir, store.List()[0].Path, filepath.Join(store.List()[0].Path, "finding.json")}
	for name, content := range map[string]string{"list.txt": "\ufeff# old\r\n\r\n  a b \r\n", "list.json": `[{"signature": "a b"}]`} {
		paths = append(paths, filepath.Join(dir, name))
		if err := os.WriteFile(paths[len(paths)-1], []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, path := range paths {
		if known, err := ReadKnown([]string{path}); err != nil || !slices.Equal(known, Known{"a b"}) {
			t.Errorf("%s gives %q (%v)", path, known, err)
		}
	}
	if _, err := ReadKnown([]string{filepath.Join(dir, "absent")}); err == nil {
		t.Error("a missing path is no error")
	}
}
