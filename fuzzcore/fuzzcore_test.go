package fuzzcore

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/outdir"
	"github.com/lspproxy/lspproxy/internal/testserver"
	"github.com/lspproxy/lspproxy/internal/triage"
	"github.com/lspproxy/lspproxy/internal/writeup"
	"github.com/lspproxy/lspproxy/testcase"
)

func TestMain(m *testing.M) {
	testserver.ServeIfAsked()
	os.Exit(m.Run())
}

// seeded returns a campaign on the test server, with a seed that opens each text.
func seeded(t *testing.T, texts ...string) Options {
	t.Helper()
	opts := Options{
		Out: filepath.Join(t.TempDir(), "out"), Seed: 1,
		Server: executor.Options{Command: testserver.Command(), Coverage: "replies"},
	}
	for _, content := range texts {
		c := &testcase.Case{Files: []testcase.File{{Path: "a.txt", Text: content}}, Steps: []testcase.Step{{Op: testcase.OpOpen, Path: "a.txt", Language: "text"}}}
		opts.Paths = append(opts.Paths, saved(t, c))
	}
	return opts
}

func saved(t *testing.T, c *testcase.Case) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "seed.json")
	if err := c.Save(path); err != nil {
		t.Fatal(err)
	}
	return path
}

func mustRun(t *testing.T, opts Options) (Status, []triage.Finding) {
	t.Helper()
	status, err := Run(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	findings, err := triage.CampaignFindings(opts.Out, nil)
	if err != nil {
		t.Fatal(err)
	}
	return status, findings
}

func TestACrashIsFoundOnceAndReplays(t *testing.T) {
	opts := seeded(t, "f(BOOM, x) + g[y]\n")
	opts.Cases, opts.Jobs = 12, 2
	status, findings := mustRun(t, opts)
	if len(findings) != 1 || status.Findings != 1 || status.Cases != 12 {
		t.Fatalf("got %d cases and the findings %+v, want 12 and one", status.Cases, findings)
	}
	f := findings[0]
	if !f.Confirmed || f.Phase != writeup.Operation || !strings.Contains(f.Title, "cannot hover") {
		t.Errorf("the finding is %+v", f)
	}
	if stderr, _ := os.ReadFile(filepath.Join(f.Path, "stderr.txt")); !strings.Contains(string(stderr), "panic: cannot hover") {
		t.Errorf("its stderr is %q", stderr)
	}
	replayed, err := triage.ReplayAll(t.Context(), []string{opts.Out}, executor.Options{Command: opts.Server.Command, CacheDir: t.TempDir()})
	if err != nil || len(replayed) != 1 || replayed[0].Signature != f.Signature {
		t.Errorf("replaying gives %+v (%v), want the signature %q", replayed, err, f.Signature)
	}
}

func TestACrashMetDuringItsConfirmationIsCounted(t *testing.T) {
	opts := seeded(t)
	for _, name := range []string{"one", "two", "three", "four"} {
		opts.Paths = append(opts.Paths, saved(t, busySeed("BOOM", name)))
	}
	opts.Cases, opts.Jobs, opts.MinimizeShare = 4, 4, new(0.0)
	if _, findings := mustRun(t, opts); len(findings) != 1 || findings[0].Count != 4 {
		t.Errorf("got %+v, want one finding that was seen 4 times", findings)
	}
}

func TestACrashThatNeedsAnEarlierCaseKeepsBoth(t *testing.T) {
	// Whichever seed runs second crashes.
	opts := seeded(t, "ARM FIRE 1", "ARM FIRE 2")
	opts.UntilCrash, opts.MinimizeShare = true, new(0.0)
	status, findings := mustRun(t, opts)
	if status.Cases != 2 || len(findings) != 1 || !findings[0].Confirmed || findings[0].Phase != writeup.Load {
		t.Fatalf("got %+v after %d cases, want one confirmed crash on loading after 2", findings, status.Cases)
	}
	c, err := testcase.Load(filepath.Join(findings[0].Path, outdir.CaseFile))
	if err != nil || c.StateAt(len(c.Steps)).Open["a.txt"].Text == c.Files[0].Text {
		t.Errorf("its case is %+v (%v), want both texts", c, err)
	}
}

func TestACrashThatDoesNotRecurIsMarked(t *testing.T) {
	opts := seeded(t, "ONCE", "fine")
	opts.Cases = 2
	if _, findings := mustRun(t, opts); len(findings) != 1 || findings[0].Confirmed {
		t.Errorf("got %+v, want one unconfirmed finding", findings)
	}
}

func TestAFlakyCrashIsKeptAndMarked(t *testing.T) {
	opts := seeded(t, "FLAKY", "fine")
	opts.Cases, opts.MinimizeShare = 2, new(0.0)
	if _, findings := mustRun(t, opts); len(findings) != 1 || !findings[0].Confirmed || !findings[0].Flaky || findings[0].Failed >= findings[0].Runs {
		t.Errorf("got %+v, want one flaky finding", findings)
	}
}

func TestADamagedCorpusEntryIsPassedOver(t *testing.T) {
	opts := seeded(t, "bad f(x) + g[y]\n", "h{z}\n")
	opts.Cases = 20
	first, _ := mustRun(t, opts)
	entries, _ := filepath.Glob(filepath.Join(opts.Out, "corpus", "*.json"))
	for _, path := range entries[1:] {
		if err := os.WriteFile(path, []byte("{"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var log strings.Builder
	opts.Server.Log = slog.New(slog.NewTextHandler(&log, nil))
	if next, _ := mustRun(t, opts); next.Cases != first.Cases+20 || !strings.Contains(log.String(), "skipping a corpus entry") {
		t.Errorf("it ran to %d cases, and logged %q", next.Cases, log.String())
	}
}

func TestACampaignResumes(t *testing.T) {
	opts := seeded(t, "bad f(x) + g[y]\n", "h{z}\n")
	opts.Cases = 40
	first, _ := mustRun(t, opts)
	if first.Coverage.Total <= first.Coverage.Seeds || first.Coverage.Seeds == 0 || first.Corpus <= 2 {
		t.Fatalf("no progress: coverage %+v, corpus %d", first.Coverage, first.Corpus)
	}
	opts.Cases = 1
	for cases, paths := range [][]string{opts.Paths, nil} {
		opts.Paths = paths
		next, _ := mustRun(t, opts)
		if next.Cases != 41+cases || next.Corpus < first.Corpus || next.Corpus > first.Corpus+2 ||
			next.Coverage.Seeds != first.Coverage.Seeds || next.Coverage.Total < first.Coverage.Total {
			t.Errorf("resumed with %d cases, corpus %d and coverage %+v, from %d and %+v", next.Cases, next.Corpus, next.Coverage, first.Corpus, first.Coverage)
		}
	}
	opts.Strategy = "text"
	if _, err := Run(t.Context(), opts); err == nil || !strings.Contains(err.Error(), `with the strategy "full"`) {
		t.Errorf("another strategy in the same folder gave %v", err)
	}
}

func TestASecondCampaignOnAFolderIsRefused(t *testing.T) {
	opts := seeded(t, "fine")
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var second error
	running := opts
	running.Progress = func(Status) {
		if second == nil {
			_, second = Run(ctx, opts)
			stop()
		}
	}
	if _, err := Run(ctx, running); err != nil {
		t.Fatalf("an interrupted campaign gave %v", err)
	}
	if second == nil || !strings.Contains(second.Error(), "another campaign is running") {
		t.Errorf("the second one gave %v", second)
	}
}

func TestVersion1OpensWhole(t *testing.T) {
	opts := seeded(t)
	if err := os.CopyFS(opts.Out, os.DirFS("testdata/version1")); err != nil {
		t.Fatal(err)
	}
	// The fixture's server is the test server, under the name that it has here.
	opts.Server.Command[0] = filepath.Join(t.TempDir(), "testserver")
	if err := os.Symlink(testserver.Command()[0], opts.Server.Command[0]); err != nil {
		t.Skip(err)
	}
	opts.Cases = 1
	status, findings := mustRun(t, opts)
	if status.Cases != 4 || status.Corpus < 2 || status.Coverage.Seeds != 27 || len(findings) != 1 || findings[0].Phase != writeup.Load {
		t.Errorf("got %d cases, corpus %d, coverage %+v and the findings %+v", status.Cases, status.Corpus, status.Coverage, findings)
	}
}

func TestEveryStrategyRunsWithoutSeeds(t *testing.T) {
	for _, strategy := range []string{"full", "text", "lspfuzz", "nc", "2d", "gram", "bin", "unguided", "lspfuzz-seeded"} {
		t.Run(strategy, func(t *testing.T) {
			t.Parallel()
			opts := seeded(t)
			opts.Strategy, opts.Language, opts.Cases = strategy, "lua", generatedSeeds+4
			if status, findings := mustRun(t, opts); status.Cases != opts.Cases || status.Coverage.Total == 0 || len(findings) > 0 {
				t.Errorf("got %d cases, coverage %d and the findings %+v", status.Cases, status.Coverage.Total, findings)
			}
		})
	}
}

func TestMistakesAreNamedAndLeaveNoFolder(t *testing.T) {
	for want, change := range map[string]func(*Options){
		"there is no strategy":      func(o *Options) { o.Strategy = "best" },
		"there is no grammar":       func(o *Options) { o.Language = "cobol" },
		"must sum to 1":             func(o *Options) { o.Havoc = 0.5 },
		"must be from 0 to 1":       func(o *Options) { o.FragmentRate = new(2.0) },
		"share of time for minim":   func(o *Options) { o.MinimizeShare = new(-1.0) },
		"there is no oracle":        func(o *Options) { o.Server.NoOracles = []executor.Outcome{executor.Crash} },
		"number of jobs":            func(o *Options) { o.Jobs = -1 },
		"cannot be negative":        func(o *Options) { o.Server.HangTimeout = -1 },
		"holds no source file":      func(o *Options) { o.Fragments = []string{t.TempDir()} },
		"name their language":       func(o *Options) { o.Strategy = "lspfuzz" },
		"name it after --":          func(o *Options) { o.Server.Command = nil },
		"there are no seeds":        func(o *Options) { o.Paths = nil },
		"no-such-server":            func(o *Options) { o.Server.Command = []string{"no-such-server"} },
		"breakpoints, v8, replies":  func(o *Options) { o.Server.Coverage = "magic" },
		"missing.jsonl":             func(o *Options) { o.Paths = []string{"missing.jsonl"} },
		"a campaign needs a folder": func(o *Options) { o.Out = "" },
	} {
		opts := seeded(t, "fine")
		opts.Cases = 1
		change(&opts)
		if _, err := Run(t.Context(), opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if _, err := os.Stat(opts.Out); err == nil {
			t.Errorf("%q left a folder", want)
		}
	}
}

func TestTheCurveStaysSmallAndCurrent(t *testing.T) {
	var curve []Point
	for tick := range 40_000 {
		curve = extend(curve, Point{Seconds: float64(tick) * 2, Coverage: tick})
	}
	if n := len(curve); n > maxPoints || n < maxPoints/4 || curve[0].Coverage != 0 || curve[n-1].Coverage != 39_999 {
		t.Errorf("got %d points from %+v to %+v", n, curve[0], curve[n-1])
	}
}
