package triage

import (
	"context"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/testcase"
)

// A countingJournal's last n cases are a case with n steps.
type countingJournal int

func (j countingJournal) Len() int { return int(j) }

func (countingJournal) Last(n int) *testcase.Case {
	c := &testcase.Case{}
	for range n {
		c.Append(testcase.Step{Op: testcase.OpRequest, Method: "m"})
	}
	return c
}

func crash(signature, hash string) *executor.Result {
	return &executor.Result{Outcome: executor.Crash, Failure: executor.Failure{
		Signature: signature, Title: "../Panic in <" + signature + ">", Stack: "#0 f", StackHash: hash, Stderr: "log " + hash,
	}}
}

// failingFrom crashes on cases of at least n steps.
func failingFrom(n int, runs *int) Replay {
	return func(_ context.Context, c *testcase.Case) (*executor.Result, error) {
		*runs++
		if len(c.Steps) >= n {
			return crash("here", "1"), nil
		}
		return &executor.Result{Outcome: executor.OK}, nil
	}
}

func TestConfirmFindsTheShortestJournal(t *testing.T) {
	for _, tt := range []struct{ needed, want, maxRuns int }{{1, 1, 1}, {2, 2, 2}, {37, 37, 12}, {100, 100, 14}, {101, 0, 8}} {
		runs, got := 0, 0
		c, failed, err := Confirm(t.Context(), failingFrom(tt.needed, &runs), countingJournal(100), executor.Crash)
		if failed != nil {
			got = len(c.Steps)
		}
		if err != nil || got != tt.want || runs > tt.maxRuns {
			t.Errorf("needing %d: got %d cases in %d runs (%v), want %d in at most %d", tt.needed, got, runs, err, tt.want, tt.maxRuns)
		}
	}
}

func TestPhaseIsFoundByExperiment(t *testing.T) {
	for needed, want := range []Phase{Load, Operation} {
		got, err := PhaseOf(t.Context(), failingFrom(needed, new(int)), countingJournal(0).Last(2), crash("here", "1"))
		if err != nil || got != want {
			t.Errorf("needing %d requests: got %q (%v), want %q", needed, got, err, want)
		}
	}
}

func TestAStoreKeepsOneFindingForEachPlace(t *testing.T) {
	dir := t.TempDir()
	store, _ := OpenStore(dir)
	for _, add := range []struct {
		failed *executor.Result
		phase  Phase
	}{{crash("flaky", "0"), ""}, {crash("here", "1"), ""}, {crash("here", "2"), Load}, {crash("here", "1"), ""}} {
		if _, err := store.Add(&testcase.Case{}, add.failed, add.phase); err != nil {
			t.Fatal(err)
		}
	}
	list := store.List()
	want := Finding{
		Path: filepath.Join(dir, "panic-in-here-fcec91"), Signature: "here", Title: "../Panic in <here>", Outcome: executor.Crash,
		Phase: Load, Count: 3, Confirmed: true, Stacks: []string{"1", "2"},
	}
	if len(list) != 2 || !reflect.DeepEqual(list[0], want) || list[1].Confirmed {
		t.Fatalf("got %+v, want %+v and an unconfirmed one", list, want)
	}
	if stderr, _ := os.ReadFile(filepath.Join(want.Path, "stderr.txt")); string(stderr) != "log 2" {
		t.Errorf("kept the stderr %q, want the confirmed run's", stderr)
	}
	if again, err := OpenStore(dir); err != nil || !reflect.DeepEqual(again.List(), list) {
		t.Errorf("reopened, it gives other findings or the error %v", err)
	}
}
