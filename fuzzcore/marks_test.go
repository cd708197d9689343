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
	// The second run is as if on another build: it has the corpus, and no log.
	for range 2 {
		status, _ := mustRun(t, opts)
		store, _, err := corpus.Open(opts.Out)
		if err != nil {
			t.Fatal(err)
		}
		records, err := store.OpenLog(status.Coverage.Mode + " " + status.Coverage.Build)
		if store.Close(); err != nil || len(records) != 2 || !records[0].Marked || records[1].Marked {
			t.Fatalf("the log has %+v: %v", records, err)
		}
		opts.Server.Coverage = "none"
	}
}
