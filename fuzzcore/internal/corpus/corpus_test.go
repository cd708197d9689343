package corpus

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/testcase"
)

func TestAStoreSurvivesATornLog(t *testing.T) {
	dir, c := t.TempDir(), &testcase.Case{Files: []testcase.File{{Path: "a", Text: "x"}}}
	want := []Record{{Hash: "one", Kept: true, Cost: time.Second, Features: Features{1, 7, math.MaxUint64}}, {Hash: "two", Seed: true}}
	for i := range len(want) + 1 {
		store, cases, err := Open(dir)
		if err != nil {
			t.Fatal(err)
		}
		records, err := store.OpenLog("build")
		if err != nil || len(records) != i || i > 0 && (!reflect.DeepEqual(records, want[:i]) || len(cases) != 1) {
			t.Fatalf("run %d found %+v and %d cases (%v)", i, records, len(cases), err)
		}
		if i < len(want) {
			if err := store.Add(c, want[i]); err != nil {
				t.Fatal(err)
			}
		}
		_, _ = store.log.WriteString(`{"hash":"cut sho`)
		store.Close()
	}
	store, _, _ := Open(dir)
	defer store.Close()
	if records, _ := store.OpenLog("another build"); records != nil {
		t.Errorf("another build inherited %+v", records)
	}
}

func kept(hash, language string, context, features int, cost time.Duration) Record {
	return Record{Hash: hash, Language: language, Context: fmt.Sprint(context), Features: make(Features, features), Cost: cost}
}

func TestRemovedEntriesAreNotChosen(t *testing.T) {
	var s Schedule
	for i := range 6 {
		s.Add(kept(fmt.Sprint(i), fmt.Sprint(i/4), i/2, 1, time.Millisecond))
	}
	cursor, r, removed := s.NewCursor(false, false), rand.New(rand.NewPCG(1, 1)), map[string]bool{}
	for e := cursor.Next(r); e != nil; e = cursor.Next(r) {
		if removed[e.Hash] {
			t.Fatalf("%s came again", e.Hash)
		}
		s.Remove(e)
		removed[e.Hash] = true
	}
	if len(removed) != 6 || s.Any(r) != nil {
		t.Errorf("the schedule ran out after %d of 6", len(removed))
	}
}

func TestEnergyFollowsNoveltyPerSecond(t *testing.T) {
	const plain, novel, slow = "plain", "novel", "slow"
	var s Schedule
	for range 4 {
		s.Add(kept(plain, "c", 0, 1, 10*time.Millisecond))
	}
	for range 4 {
		s.Add(kept(slow, "c", 0, 1, 200*time.Millisecond))
		s.Add(kept(novel, "c", 0, 500, 10*time.Millisecond))
		s.Add(kept(plain, "c", 0, 1, 10*time.Millisecond))
	}
	picks, cursor, r := map[string]int{}, s.NewCursor(true, false), rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		picks[cursor.Next(r).Hash]++
	}
	if picks[novel] < 2*picks[plain] || picks[plain] < 5*picks[slow] || picks[slow] == 0 {
		t.Errorf("picked novel %d, plain %d and slow %d times", picks[novel], picks[plain], picks[slow])
	}
}

func TestAWorkerStaysUntilItsSetupHasPaid(t *testing.T) {
	var s Schedule
	for context := range 50 {
		s.Add(kept("", "c", context, 1, time.Millisecond))
	}
	cursor, r := s.NewCursor(false, false), rand.New(rand.NewPCG(1, 1))
	first := cursor.Next(r)
	cursor.Report(first, 0, time.Second)
	stayed := 0
	for ; cursor.Next(r) == first; stayed++ {
		cursor.Report(first, 0, 100*time.Millisecond-overhead)
	}
	if want := amortization * 10; stayed != want {
		t.Errorf("stayed for %d cases, want %d", stayed, want)
	}
}

func TestAQuickLanguageDoesNotTakeAllTheTime(t *testing.T) {
	const quick, slow = "quick", "slow"
	costs := map[string]time.Duration{quick: 5 * time.Millisecond, slow: 100 * time.Millisecond}
	var s Schedule
	s.Add(kept(slow, "cpp", 0, 1, costs[slow]))
	for range 100 {
		s.Add(kept(quick, "c", 1, 1, costs[quick]))
	}
	spent, cursor, r := map[string]time.Duration{}, s.NewCursor(false, false), rand.New(rand.NewPCG(1, 1))
	for spent[quick]+spent[slow] < time.Minute {
		e := cursor.Next(r)
		cursor.Report(e, 1, costs[e.Hash])
		spent[e.Hash] += costs[e.Hash]
	}
	if spent[slow] < 5*time.Second || spent[slow] > 20*time.Second {
		t.Errorf("the slow language got %v of a minute", spent[slow])
	}
}

func TestAMarkedEntryGetsALargeShareThatFades(t *testing.T) {
	var s Schedule
	marked := kept("marked", "c", 0, 1, time.Millisecond)
	marked.Marked = true
	s.Add(marked)
	for i := range 1000 {
		s.Add(kept("", "c", i%20, 1, time.Millisecond))
	}
	cursor, r := s.NewCursor(true, false), rand.New(rand.NewPCG(1, 1))
	picks := func(n int) (got int) {
		for range n {
			e := cursor.Next(r)
			if cursor.Report(e, 0, time.Millisecond); e.Hash == marked.Hash {
				got++
			}
		}
		return got
	}
	if early, _, late := picks(200), picks(5000), picks(200); early < 40 || late > early/2 {
		t.Errorf("of 200 picks it had %d at first and %d later", early, late)
	}
}

func TestTheSeedsKeepTheirShareOfALargeCorpus(t *testing.T) {
	var s Schedule
	seed := kept("seed", "c", 0, 1, 10*time.Millisecond)
	seed.Seed = true
	s.Add(seed)
	for i := range 1000 {
		s.Add(kept("", "c", i%20, 100, 10*time.Millisecond))
	}
	cursor, r, atHome := s.NewCursor(false, true), rand.New(rand.NewPCG(1, 1)), 0
	for range 10_000 {
		e := cursor.Next(r)
		if cursor.AtHome() && e.Hash == seed.Hash {
			atHome++
		}
		cursor.Report(e, 0, 10*time.Millisecond)
	}
	if atHome < 3200 || atHome > 3400 {
		t.Errorf("the seed had %d of 10,000 cases, want a third", atHome)
	}
}

func TestALoneEntryThatReachedMuchGetsAStay(t *testing.T) {
	var s Schedule
	for i := range 2000 {
		s.Add(Record{Hash: fmt.Sprint(i), Context: fmt.Sprint(i % 200), Features: make(Features, 1), Cost: time.Millisecond})
	}
	s.Add(Record{Hash: "rich", Context: "other", Features: make(Features, 5000), Cost: 20 * time.Millisecond})
	r, cursor := rand.New(rand.NewPCG(1, 2)), s.NewCursor(false, true)
	for range 400 { // about ten stays
		e := cursor.Next(r)
		if cursor.Report(e, 0, 10*time.Millisecond); e.Hash == "rich" {
			return
		}
	}
	t.Error("it was never chosen")
}
