package executor

import (
	"strings"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/testcase"
)

func tokensThenDelta() []testcase.Step {
	full, delta := about("textDocument/semanticTokens/full", "a.txt"), about("textDocument/semanticTokens/full/delta", "a.txt")
	full.ID, delta.Params.(object)["previousResultId"] = 2, testcase.Ref{Step: 2, Pick: "resultId"}
	return []testcase.Step{full, delta}
}

func formatting() testcase.Step {
	step := about("textDocument/formatting", "a.txt")
	step.Params.(object)["options"] = object{"tabSize": 4, "insertSpaces": true}
	return step
}

func cancelled() []testcase.Step {
	step := hover(0)
	step.ID, step.Async = 7, true
	return []testcase.Step{step, {Op: testcase.OpCancel, Target: 7}}
}

func typing(s string) testcase.Step {
	return testcase.Step{Op: testcase.OpEdit, Path: "a.txt", Edits: []testcase.Edit{{Text: s}}}
}

func TestOracles(t *testing.T) {
	for _, tt := range []struct {
		c         *testcase.Case
		outcome   Outcome
		signature string
	}{
		{editing("RECOVER", hover(0)), Panic, "recovers"},
		{editing("LOST", hover(0)), Panic, "hover.rs"},
		{editing("SHAPE", hover(0)), Protocol, "hover: Hover.contents has the wrong type"},
		{editing("FAR", hover(0)), Protocol, "hover: a range lies outside the document"},
		{editing("TWICE", hover(0)), Protocol, "hover: a request is answered twice"},
		{editing("MUTE", hover(0)), Protocol, "hover: a request is never answered"},
		{editing("MUTE when cancelled", cancelled()...), Protocol, "a cancelled request is never answered"},
		{editing("OVERLAP", formatting()), Protocol, "formatting: edits overlap"},
		{editing("TOKEN", tokensThenDelta()[0]), Protocol, "semanticTokens: a token lies outside the document"},
		{editing("DELTA", tokensThenDelta()...), Protocol, "semanticTokens: a delta does not give the full result"},
		{editing("DRIFT", typing("x")), Desync, "the text is wrong after edits"},
	} {
		t.Run(tt.c.Files[0].Text, func(t *testing.T) {
			t.Parallel()
			opts := Options{HangTimeout: time.Second}
			got := mustRun(t, open(t, opts).Replay, tt.c)
			if got.Outcome != tt.outcome || !strings.Contains(got.Signature, tt.signature) || len(got.Failures()) != 1 {
				t.Errorf("got %s, %q among %d failures; want only %s, %q", got.Outcome, got.Signature, len(got.Failures()), tt.outcome, tt.signature)
			}
			if got := mustRun(t, newRunner(t, opts).Run, tt.c); got.Outcome != tt.outcome && tt.c.Files[0].Text != "TWICE" {
				t.Errorf("a runner gives %s", got.Outcome) // It may read a second reply only in the next case.
			}
			opts.NoOracles = []Outcome{tt.outcome}
			if got := mustRun(t, open(t, opts).Replay, tt.c); got.Outcome == tt.outcome {
				t.Errorf("with its oracle off it gives %s, %q", got.Outcome, got.Signature)
			}
		})
	}
}

func TestAPanicThatLosesARequestNeedsNoTimeout(t *testing.T) {
	got := mustRun(t, open(t, Options{HangTimeout: time.Hour}).Replay, editing("LOST", hover(0)))
	if got.Step != 1 || !strings.Contains(got.Detail, "never answers textDocument/hover, and its log says:\n\nthread") {
		t.Errorf("got step %d: %s", got.Step, got.Detail)
	}
}

func TestAPanicIsQuotedFromTheLogIfOnlyThatSaysWhere(t *testing.T) {
	got := mustRun(t, open(t, Options{}).Replay, editing("LOGGED", hover(0)))
	if !strings.Contains(got.Detail, "its log say:\n\nrequest handler panicked: no type\nthread 'worker' panicked at src/hover.rs:9:1") {
		t.Errorf("got %s", got.Detail)
	}
}

func TestALostRequestIsAPanicAfterAnInvalidOneToo(t *testing.T) {
	got := mustRun(t, open(t, Options{}).Replay, editing("LOST", about("textDocument/documentSymbol", "closed.txt"), hover(0)))
	if got.Outcome != Panic || len(got.Failures()) != 1 {
		t.Errorf("got %s, %q", got.Outcome, got.Signature)
	}
}

func TestWhatIsNoFinding(t *testing.T) {
	pastEnd := hover(0)
	pastEnd.Params.(object)["position"] = testcase.Place{Path: "a.txt", Fault: testcase.PastEnd}
	target := open(t, Options{})
	for name, c := range map[string]*testcase.Case{
		"a healthy server":         editing("fine", append(tokensThenDelta(), typing("é\r\n"), hover(0), formatting())...),
		"unsaved lines at a close": editing("", typing("THIRD\n\n"), testcase.Step{Op: testcase.OpClose, Path: "a.txt"}),
		"an invalid place":         editing("RECOVER", pastEnd),
		"missing parameters":       editing("OVERLAP", about("textDocument/formatting", "a.txt")),
		"an unadvertised one":      editing("fine", at("textDocument/definition", "a.txt", 0)),
		"a text that says it":      editing("bad panic: runtime error: x", hover(0)),
		"after malformed bytes":    editing("SHAPE", testcase.Step{Op: testcase.OpRaw, Bytes: []byte("junk\r\n")}, hover(0)),
	} {
		if got := mustRun(t, target.Replay, c); got.Outcome != OK {
			t.Errorf("%s gives %s, %q", name, got.Outcome, got.Signature)
		}
	}
}

func TestOneCaseCanFailInSeveralWays(t *testing.T) {
	got := mustRun(t, open(t, Options{}).Replay, editing("RECOVER OVERLAP", formatting(), hover(0))).Failures()
	if len(got) != 2 || got[0].Outcome != Panic || got[0].Step != 2 || got[1].Outcome != Protocol || got[1].Step != 1 {
		t.Errorf("got %+v, want the panic and then the overlap", got)
	}
}

func TestMisbehavingServersFailAndAreReplaced(t *testing.T) {
	for word, want := range map[string]Outcome{
		"NOISE": Protocol, "SHORT": Protocol, "LONG": Protocol, "HUGE": Protocol, "BABBLE": Protocol,
		"DEAF": Hang, "FLOOD": Hang, "CHATTER": Hang,
	} {
		t.Run(word, func(t *testing.T) {
			t.Parallel()
			opts := Options{HangTimeout: 500 * time.Millisecond}
			if word == "BABBLE" {
				opts.HangTimeout = 0 // It is told by how much it writes, which takes a while.
			}
			runner := newRunner(t, opts)
			if want == Hang || word == "LONG" {
				mustRun(t, runner.Run, editing("warm")) // A new process gets longer.
			}
			// The edit is more than a pipe holds.
			got := mustRun(t, runner.Run, editing(word, hover(0), typing(strings.Repeat("x", 1<<20))))
			if got.Outcome != want || len(got.Stderr) > 2<<20 {
				t.Errorf("got %s, %q and %d bytes of stderr; want %s", got.Outcome, got.Signature, len(got.Stderr), want)
			}
			if next := mustRun(t, runner.Run, editing("fine", hover(0))); next.Outcome != OK {
				t.Errorf("the next case gives %s, %q", next.Outcome, next.Signature)
			}
		})
	}
}
