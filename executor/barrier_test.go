package executor

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/internal/frame"
	"github.com/lspproxy/lspproxy/internal/preset"
	"github.com/lspproxy/lspproxy/internal/realtool"
	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/internal/testserver"
	"github.com/lspproxy/lspproxy/internal/transcript"
	"github.com/lspproxy/lspproxy/testcase"
)

func withPreset(t *testing.T, opts Options, p preset.Preset) *Target {
	t.Helper()
	target := open(t, opts)
	target.preset = p
	return target
}

func appending(path string, at int, text string) testcase.Step {
	return testcase.Step{Op: testcase.OpEdit, Path: path, Edits: []testcase.Edit{{Start: at, End: at, Text: text}}}
}

func TestPaceDecidesWhichChangesAreAwaited(t *testing.T) {
	for pace, want := range map[preset.Pace]string{
		preset.Free:        "didOpen didChange didChange",
		preset.FirstChange: "didOpen documentSymbol didChange didChange",
		preset.EveryChange: "didOpen documentSymbol didChange documentSymbol didChange documentSymbol",
	} {
		c := editing("", appending("a.txt", 0, "a"), appending("a.txt", 1, "b"), request("test/received", nil))
		result := mustRun(t, withPreset(t, Options{}, preset.Preset{Pace: pace}).Replay, c)
		got := strings.ReplaceAll(strings.Join(replyTo[[]string](t, result, 0), " "), "textDocument/", "")
		if got != "initialize initialized "+want+" test/received" {
			t.Errorf("at pace %d the server got %s, want %s", pace, got, want)
		}
	}
}

func TestACaseWaitsForTheWorkspaceToLoad(t *testing.T) {
	status := func(idle string) string {
		return string(frame.Append(nil, []byte(`{"jsonrpc":"2.0","method":"test/status","params":{"idle":`+idle+`}}`)))
	}
	const script = `printf %s "$1"; (sleep 0.3; printf yes >loaded; printf %s "$2") & shift 2; exec "$@"`
	command := append([]string{realtool.Need(t, "sh"), "-c", script, "sh", status("false"), status("true")}, testserver.Command()...)
	target := withPreset(t, Options{Command: command}, preset.Preset{Status: "test/status", Idle: "idle"})
	if got := replyTo[string](t, mustRun(t, target.Replay, editing("", about("test/disk", "loaded"))), 0); got != "yes" {
		t.Errorf("the first request came before the workspace was loaded: %q", got)
	}
	ctx, written := transcript.Start(t.Context())
	if _, err := target.Replay(ctx, editing("")); err != nil {
		t.Fatal(err)
	}
	if !slices.ContainsFunc(written.Runs[0].Events, func(e transcript.Event) bool { return e.Expect != nil && e.Expect.Flag == "idle" }) {
		t.Error("a reproducer would not wait")
	}
}

func TestDiagnosticsAreAwaitedForAsLongAsTheServerWorks(t *testing.T) {
	target := withPreset(t, Options{HangTimeout: 3 * testserver.LateBy}, preset.Preset{AwaitDiagnostics: true, Languages: []string{"go"}})
	c := &testcase.Case{Files: []testcase.File{{Path: "a.go", Text: "OVERDUE"}}, Steps: []testcase.Step{{Op: testcase.OpOpen, Path: "a.go"}}}
	if result := mustRun(t, target.Replay, c); result.Outcome != Crash {
		t.Errorf("got %s, want the crash that came in place of diagnostics", result.Outcome)
	}
}

func TestAPresetChoosesWhatReachesTheDisk(t *testing.T) {
	target := withPreset(t, Options{}, preset.Preset{Workspace: map[string]string{"rc": "default"}, UnsafeFiles: []string{"hooks"}})
	c := editing("", testcase.Step{Op: testcase.OpDisk, Path: "hooks/late", Text: "x"},
		about("test/disk", "rc"), about("test/disk", "hooks/early"), about("test/disk", "hooks/late"))
	c.Files = append(c.Files, testcase.File{Path: "hooks/early", Text: "x"})
	result := mustRun(t, target.Replay, c)
	for i, want := range []string{"default", "", ""} {
		if got := replyTo[string](t, result, i); got != want {
			t.Errorf("file %d holds %q, want %q", i, got, want)
		}
	}
}

func TestOnlyTheBarriersOwnCommandIsAllowed(t *testing.T) {
	const execute = "workspace/executeCommand"
	p := preset.Preset{
		Barrier: execute, BarrierParams: `{"command": "ask", "arguments": ["check", "` + preset.Document + `"]}`,
		Skipped: map[string]string{"test/stream": "it never replies"},
	}
	result := mustRun(t, withPreset(t, Options{}, p).Replay, editing("",
		request(execute, p.AskAbout(testcase.URI("a.txt"))),
		request(execute, object{"command": "ask", "arguments": []any{"run", testcase.URI("a.txt")}}),
		request("test/stream", nil)))
	for i, want := range []bool{false, true, true} {
		if result.Replies[i].Skipped != want {
			t.Errorf("request %d: got %+v, want skipped to be %v", i, result.Replies[i], want)
		}
	}
}

// A barrier is right if what a server says straight after an edit is about the new text.
func TestRealServersKeepUpWithEdits(t *testing.T) {
	const cFunction, pyFunction = "int fresh(void) { return missing; }\n", "def fresh():\n    return missing\n"
	symbol, diagnostic := []testcase.ObservationKind{testcase.Symbol}, []testcase.ObservationKind{testcase.Diagnostic}
	both := slices.Concat(symbol, diagnostic)
	for _, tt := range []struct {
		server, file, added string
		want                []testcase.ObservationKind
	}{
		{"clangd", "main.c", cFunction, both},
		{"ccls", "main.c", cFunction, both},
		{"ccls", "main.h", cFunction, both},
		{"gopls", "main.go", "func fresh() int { return missing }\n", both},
		{"pyright-langserver", "main.py", pyFunction, both},
		{"pylsp", "main.py", pyFunction, symbol},
		{"ruff", "main.py", pyFunction, diagnostic},
		{"typescript-language-server", "main.ts", "function fresh() { return missing }\n", both},
		{"lua-language-server", "main.lua", "function Fresh() return missing end\n", both},
		{"taplo", "main.toml", "[fresh]\n", symbol},
	} {
		t.Run(tt.server+" "+tt.file, func(t *testing.T) {
			t.Parallel()
			target := open(t, Options{Command: []string{realtool.Need(t, tt.server)}, NoOracles: []Outcome{Desync}})
			lang := syntax.ByPath(tt.file)
			c := &testcase.Case{Files: []testcase.File{{Path: tt.file, Text: lang.Prelude}}}
			for _, name := range slices.Sorted(maps.Keys(lang.Project)) {
				c.Files = append(c.Files, testcase.File{Path: name, Text: lang.Project[name]})
			}
			c.Append(testcase.Step{Op: testcase.OpOpen, Path: tt.file, Language: lang.ID},
				appending(tt.file, len(lang.Prelude), tt.added), about("textDocument/documentSymbol", tt.file))
			result := mustRun(t, target.Replay, c)
			if result.Outcome != OK {
				t.Fatalf("%s: %s\n%s", result.Outcome, result.Title, result.Detail)
			}
			for _, kind := range tt.want {
				if !slices.ContainsFunc(result.Observations(), func(o testcase.Observation) bool {
					return o.Kind == kind && o.Spans[0].Start >= len(lang.Prelude)
				}) {
					t.Errorf("no %s in the new text: %+v", kind, result.Observations())
				}
			}
		})
	}
}

func TestTaploAnswersFromItsPresetsSchema(t *testing.T) {
	target := open(t, Options{Command: []string{realtool.Need(t, "taplo")}})
	c := &testcase.Case{Files: []testcase.File{{Path: "main.toml", Text: "name = 1\n\n"}}}
	for name, text := range target.preset.Variants[0].Files {
		c.Files = append(c.Files, testcase.File{Path: name, Text: text})
	}
	// It loads the schema in the background, so a first reply may be empty.
	c.Append(testcase.Step{Op: testcase.OpOpen, Path: "main.toml", Language: "toml"}, at("textDocument/completion", "main.toml", 9))
	runner := target.NewRunner()
	defer runner.Close()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
		result := mustRun(t, runner.Run, c)
		if result.Outcome != OK {
			t.Fatalf("%s: %s", result.Outcome, result.Title)
		}
		if strings.Contains(string(result.Replies[0].Result), `"version"`) {
			return
		}
	}
	t.Error("it never offered a key of the schema")
}
