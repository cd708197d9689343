package fuzzcore

import (
	"testing"

	"github.com/lspproxy/lspproxy/fuzzcore/internal/corpus"
	"github.com/lspproxy/lspproxy/testcase"
)

func TestAMarkedSeedRunsFirst(t *testing.T) {
	opts := seeded(t, "a", "b", "c", "d", "e", "f", "g", "h", "i")
	c, err := testcase.Load(opts.Paths[4])
	if err != nil {
		t.Fatal(err)
	}
	c.Origin.Marked = true
	opts.Paths[4], opts.Cases, opts.Jobs = saved(t, c), 2, 1
	status, _ := mustRun(t, opts)
	store, _, err := corpus.Open(opts.Out)
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	records, err := store.OpenLog(status.Coverage.Mode + " " + status.Coverage.Build)
	if err != nil || len(records) != 2 || !records[0].Marked || records[1].Marked {
		t.Errorf("the log has %+v: %v", records, err)
	}
}
