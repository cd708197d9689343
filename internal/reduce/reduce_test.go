package reduce

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/internal/profile"
	"github.com/lspproxy/lspproxy/testcase"
)

type object = map[string]any

const program = `#include <vector>

// Adds up the scores.
static int total(const std::vector<int> &scores, int bonus) {
  int sum = 0;
  for (int score : scores) {
    if (score > 10) {
      sum += weigh(score, poison, 3) + bonus;
    }
  }
  return sum;
}

struct Player {
  int rank = 1;
};
`

func opened(path, content string, steps ...testcase.Step) *testcase.Case {
	c := &testcase.Case{Files: []testcase.File{{Path: path, Text: content}}}
	c.Append(testcase.Step{Op: testcase.OpOpen, Path: path})
	c.Append(steps...)
	return c
}

func hover(path string, offset int) testcase.Step {
	return testcase.Step{Op: testcase.OpRequest, Method: "textDocument/hover", Params: object{
		"textDocument": object{"uri": testcase.URI(path)}, "position": testcase.Place{Path: path, Offset: offset}, "workDoneToken": "spare",
	}}
}

func insert(path string, at int, s string) testcase.Step {
	return testcase.Step{Op: testcase.OpEdit, Path: path, Edits: []testcase.Edit{{Start: at, End: at, Text: s}}}
}

// hoversOverPoison holds for a case with a hover at the start of that word in an open file.
func hoversOverPoison(c *testcase.Case) bool {
	state := c.StateAt(0)
	return slices.ContainsFunc(c.Steps, func(step testcase.Step) bool {
		_ = state.Apply(&step)
		params, _ := step.Params.(object)
		place, _ := params["position"].(testcase.Place)
		doc, open := state.Open[place.Path]
		return open && strings.HasPrefix(doc.Text[place.Offset:], "poison")
	})
}

// opens holds for a case whose open texts end up with all the parts.
func opens(parts ...string) func(*testcase.Case) bool {
	return func(c *testcase.Case) bool {
		all := ""
		for _, doc := range c.StateAt(len(c.Steps)).Open {
			all += doc.Text + "\n"
		}
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(all, part) })
	}
}

// reduced checks what must hold of every reduction, and counts its tries.
func reduced(t interface {
	Fatalf(string, ...any)
	Context() context.Context
}, c *testcase.Case, opts Options, fails func(*testcase.Case) bool,
) (best *testcase.Case, tries int) {
	if err := c.Validate(); err != nil || !fails(c) {
		t.Fatalf("the case to reduce does not fail, or is invalid: %v", err)
	}
	original, seen := fingerprint(c), Rejected{}
	best, finished, err := Case(t.Context(), c, func(_ context.Context, candidate *testcase.Case) (bool, error) {
		if err := candidate.Validate(); err != nil || seen[fingerprint(candidate)] {
			t.Fatalf("a candidate is repeated or invalid (%v): %+v", err, candidate)
		}
		seen[fingerprint(candidate)] = true
		return fails(candidate), nil
	}, opts)
	if err != nil || !finished || !fails(best) || fingerprint(c) != original {
		t.Fatalf("finished %t, error %v, still fails %t, original intact %t", finished, err, fails(best), fingerprint(c) == original)
	}
	return best, len(seen)
}

// outline gives each file's text, and each step in a word or two.
func outline(c *testcase.Case) string {
	var parts []string
	for _, f := range c.Files {
		parts = append(parts, fmt.Sprintf("%s=%q", f.Path, f.Text))
	}
	for _, step := range c.Steps {
		part := strings.TrimSpace(fmt.Sprint(step.Op, " ", step.Method, step.Text, string(step.Bytes)))
		for _, e := range step.Edits {
			part += fmt.Sprintf(" %q", e.Text)
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}

func TestWhatIsLeft(t *testing.T) {
	typed := opened("a.txt", "one two\n")
	for i, letter := range "a poison pill" {
		typed.Append(insert("a.txt", 4+i, string(letter)), hover("a.txt", 0))
	}
	project := opened("a.cpp", "#include \"b.h\"\nint first;\n")
	project.Files = append(project.Files, testcase.File{Path: "b.h", Text: "int second;\nint third;\n"},
		testcase.File{Path: "go.mod", Text: "module m\n"}, testcase.File{Path: "c.h", Text: "int fourth;\n"})
	chain := opened("a.txt", "text",
		testcase.Step{Op: testcase.OpRequest, Method: "idle", ID: 1}, testcase.Step{Op: testcase.OpRequest, Method: "prepare", ID: 2, Async: true},
		testcase.Step{Op: testcase.OpCancel, Target: 1}, testcase.Step{Op: testcase.OpRequest, Method: "use", Params: object{"item": testcase.Ref{Step: 2, Index: 5}}})
	hasStep := func(c *testcase.Case, is func(testcase.Step) bool) bool { return slices.ContainsFunc(c.Steps, is) }

	for _, tt := range []struct {
		name     string
		c        *testcase.Case
		fails    func(*testcase.Case) bool
		want     string
		maxTries int
	}{
		{"a place follows its word", opened("a.cpp", program, hover("a.cpp", 0), hover("a.cpp", strings.Index(program, "poison"))), hoversOverPoison,
			`a.cpp="poison;", open, request textDocument/hover`, 100},
		{"text without a grammar", opened("a.txt", program), opens("poison"), `a.txt="poison", open`, 100},
		{"a word is trimmed by whole characters", opened("a.txt", "αβγ😀δεζηθ"), opens("😀δ"), `a.txt="😀δ", open`, 50},
		{"keystrokes are folded", typed, opens("poison"), `a.txt="poison", open`, 50},
		{"a needed edit stays", typed, func(c *testcase.Case) bool { return opens("poison")(c) && !strings.Contains(outline(c.Fold(0)), "po") },
			`a.txt="", open, edit "poison"`, 150},
		{"a header is inlined", project, func(c *testcase.Case) bool {
			included := opens(`#include "b.h"`)(c) && strings.Contains(c.StateAt(0).Disk["b.h"], "int third;")
			return included || opens("int third;")(c)
		}, `a.cpp="int third;", open`, 100},
		{"a reference keeps its source", chain, func(c *testcase.Case) bool {
			return hasStep(c, func(s testcase.Step) bool { params, _ := s.Params.(object); return params["item"] != nil })
		}, `request prepare, request use`, 50},
		{"a document that is asked about stays open", opened("a.txt", "x", hover("a.txt", 0)), func(c *testcase.Case) bool {
			return hasStep(c, func(s testcase.Step) bool { return s.Op == testcase.OpRequest })
		}, `a.txt="", open, request textDocument/hover`, 50},
		{"raw bytes", opened("a.txt", "x", testcase.Step{Op: testcase.OpRaw, Bytes: []byte("Content-Length: -1\r\n\r\n")}), func(c *testcase.Case) bool {
			return hasStep(c, func(s testcase.Step) bool { return strings.Contains(string(s.Bytes), "-1") })
		}, `raw -1`, 50},
		{"a text on disk", opened("a.txt", "x", testcase.Step{Op: testcase.OpDisk, Path: "b.txt", Text: "one poison two"}), func(c *testcase.Case) bool {
			return hasStep(c, func(s testcase.Step) bool { return strings.Contains(s.Text, "poison") })
		}, `disk poison`, 50},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if best, tries := reduced(t, tt.c, Options{}, tt.fails); outline(best) != tt.want || tries > tt.maxTries {
				t.Errorf("got %s in %d tries, want %s in at most %d", outline(best), tries, tt.want, tt.maxTries)
			}
		})
	}
}

func TestOnlyTheMembersThatMatterAreLeft(t *testing.T) {
	c := opened("a.txt", "poison", hover("a.txt", 0))
	c.Profile.Settings = json.RawMessage(`{"lint":{"level":3,"fast":true},"theme":"dark"}`)
	best, _ := reduced(t, c, Options{}, func(c *testcase.Case) bool {
		return hoversOverPoison(c) && profile.Section(profile.Object(c.Profile.Settings), "lint.level") != nil &&
			profile.Section(profile.Initialize(c.Profile.Initialize), "capabilities.workspace.configuration") == true
	})
	got := fmt.Sprintf("%s %s %v", best.Profile.Initialize, best.Profile.Settings, best.Steps[1].Params)
	// The protocol requires a hover's document, although the predicate does not.
	want := `{"capabilities":{"workspace":{"configuration":true}}} {"lint":{"level":3}} map[position:{a.txt 0 } textDocument:map[uri:a.txt]]`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// longSession types, asks and saves in two files, and hovers over "poison" last.
func longSession(steps int) *testcase.Case {
	c := opened("a.cpp", program)
	c.Files = append(c.Files, testcase.File{Path: "b.cpp", Text: program})
	c.Append(testcase.Step{Op: testcase.OpOpen, Path: "b.cpp"})
	const line = "int typed = 1;\n"
	for i := 0; len(c.Steps) < steps || i%len(line) != 0; i++ {
		for _, path := range []string{"a.cpp", "b.cpp"} {
			c.Append(insert(path, len(program)+i, line[i%len(line):][:1]), hover(path, len(program)+i))
		}
		if i%50 == 0 {
			c.Append(testcase.Step{Op: testcase.OpSave, Path: "a.cpp"})
		}
	}
	c.Append(hover("a.cpp", strings.Index(program, "poison")))
	return c
}

// What a try costs a server grows with its steps, so those are what is counted.
func TestALongSessionCostsAFewReplays(t *testing.T) {
	c := longSession(2000)
	failing := len(c.Steps)
	for i := range 100 {
		c.Append(hover("a.cpp", i))
	}
	armed := c.Clone()
	armed.Insert(700, testcase.Step{Op: testcase.OpNotify, Method: "arm"})
	isArmed := func(c *testcase.Case) bool {
		return slices.ContainsFunc(c.Steps, func(s testcase.Step) bool { return s.Method == "arm" })
	}
	for _, tt := range []struct {
		name                    string
		c                       *testcase.Case
		reached, steps, replays int
	}{{"the last request is enough", c, failing, 2, 3}, {"an early message is needed too", armed, failing + 1, 3, 10}} {
		t.Run(tt.name, func(t *testing.T) {
			played := -2 * len(tt.c.Steps) // for the checks of the original and the result
			best, _ := reduced(t, tt.c, Options{Reached: tt.reached}, func(candidate *testcase.Case) bool {
				played += len(candidate.Steps)
				return hoversOverPoison(candidate) && isArmed(candidate) == isArmed(tt.c)
			})
			if len(best.Steps) != tt.steps || best.Bytes() > len("poison;") || played > tt.replays*len(tt.c.Steps) {
				t.Errorf("got %s after playing %d steps", outline(best), played)
			}
		})
	}
}

func TestSlicesOfTimeAddUp(t *testing.T) {
	c, fails := opened("a.cpp", program), opens("weigh(score, poison", "rank")
	want, whole := reduced(t, c, Options{}, fails)
	opts, tries := Options{Rejected: Rejected{}}, 0
	for finished := false; !finished; {
		ctx, cancel := context.WithCancel(t.Context())
		var err error
		c, finished, err = Case(ctx, c, func(_ context.Context, c *testcase.Case) (bool, error) {
			if tries++; tries%10 == 0 {
				cancel()
				return false, nil // It was cut short, so this answer must not be kept.
			}
			return fails(c), nil
		}, opts)
		if cancel(); err != nil || !fails(c) || tries > 3*whole {
			t.Fatalf("after %d tries, where one reduction takes %d: %s, %v", tries, whole, outline(c), err)
		}
	}
	if c.Bytes() > want.Bytes()+5 {
		t.Errorf("got %s, want about %s", outline(c), outline(want))
	}
}

func TestAnErrorComesWithTheBestSoFar(t *testing.T) {
	c, broken, tries := opened("a.txt", "poison", hover("a.txt", 0)), errors.New("no server"), 0
	best, finished, err := Case(t.Context(), c, func(context.Context, *testcase.Case) (bool, error) {
		if tries++; tries == 1 {
			return true, nil
		}
		return true, broken
	}, Options{})
	if !errors.Is(err, broken) || finished || tries != 2 || len(best.Steps) != 1 {
		t.Errorf("got %s, finished %t, error %v after %d tries", outline(best), finished, err, tries)
	}
}
