package harvest

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestLedgerVersion1(t *testing.T) {
	state := t.TempDir()
	fixture, err := os.ReadFile("testdata/ledger-v1.json")
	check(t, err)
	check(t, createOnce(filepath.Join(state, "harvest", "id.json"), fixture))
	l := openLedger(state, "id")
	if got := l.Sessions["testdata/ledger-v1.json"]; len(l.Sessions) != 1 || got != (entry{"s", "k#0", "a"}) {
		t.Errorf("got %v", l.Sessions)
	}
	if key := l.keyFor("renamed.jsonl", "other", "b"); key != "l#0" {
		t.Errorf("a renamed session has the key %s", key)
	}
}

func TestKeyLastsAndIsPrivateToItsUser(t *testing.T) {
	state := t.TempDir()
	first, err := Key(state)
	check(t, err)
	again, _ := Key(state)
	if other, _ := Key(t.TempDir()); !bytes.Equal(first, again) || bytes.Equal(first, other) {
		t.Errorf("got %q, %q and %q", first, again, other)
	}
}
