package harvest

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/capturetest"
	"github.com/lspproxy/lspproxy/internal/crashtest"
	"github.com/lspproxy/lspproxy/internal/realtool"
	"github.com/lspproxy/lspproxy/internal/triage"
	"github.com/lspproxy/lspproxy/seedgen"
	"github.com/lspproxy/lspproxy/testcase"
)

var long = flag.Bool("long", false, "check the long captures too")

// harvested returns the path of a session as it is shared.
func harvested(t *testing.T, session string, anonymize bool) string {
	t.Helper()
	opts := options(t)
	opts.Paths, opts.Anonymize, opts.Redact.Names = []string{session}, anonymize, []string{"root", "go"}
	run(t, opts)
	return sharedFiles(opts.To)[0]
}

func whole(t *testing.T, session string) *testcase.Case {
	t.Helper()
	inputs, err := seedgen.Whole(t.Context(), []string{session}, nil)
	check(t, err)
	return inputs[0].Cases[0]
}

// shape is a case without its words: its steps, and the places that they name.
func shape(c *testcase.Case) (steps []string) {
	for i, step := range c.Steps {
		var places []int
		testcase.MapHoles(step.Params, func(hole any) any {
			if p, ok := hole.(testcase.Place); ok {
				places = append(places, p.Offset)
			}
			return hole
		})
		slices.Sort(places)
		if i == len(c.Steps)-1 {
			for _, doc := range c.StateAt(len(c.Steps)).Open {
				places = append(places, len(doc.Text))
			}
			slices.Sort(places)
		}
		steps = append(steps, fmt.Sprint(step.Op, step.Method, len(step.Path), places))
	}
	return steps
}

func TestCapturesKeepTheirCodeAndPlaces(t *testing.T) {
	for _, capture := range capturetest.All(t) {
		t.Run(capture.Name, func(t *testing.T) {
			if len(capture.Messages) > 500 && !*long {
				t.Skip("a long capture is checked only with -long")
			}
			session := capture.WriteSession(t, t.TempDir())
			original, redacted := whole(t, session), whole(t, harvested(t, session, false))
			before, _ := json.Marshal([]any{original.Files, original.Steps, original.Profile})
			if after, _ := json.Marshal([]any{redacted.Files, redacted.Steps, redacted.Profile}); !bytes.Equal(before, after) {
				t.Error("redaction changed ordinary editing")
			}
			anonymous := harvested(t, session, true)
			if !slices.Equal(shape(original), shape(whole(t, anonymous))) {
				t.Error("anonymising changed the steps or their places")
			}
			all := strings.ToLower(readable(anonymous))
			for _, name := range []string{"inventory", "stock", "formatprice", "crème", "抹茶", "menu", "parcel", "ledger", capture.Name} {
				if at := strings.Index(all, name); at >= 0 {
					t.Errorf("a name is left in %q", all[max(0, at-100):at+len(name)])
				}
			}
		})
	}
}

// answers replays a session, and returns the methods whose replies were not empty.
func answers(t *testing.T, server, session string) map[string]int {
	t.Helper()
	c := whole(t, session)
	for i := range c.Steps {
		c.Steps[i].Async = false // An edit must not overtake a request.
	}
	c.Steps = slices.DeleteFunc(c.Steps, func(s testcase.Step) bool { return s.Op == testcase.OpCancel })
	lab := triage.NewLab(executor.Options{Command: []string{server}})
	defer lab.Close()
	e, err := lab.Run(t.Context(), c, executor.Crash)
	check(t, err)
	found := map[string]int{}
	for _, reply := range e.Result.Replies {
		method := c.Steps[reply.Step].Method
		if len(reply.Result) > len("null") {
			found[method]++
		}
	}
	if e.Result.Outcome != executor.OK {
		t.Errorf("%s: %s", session, e.Result.Title)
	}
	return found
}

func TestSharedSessionsStillMeanSomething(t *testing.T) {
	for server, names := range map[string][]string{"clangd": {"clangd-19", "clangd"}, "gopls": {"gopls"}} {
		t.Run(server, func(t *testing.T) {
			program := realtool.Need(t, names...)
			path := crashtest.Testdata("sessions", server, "explore.jsonl")
			rec, _, err := (&harvester{}).read(path)
			check(t, err)
			data, _ := os.ReadFile(path)
			session := filepath.Join(t.TempDir(), "a.jsonl")
			check(t, os.WriteFile(session, bytes.ReplaceAll(data, []byte(rec.header.Dir), []byte("/home/zelda/project")), 0o600))
			for _, anonymize := range []bool{false, true} {
				shared := harvested(t, session, anonymize)
				got := answers(t, program, shared)
				for _, method := range []string{"hover", "documentHighlight", "implementation", "rename"} {
					if got["textDocument/"+method] == 0 {
						t.Errorf("anonymize %v: %s finds nothing: %v", anonymize, method, got)
					}
				}
				if strings.Contains(readable(shared), "zelda") {
					t.Errorf("anonymize %v: the user's name is shared", anonymize)
				}
			}
		})
	}
}

func TestAnonymousFindingFailsAlike(t *testing.T) {
	crash := crashtest.Named(t, "go-implementation-undefined-call")
	lab := triage.NewLab(executor.Options{Command: crash.Command(t)})
	defer lab.Close()
	e, err := lab.Run(t.Context(), crash.Case(), executor.Crash)
	check(t, err)
	anonymous, err := Anonymous(t.Context(), lab, triage.Minimized{Case: e.Case, Result: e.Result}, []byte("key"))
	check(t, err)
	folder := t.TempDir()
	f, err := triage.WriteFinding(folder, anonymous)
	check(t, err)
	if f.Signature != e.Result.Signature || !f.Confirmed {
		t.Errorf("got %+v, want the signature %s", f, e.Result.Signature)
	}
	private := regexp.MustCompile(`parcel|\bgrams|fragile|post[ai]ge|shop`)
	for name, content := range capturetest.ReadTree(t, folder) {
		if word := private.FindString(name + content); word != "" {
			t.Errorf("%s has %q", name, word)
		}
	}
}
