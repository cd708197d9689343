package fuzzcore

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/outdir"
	"github.com/lspproxy/lspproxy/internal/realtool"
	"github.com/lspproxy/lspproxy/internal/testserver"
	"github.com/lspproxy/lspproxy/internal/writeup"
	"github.com/lspproxy/lspproxy/testcase"
)

// busySeed edits a text that holds a word, and asks all that the test server answers.
func busySeed(word, name string) *testcase.Case {
	c := &testcase.Case{
		Files: []testcase.File{{Path: "a.txt", Text: name + "(x, [y]) {\n\t" + word + " + 1;\n}\n"}, {Path: "b.txt", Text: "unused"}},
		Steps: []testcase.Step{{Op: testcase.OpOpen, Path: "a.txt", Language: "text"}, {Op: testcase.OpEdit, Path: "a.txt", Edits: []testcase.Edit{{Text: "// "}}}},
	}
	for id, request := range []struct {
		method, member string
		value          any
	}{
		{"hover", "position", testcase.Place{Path: "a.txt", Offset: 5}},
		{"formatting", "options", map[string]any{"tabSize": 4, "insertSpaces": true}},
		{"semanticTokens/full", "workDoneToken", "t"},
		{"semanticTokens/full/delta", "previousResultId", testcase.Ref{Step: 3, Pick: "resultId"}},
	} {
		params := map[string]any{"textDocument": map[string]any{"uri": testcase.URI("a.txt")}, request.member: request.value}
		c.Append(testcase.Step{Op: testcase.OpRequest, ID: id + 1, Method: "textDocument/" + request.method, Params: params})
	}
	return c
}

func TestEachPlantedFaultGivesOneMinimalFinding(t *testing.T) {
	for _, tt := range []struct {
		word    string
		outcome executor.Outcome
		phase   writeup.Phase
		steps   int
	}{
		{"LOADCRASH", executor.Crash, writeup.Load, 1},
		{"BOOM", executor.Crash, writeup.Operation, 2},
		{"SPIN", executor.Hang, writeup.Operation, 2},
		{"HOG", executor.Memory, writeup.Operation, 2},
		{"RECOVER", executor.Panic, writeup.Operation, 2},
		{"SHAPE", executor.Protocol, writeup.Operation, 2},
		{"TWICE", executor.Protocol, writeup.Operation, 2},
		{"MUTE", executor.Protocol, writeup.Operation, 2},
		{"FAR", executor.Protocol, writeup.Operation, 2},
		{"OVERLAP", executor.Protocol, writeup.Operation, 2},
		{"TOKEN", executor.Protocol, writeup.Operation, 2},
		{"DELTA", executor.Protocol, writeup.Operation, 3},
		{"DRIFT", executor.Desync, writeup.Load, 2},
	} {
		t.Run(tt.word, func(t *testing.T) {
			t.Parallel()
			opts := seeded(t)
			for _, name := range []string{"one", "two"} {
				opts.Paths = append(opts.Paths, saved(t, busySeed(tt.word, name)))
			}
			opts.Cases, opts.MinimizeShare, opts.Server.HangTimeout, opts.Server.MemoryLimit = 2, new(1.0), 400*time.Millisecond, 400<<20
			if !map[string]bool{"SPIN": true, "MUTE": true}[tt.word] {
				opts.Server.HangTimeout = 0
			}
			_, findings := mustRun(t, opts)
			if len(findings) != 1 {
				t.Fatalf("got %+v, want one finding", findings)
			}
			f := findings[0]
			if f.Outcome != tt.outcome || f.Phase != tt.phase || !f.Minimized || f.Flaky || f.Steps != tt.steps || f.Bytes > len(tt.word)+1 {
				t.Errorf("got %+v, want %s in the %s phase, from the word alone in %d steps", f, tt.outcome, tt.phase, tt.steps)
			}
			checkReproducer(t, f.Path, tt.word)
		})
	}
}

// checkReproducer runs a copy of the script, and then one with the fault taken out.
func checkReproducer(t *testing.T, folder, word string) {
	t.Helper()
	script, err := os.ReadFile(filepath.Join(folder, writeup.ReproducerFile))
	if err != nil {
		t.Fatal(err)
	}
	for want, content := range []string{strings.ReplaceAll(string(script), word, strings.ToLower(word)), string(script)} {
		cmd := exec.CommandContext(t.Context(), realtool.Need(t, "python3"), "-")
		cmd.Dir, cmd.Stdin = t.TempDir(), strings.NewReader(content)
		output, err := cmd.Output()
		if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
			t.Fatal(err)
		}
		if cmd.ProcessState.ExitCode() != want || !strings.HasPrefix(string(output), []string{"Not reproduced", "Reproduced"}[want]) {
			t.Errorf("the reproducer gives %q (%v), want the status %d", output, err, want)
		}
	}
}

func TestAResumedCampaignMinimisesWhatIsLeftAndNew(t *testing.T) {
	opts := seeded(t, "some LOADCRASH text", "fine")
	opts.Cases, opts.MinimizeShare = 2, new(0.0)
	_, before := mustRun(t, opts)
	opts.Cases, opts.MinimizeShare, opts.Known = 1, new(1.0), []string{before[0].Signature}
	_, known := mustRun(t, opts)
	opts.Known = nil
	_, after := mustRun(t, opts)
	source, _ := os.ReadFile(filepath.Join(after[0].Path, writeup.SourceFolder, "a.txt"))
	if before[0].Minimized || known[0].Minimized || !after[0].Minimized || string(source) != "LOADCRASH" || !outdir.IsFinding(before[0].Path) {
		t.Errorf("got %+v, %+v and then %+v with the text %q", before, known, after, source)
	}
}

func TestASuspectThatARunHasNoTimeForIsLeftForTheNext(t *testing.T) {
	opts := seeded(t, "fine")
	opts.Cases, opts.MinimizeShare = 1, new(0.0)
	config, _ := opts.check()
	c, err := open(t.Context(), opts, config)
	if err != nil {
		t.Fatal(err)
	}
	ended, end := context.WithCancel(t.Context())
	end()
	w := c.newWorker(ended, nil)
	seen, _ := w.runner.Run(t.Context(), busySeed("SHAPE", "one"))
	_, _, err = w.judge(ended, suspect{w.runner.Journal(), seen})
	w.runner.Close()
	if c.close(); err != nil || len(c.findings.List()) > 0 {
		t.Fatalf("the first run gave %v and %+v", err, c.findings.List())
	}
	opts.Cases = 2
	if _, findings := mustRun(t, opts); len(findings) != 1 || findings[0].Outcome != executor.Protocol {
		t.Errorf("the next found %+v", findings)
	}
}

func TestARebuiltServerIsAskedWhichFindingsItHas(t *testing.T) {
	opts := seeded(t, "LOADCRASH", "fine")
	opts.Cases, opts.MinimizeShare = 2, new(0.0)
	mustRun(t, opts)
	// The folder is told of another build, which the test server cannot be.
	rebuild := func(args ...string) (Status, bool) {
		path := filepath.Join(opts.Out, outdir.Marker)
		data, _ := os.ReadFile(path)
		if err := os.WriteFile(path, bytes.Replace(data, []byte(`"build": "`), []byte(`"build": "old`), 1), 0o600); err != nil {
			t.Fatal(err)
		}
		opts.Cases, opts.Server.Command = 1, append(testserver.Command(), args...)
		status, findings := mustRun(t, opts)
		return status, findings[0].Fixed
	}
	if status, fixed := rebuild("--fixed"); !fixed || status.Findings != 0 {
		t.Errorf("a build without the fault has %d findings", status.Findings)
	}
	if status, fixed := rebuild(); fixed || status.Findings != 1 {
		t.Errorf("a build with it again has %d findings", status.Findings)
	}
}

func TestCoverageThatDoesNotRecurIsToldApart(t *testing.T) {
	opts := seeded(t, "fine")
	config, _ := opts.check()
	c, err := open(t.Context(), opts, config)
	if err != nil {
		t.Fatal(err)
	}
	defer c.close()
	w := c.newWorker(t.Context(), nil)
	defer w.runner.Close()
	for _, tt := range []struct {
		word   string
		stable bool
	}{{"warm", false}, {"RECOVER", true}, {"WHIM", false}} { // A start comes only once.
		input := busySeed(tt.word, "one")
		first, _ := w.run(t.Context(), input)
		_, unstable, err := w.recheck(t.Context(), input, first.Features)
		if err != nil || len(first.Features) == 0 || (unstable == 0) != tt.stable {
			t.Errorf("%s: %d of %d features did not recur (%v)", tt.word, unstable, len(first.Features), err)
		}
	}
}

func TestAShallowFailureIsSteeredAround(t *testing.T) {
	for _, word := range []string{"BOOM", "LOST"} {
		// Most mutants keep the word, and most of those would hover.
		opts := seeded(t, "f("+word+", x) + g[y]\n"+strings.Repeat("call(a, b) { c = d; }\n", 20))
		opts.Cases, opts.MinimizeShare = 300, new(0.0)
		if _, findings := mustRun(t, opts); len(findings) != 1 || findings[0].Count > opts.Cases/10 {
			t.Errorf("%s: got %+v, want one finding that under a tenth of the cases met", word, findings)
		}
	}
}
