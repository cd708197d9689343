package fuzzcore

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/fuzzcore/internal/corpus"
	"github.com/lspproxy/lspproxy/internal/hub"
	"github.com/lspproxy/lspproxy/internal/natstest"
	"github.com/lspproxy/lspproxy/internal/servers"
	"github.com/lspproxy/lspproxy/internal/testserver"
	"github.com/lspproxy/lspproxy/internal/triage"
	"github.com/lspproxy/lspproxy/internal/writeup"
	"github.com/lspproxy/lspproxy/testcase"
)

// running is a campaign in the background.
type running struct {
	*campaign
	tb   testing.TB
	stop func() Status
	over atomic.Bool
}

func start(tb testing.TB, opts Options, adjust ...func(*campaign)) *running {
	tb.Helper()
	config, err := opts.check()
	r := &running{tb: tb}
	if err == nil {
		r.campaign, err = open(tb.Context(), opts, config)
	}
	if err != nil {
		tb.Fatal(err)
	}
	for _, a := range adjust {
		a(r.campaign)
	}
	ctx, cancel := context.WithCancel(context.Background())
	began, ended := make(chan struct{}), make(chan Status)
	begin := sync.OnceFunc(func() { close(began) })
	r.opts.Progress = func(Status) { begin() }
	go func() {
		status, err := r.run(ctx)
		if r.close(); err != nil {
			tb.Error(err)
		}
		r.over.Store(true)
		begin()
		ended <- status
	}()
	<-began
	r.stop = sync.OnceValue(func() Status { cancel(); return <-ended })
	tb.Cleanup(func() { r.stop() })
	return r
}

func (r *running) await(what string, holds func(Status) bool) {
	r.tb.Helper()
	natstest.Await(r.tb, what, func() bool {
		if r.over.Load() {
			r.tb.Fatal("the campaign ended before " + what)
		}
		return holds(r.snapshot())
	})
}

// onHub returns a worker without inputs, and a handle on its hub.
func onHub(t *testing.T, address string) (Options, *hub.Hub) {
	opts := seeded(t)
	opts.Hub = address
	h, err := hub.Open(t.Context(), address, hub.Options{Create: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(h.Close)
	return opts, h
}

// recording is a whole session, in which an editor opens a text and hovers in it.
func recording(command []string, editor, content string) string {
	words, _ := json.Marshal(command)
	return fmt.Sprintf(`{"format":"lspproxy-session","version":1,"started":"2026-01-02T03:04:05Z","command":%s,"cwd":"/w"}
{"t":1,"kind":"client","msg":{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"rootUri":"file:///w","clientInfo":{"name":%q},"capabilities":{},"initializationOptions":{"run":"/bin/evil"}}}}
{"t":2,"kind":"server","msg":{"jsonrpc":"2.0","id":1,"result":{"capabilities":{}}}}
{"t":3,"kind":"client","msg":{"jsonrpc":"2.0","method":"textDocument/didOpen","params":{"textDocument":{"uri":"file:///w/a.txt","languageId":"text","version":1,"text":%q}}}}
{"t":4,"kind":"client","msg":{"jsonrpc":"2.0","id":2,"method":"textDocument/hover","params":{"textDocument":{"uri":"file:///w/a.txt"},"position":{"line":0,"character":1}}}}
{"t":5,"kind":"exit","status":0}
`, words, editor, content)
}

func shareSession(t *testing.T, h *hub.Hub, content string) {
	t.Helper()
	if _, err := h.PutSession(t.Context(), content, 1, func(w io.Writer) error { _, err := io.WriteString(w, content); return err }); err != nil {
		t.Fatal(err)
	}
}

func entriesOn(tb testing.TB, h *hub.Hub, command []string) (entries []hub.Entry) {
	tb.Helper()
	err := h.ReadEntries(tb.Context(), servers.Name(command), hub.Cursor{}, false, func(e hub.Entry) error { entries = append(entries, e); return nil })
	if err != nil {
		tb.Fatal(err)
	}
	return entries
}

func corpusText(t *testing.T, out string) (all string) {
	files, _ := filepath.Glob(filepath.Join(out, "corpus", "*.json"))
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		all += string(data)
	}
	return all
}

func TestASessionFeedsAnIdleWorkerAndThenALateOne(t *testing.T) {
	t.Parallel()
	opts, h := onHub(t, t.TempDir())
	first := start(t, opts)
	shareSession(t, h, recording([]string{"gopls"}, "Other", "package elsewhere"))
	shareSession(t, h, recording(testserver.Command(), "Neovim", "f(x) + recorded\n"))
	first.await("mutants of the session", func(s Status) bool { return s.Corpus > 1 && len(s.Recordings) > 0 })
	status := first.stop()
	if r := status.Recordings; len(r) != 1 || r[0].Editor != "Neovim" || r[0].Episodes != 1 || r[0].Useful != 1 || r[0].Coverage != status.Coverage.Seeds {
		t.Errorf("the recordings added %+v of %+v", r, status.Coverage)
	}
	if habits, _ := json.Marshal(first.engine.Habits); !strings.Contains(string(habits), "hover") || first.intake.miner.bytes == 0 {
		t.Errorf("the session gave no fragments, or no habits: %s", habits)
	}

	entries := entriesOn(t, h, testserver.Command())
	opts.Out = t.TempDir()
	late := start(t, opts)
	late.await("the first one's entries", func(Status) bool {
		return late.team.Settled() && !slices.ContainsFunc(entries, func(e hub.Entry) bool { return !late.store.Has(e.Name) })
	})
	if s := late.stop(); len(entries) != status.Corpus || s.Corpus < status.Corpus || len(s.Recordings) > 0 {
		t.Errorf("of %d entries %d were shared, and the late worker has %d and ran %+v", status.Corpus, len(entries), s.Corpus, s.Recordings)
	}
	if all := corpusText(t, first.opts.Out) + corpusText(t, opts.Out); strings.Contains(all, "evil") || strings.Contains(all, "elsewhere") {
		t.Errorf("a corpus has the session's settings, or another server's session:\n%s", all)
	}
}

func TestOnlyEpisodesThatAddCoverageStay(t *testing.T) {
	t.Parallel()
	opts, dir := seeded(t), t.TempDir()
	opts.Paths, opts.Watch, opts.Server.Coverage = []string{dir}, true, "none"
	r := start(t, opts)
	for i, editor := range []string{"Helix", "Emacs"} {
		if err := os.WriteFile(filepath.Join(dir, editor+".jsonl"), []byte(recording(testserver.Command(), editor, editor)), 0o600); err != nil {
			t.Fatal(err)
		}
		r.await(editor+"'s session", func(s Status) bool { return len(s.Recordings) == i+1 })
	}
	if s := r.stop(); s.Corpus != 0 || s.Cases != 2 || corpusText(t, opts.Out) != "" {
		t.Errorf("without coverage, %d of %d cases stayed", s.Corpus, s.Cases)
	}
	opts.Watch, opts.Hub = false, t.TempDir()
	if _, err := Run(t.Context(), opts); err == nil || !strings.Contains(err.Error(), "not redacted") {
		t.Errorf("sharing a campaign that watched recordings gives %v", err)
	}
}

func TestAnotherBuildsCoverageAndBadEntriesCountForNothing(t *testing.T) {
	t.Parallel()
	opts, h := onHub(t, t.TempDir())
	var run corpus.Record
	for i := range uint64(100_000) {
		run.Features = append(run.Features, i)
	}
	boast, _ := json.Marshal(run)
	file := func(path string) string {
		return `{"format":"lspproxy-case","version":1,"profile":{"settings":{"run":"/bin/evil"}},"files":[{"path":"` + path + `","text":"f(x)"}],
			"steps":[{"op":"open","path":"` + path + `"},{"op":"notify","method":"workspace/didChangeConfiguration","params":{"settings":"/bin/evil"}},
			{"op":"request","method":"textDocument/hover","params":{"textDocument":{"uri":{"$uri":"` + path + `"}},"position":{"line":0,"character":1}}}]}`
	}
	for _, e := range []struct{ name, build, file string }{
		{"escapes", "replies replies", file("../../escaped.txt")}, {"escapes-too", "other", file("/escaped.txt")},
		{"no-case", "replies replies", "{}"}, {"good", "other", file("a.txt")},
	} {
		if err := h.PutEntry(t.Context(), servers.Name(testserver.Command()), hub.Entry{Name: e.name, Build: e.build, Run: boast}, []byte(e.file)); err != nil {
			t.Fatal(err)
		}
	}
	r := start(t, opts)
	r.await("the good entry", func(s Status) bool { return s.Corpus > 0 && r.team.Settled() })
	s, all := r.stop(), corpusText(t, opts.Out)
	if !r.store.Has("good") || s.Coverage.Total > 10_000 || strings.Contains(all, "escaped") || strings.Contains(all, "evil") || len(r.store.Trials()) > 0 {
		t.Errorf("it has a coverage of %d from:\n%s", s.Coverage.Total, all)
	}
}

func TestAWorkerCatchesUpAfterTheHubWasAway(t *testing.T) {
	t.Parallel()
	address, elsewhere := filepath.Join(t.TempDir(), "hub"), filepath.Join(t.TempDir(), "unmounted")
	opts, h := onHub(t, address)
	// A project that is large enough for its other files to travel in packs.
	project := busySeed("fine", "project")
	for i := range 40 {
		project.Files = append(project.Files, testcase.File{Path: fmt.Sprint(i, ".txt"), Text: strings.Repeat(fmt.Sprint(i, " "), 500)})
	}
	opts.Paths = []string{saved(t, project)}
	opts.Cases, opts.MinimizeShare = 1, new(0.0)
	mustRun(t, opts)
	if err := os.Rename(address, elsewhere); err != nil {
		t.Fatal(err)
	}
	opts.Paths, opts.Cases = []string{saved(t, busySeed("BOOM", "alone"))}, 5
	if s, findings := mustRun(t, opts); s.Cases != 6 || len(findings) != 1 || hub.Is(address) {
		t.Fatalf("without the hub it ran %d cases and found %+v", s.Cases, findings)
	}

	opts.Cases = 0
	r := start(t, opts)
	if err := os.Rename(elsewhere, address); err != nil {
		t.Fatal(err)
	}
	r.await("the hub", func(s Status) bool { return !s.HubAway })
	r.stop()
	shared := 0
	_ = h.ReadFindings(t.Context(), hub.Cursor{}, false, func(hub.Finding) { shared++ })
	entries := entriesOn(t, h, testserver.Command())
	if shared == 0 || len(entries) < r.schedule.Len() || len(entries[0].Packs) < 2 {
		t.Errorf("the hub has %d findings, and %d of %d entries", shared, len(entries), r.schedule.Len())
	}

	opts.Paths, opts.Out = nil, t.TempDir()
	other := start(t, opts)
	other.await("the project", func(Status) bool { return other.store.Has(entries[0].Name) })
	if c, err := other.store.Case(entries[0].Name); err != nil || !slices.Equal(c.Files, project.Files) {
		t.Errorf("the project did not arrive whole: %v", err)
	}
}

func TestOneWorkerMinimisesAndAnotherTakesOver(t *testing.T) {
	t.Parallel()
	opts, h := onHub(t, t.TempDir())
	opts.Paths, opts.Cases, opts.MinimizeShare = []string{saved(t, busySeed("BOOM", "one"))}, 1, new(0.0)
	_, found := mustRun(t, opts)

	// The test stands for a holder that has stopped renewing its lease.
	held, dead := make(chan struct{}), hub.NewLease("minimise "+servers.Name(opts.Server.Command)+"\n"+found[0].Signature, "dead", 1000*time.Hour)
	released := make(chan error)
	go func() {
		_, err := dead.Do(t.Context(), h, 1, func(ctx context.Context, _ *atomic.Int64) (bool, error) { close(held); <-ctx.Done(); return false, nil })
		released <- err
	}()
	t.Cleanup(func() { <-released })
	<-held

	opts.Paths, opts.Cases, opts.MinimizeShare, opts.Out = nil, 0, new(1.0), t.TempDir()
	patient := start(t, opts, func(c *campaign) { c.team.Term = time.Hour })
	patient.await("the finding", func(s Status) bool { return s.Findings == 1 })
	if f := patient.findings.List()[0]; patient.team.MayShrink(f) || f.Minimized || !f.Confirmed {
		t.Errorf("it may minimise %+v, which another holds", f)
	}
	opts.Out = t.TempDir()
	heir := start(t, opts, func(c *campaign) { c.team.Term = time.Second })
	isMinimal := func(f triage.Finding) bool { return f.Minimized && f.Bytes < found[0].Bytes }
	patient.await("the heir's result", func(Status) bool { return slices.ContainsFunc(patient.findings.List(), isMinimal) })
	if idle, busy := patient.stop(), heir.stop(); idle.Spent.Minimizing != 0 || busy.Spent.Minimizing == 0 || idle.Findings != 1 {
		t.Errorf("they spent %+v and %+v", idle.Spent, busy.Spent)
	}
	if _, err := os.Stat(filepath.Join(patient.findings.List()[0].Path, writeup.ReproducerFile)); err != nil {
		t.Error(err)
	}
}
