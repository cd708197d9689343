package cover

import (
	"os"
	"testing"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/outdir"
	"github.com/lspproxy/lspproxy/internal/testserver"
	"github.com/lspproxy/lspproxy/testcase"
)

func TestMain(m *testing.M) {
	testserver.ServeIfAsked()
	os.Exit(m.Run())
}

func server() executor.Options {
	return executor.Options{Command: testserver.Command(), Coverage: "replies"}
}

func TestASeedThatRanLateIsCreditedWithAllThatItReaches(t *testing.T) {
	asking := func(method string) *testcase.Case {
		return &testcase.Case{Steps: []testcase.Step{{Op: testcase.OpRequest, Method: method, Params: map[string]any{}}}}
	}
	first, late := asking("textDocument/hover"), asking("textDocument/formatting")
	want, err := alone(t.Context(), server(), []*testcase.Case{first, late})
	if err != nil {
		t.Fatal(err)
	}
	var r Result
	err = r.trace(t.Context(), server(), []outdir.Discovery{{Seed: true}, {}, {Seed: true}}, []*testcase.Case{first, late, late}, []int{1, 1, 0})
	if err != nil || want < 2 || r.Seeds != want {
		t.Errorf("the seeds got %d (%v), want %d", r.Seeds, err, want)
	}
}

func TestEachMeasurementHasAnEmptyCache(t *testing.T) {
	once := &testcase.Case{Files: []testcase.File{{Path: "a.txt", Text: "ONCE"}}, Steps: []testcase.Step{{Op: testcase.OpOpen, Path: "a.txt"}}}
	path := t.TempDir() + "/case.json"
	if err := once.Save(path); err != nil {
		t.Fatal(err)
	}
	for range 2 { // The server fails unless its cache says that it has before.
		if r, err := Measure(t.Context(), Options{Paths: []string{path}, Server: server()}); err != nil || r.Failed != 1 {
			t.Fatalf("got %+v, %v", r, err)
		}
	}
}
