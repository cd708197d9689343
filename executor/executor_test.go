package executor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/internal/testserver"
	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/testcase"
)

func TestMain(m *testing.M) {
	testserver.ServeIfAsked()
	os.Exit(m.Run())
}

type object = map[string]any

func open(tb testing.TB, opts Options) *Target {
	tb.Helper()
	if opts.Command == nil {
		opts.Command = testserver.Command()
	}
	opts.CacheDir = tb.TempDir()
	target, err := Open(tb.Context(), opts)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(target.Close)
	return target
}

func newRunner(tb testing.TB, opts Options) *Runner {
	tb.Helper()
	r := open(tb, opts).NewRunner()
	tb.Cleanup(r.Close)
	return r
}

func mustRun(tb testing.TB, run func(context.Context, *testcase.Case) (*Result, error), c *testcase.Case) *Result {
	tb.Helper()
	if err := c.Validate(); err != nil {
		tb.Fatal(err)
	}
	result, err := run(tb.Context(), c)
	if err != nil {
		tb.Fatal(err)
	}
	return result
}

// editing returns a case that opens a.txt with some text, and takes more steps.
func editing(content string, steps ...testcase.Step) *testcase.Case {
	c := &testcase.Case{Files: []testcase.File{{Path: "a.txt", Text: content}}}
	c.Append(testcase.Step{Op: testcase.OpOpen, ID: 1, Path: "a.txt", Language: "text"})
	c.Append(steps...)
	return c
}

func request(method string, params any) testcase.Step {
	return testcase.Step{Op: testcase.OpRequest, Method: method, Params: params}
}

func about(method, path string) testcase.Step {
	return request(method, object{"textDocument": object{"uri": testcase.URI(path)}})
}

func at(method, path string, offset int) testcase.Step {
	step := about(method, path)
	step.Params.(object)["position"] = testcase.Place{Path: path, Offset: offset}
	return step
}

func hover(offset int) testcase.Step { return at("textDocument/hover", "a.txt", offset) }

func replyTo[T any](t *testing.T, result *Result, n int) (value T) {
	t.Helper()
	if err := json.Unmarshal(result.Replies[n].Result, &value); err != nil {
		t.Fatalf("reply %d is %+v: %v", n, result.Replies[n], err)
	}
	return value
}

func TestTheServerSeesTheSameTextAndPlaces(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 7))
	piece := func() string { return []string{"", "a", "é", "😀", "語", "\r\n", "\n", "\r"}[r.IntN(8)] }
	runner := newRunner(t, Options{})
	for _, encoding := range []string{"utf-8", "utf-16", "utf-32"} {
		for range 60 {
			content := "x😀\r\n" + piece() + piece() + piece()
			c := editing(content)
			c.Profile.Initialize = fmt.Appendf(nil, `{"capabilities":{"general":{"positionEncodings":[%q]}}}`, encoding)
			for range 5 {
				a, b := text.Floor(content, r.IntN(len(content)+1)), text.Floor(content, r.IntN(len(content)+1))
				e := testcase.Edit{Start: min(a, b), End: max(a, b), Text: piece() + piece() + piece()}
				content = e.Apply(content)
				c.Append(testcase.Step{Op: testcase.OpEdit, Path: "a.txt", Edits: []testcase.Edit{e}})
			}
			content += "😀!"
			c.Append(testcase.Step{Op: testcase.OpEdit, Path: "a.txt", Edits: []testcase.Edit{text.Diff(content[:len(content)-5], content)}})
			c.Append(hover(len(content) - 1))
			c.EditFile("a.txt", testcase.Edit{Text: piece() + "é"})

			got := replyTo[struct {
				Contents string
				Offset   int
			}](t, mustRun(t, runner.Run, c), 0)
			want := c.StateAt(len(c.Steps)).Open["a.txt"].Text
			if got.Contents != want || want[got.Offset:] != "!" {
				t.Fatalf("%s: the server has %q and byte %d, want %q and its last", encoding, got.Contents, got.Offset, want)
			}
		}
	}
}

func TestInvalidPlaces(t *testing.T) {
	var places []any
	for _, fault := range []testcase.Fault{"", testcase.PastLine, testcase.PastEnd, testcase.InsideChar} {
		places = append(places, testcase.Place{Path: "a.txt", Offset: 3, Fault: fault})
	}
	result := mustRun(t, open(t, Options{}).Replay, editing("a\nb😀\n", request("test/echo", places)))
	want := []text.Position{{Line: 1, Character: 1}, {Line: 1, Character: 5}, {Line: 4, Character: 1}, {Line: 1, Character: 2}}
	if got := replyTo[[]text.Position](t, result, 0); !reflect.DeepEqual(got, want) {
		t.Errorf("sent %v, want %v", got, want)
	}
}

func TestALongLivedServerGetsOnlyTheDifference(t *testing.T) {
	runner := newRunner(t, Options{})
	first := editing("one", testcase.Step{Op: testcase.OpOpen, Path: "b.txt"}, request("test/received", nil))
	first.Files = append(first.Files, testcase.File{Path: "b.txt"})
	mustRun(t, runner.Run, first)

	second := editing("two", request("test/received", nil), about("test/disk", "b.txt"), about("test/disk", "sub/c.txt"), hover(0))
	second.Files = append(second.Files, testcase.File{Path: "sub/c.txt", Text: "at " + testcase.Root})
	result := mustRun(t, runner.Run, second)

	want := []string{
		"textDocument/documentSymbol", "textDocument/documentSymbol", // the first case's barriers
		"textDocument/didClose", "workspace/didChangeWatchedFiles", "textDocument/didChange", "test/received",
	}
	if got := replyTo[[]string](t, result, 0); !reflect.DeepEqual(got, want) {
		t.Errorf("the server received %q, want %q", got, want)
	}
	if got := replyTo[*string](t, result, 1); got != nil {
		t.Errorf("b.txt is still on disk")
	}
	if got, want := replyTo[string](t, result, 2), "at "+runner.servers[0].scratch.workspace; got != want {
		t.Errorf("c.txt holds %q, want %q", got, want)
	}
	if got := replyTo[object](t, result, 3)["contents"]; got != "two" {
		t.Errorf("the document is %q", got)
	}
}

func TestWhichCasesShareAProcess(t *testing.T) {
	runner := newRunner(t, Options{RestartEvery: 3})
	process := func(change func(*testcase.Case)) string {
		c := editing("x", request("test/pid", nil))
		change(c)
		return replyTo[string](t, mustRun(t, runner.Run, c), 0)
	}
	plain := func(*testcase.Case) {}
	first := process(plain)
	for name, change := range map[string]func(*testcase.Case){
		"profile":      func(c *testcase.Case) { c.Profile.Initialize = []byte(`{}`) },
		"project file": func(c *testcase.Case) { c.Files = append(c.Files, testcase.File{Path: "go.mod"}) },
	} {
		if process(change) == first {
			t.Errorf("a case with another %s shared the process", name)
		}
	}
	for n := 2; n <= 4; n++ {
		if got, want := process(plain) == first, n <= 3; got != want {
			t.Errorf("case %d shared the process: %v, want %v", n, got, want)
		}
	}
}

func TestSettingsAreRestoredBetweenCases(t *testing.T) {
	runner := newRunner(t, Options{})
	change := testcase.Step{Op: testcase.OpNotify, Method: "workspace/didChangeConfiguration", Params: object{"settings": object{"test": object{"level": 2}}}}
	for _, tt := range []struct {
		steps []testcase.Step
		want  int
	}{{nil, 1}, {[]testcase.Step{change}, 2}, {nil, 1}} {
		c := editing("x", append(tt.steps, request("test/settings", nil))...)
		c.Profile.Settings = []byte(`{"test": {"level": 1}}`)
		if got := replyTo[[]int](t, mustRun(t, runner.Run, c), 0); got[0] != tt.want {
			t.Errorf("the level is %d, want %d", got[0], tt.want)
		}
	}
}

func TestReferencesAreLookedUpLive(t *testing.T) {
	prepare := at("textDocument/prepareCallHierarchy", "a.txt", 0)
	prepare.ID, prepare.Async = 2, true
	result := mustRun(t, open(t, Options{}).Replay, editing("bad start\n", prepare,
		request("test/echo", []any{testcase.Ref{Step: 2, Index: 5, Member: "name"}}),
		request("test/echo", []any{testcase.Ref{Step: 1, Pick: "message"}}),
		request("test/echo", []any{testcase.Ref{Step: 2, Pick: "absent", Fallback: "saved"}}),
		request("test/echo", []any{testcase.Ref{Step: 2, Pick: "absent"}}),
	))
	for i, want := range []string{"two", "bad start", "saved"} {
		if got := replyTo[[]string](t, result, i+1); got[0] != want {
			t.Errorf("reference %d gave %q, want %q", i, got, want)
		}
	}
	if !result.Replies[4].Skipped {
		t.Error("a request that depends on nothing was sent")
	}
}

func TestOnlyAllowedCommandsAreSent(t *testing.T) {
	body := `{"jsonrpc":"2.0","id":99,"method":"workspace/execute\u0043ommand","params":{"command":"run"}}`
	result := mustRun(t, open(t, Options{AllowCommands: []string{"fix"}}).Replay, editing("x",
		request("test/received", nil),
		request("workspace/executeCommand", object{"command": "run"}),
		request("workspace/executeCommand", object{"command": "fix", "Command": "run"}),
		testcase.Step{Op: testcase.OpNotify, Method: "workspace/executeCommand", Params: object{"command": "run"}},
		testcase.Step{Op: testcase.OpRaw, Bytes: fmt.Appendf(nil, "Content-Length: %d\r\n\r\n%s", len(body), body)},
		request("workspace/executeCommand", object{"command": "fix"}),
		request("test/received", nil),
	))
	if got, want := replyTo[[]string](t, result, 4), []string{"workspace/executeCommand", "test/received"}; !reflect.DeepEqual(got, want) {
		t.Errorf("the server received %q, want %q", got, want)
	}
	if reply := result.Replies[1]; !reply.Skipped || !strings.Contains(reply.Error, "allow-list") {
		t.Errorf("the refused command's reply is %+v", reply)
	}
}

func TestObservations(t *testing.T) {
	result := mustRun(t, open(t, Options{}).Replay, editing("bad start\n",
		about("textDocument/documentSymbol", "a.txt"), about("textDocument/formatting", "a.txt")))
	span := func(end int, replacement string) []testcase.Span {
		return []testcase.Span{{Path: "a.txt", Edit: testcase.Edit{End: end, Text: replacement}}}
	}
	want := []testcase.Observation{
		{Kind: testcase.Diagnostic, Spans: span(3, "")},
		{Kind: testcase.Offer, Spans: span(0, "// formatted\n")},
		{Kind: testcase.Symbol, Spans: span(1, "")},
	}
	if got := result.Observations(); !reflect.DeepEqual(got, want) {
		t.Errorf("observed %+v, want %+v", got, want)
	}
}

func TestReplyShapesAreCoverage(t *testing.T) {
	runner := newRunner(t, Options{Coverage: "replies"})
	for i, tt := range []struct {
		content string
		isNew   bool
	}{{"fine", true}, {"also fine", false}, {"bad 'x' here", true}, {"bad 'y' here", false}} {
		if got := len(mustRun(t, runner.Run, editing(tt.content, hover(0))).Features) > 0; got != tt.isNew {
			t.Errorf("case %d reached something new: %v, want %v", i, got, tt.isNew)
		}
	}
}

func TestServersThatDoNotStart(t *testing.T) {
	if _, err := Open(t.Context(), Options{Command: []string{"no-such-server"}}); err == nil || !strings.Contains(err.Error(), "no-such-server") {
		t.Errorf("a missing server gave %v", err)
	}
	_, err := open(t, Options{Command: []string{"sh", "-c", "echo bad flag >&2; exit 7"}}).Replay(t.Context(), editing("x"))
	if _, ok := errors.AsType[*StartError](err); !ok || !strings.Contains(err.Error(), "exited with status 7") || !strings.HasSuffix(err.Error(), "bad flag") {
		t.Errorf("a server that exits gave %v", err)
	}
}

func TestScratchFoldersOfKilledRunsAreSwept(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	killed, _ := newScratchArea()
	running, _ := newScratchArea()
	killed.lock.Close()
	sweepScratch()
	if _, err := os.Stat(killed.dir); err == nil {
		t.Error("the killed run's folder is still there")
	}
	if _, err := os.Stat(running.dir); err != nil {
		t.Error("the running one's folder is gone")
	}
	running.remove()
}
