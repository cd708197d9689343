package writeup

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.lsp.dev/uri"

	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/testcase"
)

const (
	// A case that is not minimised yet can have thousands of steps.
	maxActions = 16
	maxQuoted  = 200
)

// An Action is a step, told as what a person does in an editor.
type Action struct {
	// Words alternate between prose and quoted text, starting with prose.
	Words []string
	// Marked is the cursor or the selection, if the step has one.
	Marked *Mark
}

// A Mark is a text, cut in three at a selection, which is empty for a cursor.
type Mark struct{ Path, Before, Selected, After string }

// gestures say how a person makes an editor send a method.
var gestures = map[string]string{
	"textDocument/hover":                     "hover",
	"textDocument/completion":                "ask for completions",
	"textDocument/signatureHelp":             "ask for signature help",
	"textDocument/definition":                "go to the definition",
	"textDocument/declaration":               "go to the declaration",
	"textDocument/typeDefinition":            "go to the type's definition",
	"textDocument/implementation":            "go to the implementations",
	"textDocument/references":                "find the references",
	"textDocument/documentHighlight":         "let the editor highlight the occurrences",
	"textDocument/documentSymbol":            "show the outline",
	"textDocument/codeAction":                "ask for code actions",
	"textDocument/codeLens":                  "turn code lenses on",
	"textDocument/documentLink":              "let the editor show links",
	"textDocument/formatting":                "format the file",
	"textDocument/rangeFormatting":           "format the selection",
	"textDocument/onTypeFormatting":          "type with formatting as you type on",
	"textDocument/prepareRename":             "start to rename",
	"textDocument/rename":                    "rename",
	"textDocument/foldingRange":              "turn folding on",
	"textDocument/selectionRange":            "expand the selection",
	"textDocument/inlayHint":                 "turn inlay hints on",
	"textDocument/diagnostic":                "wait for diagnostics",
	"textDocument/semanticTokens/full":       "turn semantic highlighting on",
	"textDocument/semanticTokens/range":      "turn semantic highlighting on",
	"textDocument/semanticTokens/full/delta": "let the highlighting update",
	"textDocument/prepareCallHierarchy":      "show the call hierarchy",
	"textDocument/prepareTypeHierarchy":      "show the type hierarchy",
	"callHierarchy/incomingCalls":            "expand the callers",
	"callHierarchy/outgoingCalls":            "expand the callees",
	"typeHierarchy/supertypes":               "expand the supertypes",
	"typeHierarchy/subtypes":                 "expand the subtypes",
	"completionItem/resolve":                 "select a completion",
	"codeAction/resolve":                     "choose a code action",
	"workspace/executeCommand":               "run the offered command",
	"workspace/symbol":                       "search the workspace's symbols",
	"workspace/didChangeConfiguration":       "change the settings",
}

// Story tells a case's steps. Of many, it tells the last.
func Story(c *testcase.Case) (actions []Action) {
	first := max(0, len(c.Steps)-maxActions)
	if first > 0 {
		actions = append(actions, Action{Words: []string{fmt.Sprintf("Take the first %d steps of ", first), "case.json", "."}})
	}
	state := c.StateAt(first)
	for i := first; i < len(c.Steps); i++ {
		actions = append(actions, tell(&c.Steps[i], state))
		_ = state.Apply(&c.Steps[i]) // The case is valid.
	}
	return actions
}

func tell(step *testcase.Step, state *testcase.State) Action {
	say := func(words ...string) Action { return Action{Words: words} }
	switch step.Op {
	case testcase.OpOpen:
		return say("Open ", step.Path, ".")
	case testcase.OpSave:
		return say("Save ", step.Path, ".")
	case testcase.OpClose:
		return say("Close ", step.Path, " without saving.")
	case testcase.OpCancel:
		return say("Move on before the reply comes, which cancels the request.")
	case testcase.OpRaw:
		return say("Send the server these bytes: ", quoted(string(step.Bytes)), ".")
	case testcase.OpEdit:
		return tellEdit(step, state.Open[step.Path].Text)
	case testcase.OpDisk:
		if step.Delete {
			return say("Outside the editor, delete ", step.Path, ".")
		}
		return say("Outside the editor, make ", step.Path, " hold ", quoted(step.Text), ".")
	}
	return tellMessage(step, state)
}

func tellEdit(step *testcase.Step, before string) Action {
	if len(step.Edits) == 0 {
		return Action{Words: []string{"Leave ", step.Path, " as it is."}}
	}
	e := step.Edits[0]
	if len(step.Edits) > 1 || step.Full {
		after := before
		for _, edit := range step.Edits {
			after = edit.Apply(after)
		}
		e = text.Diff(before, after)
	}
	a := Action{Marked: mark(step.Path, before, e.Start, e.End)}
	if e.Text == "" {
		a.Words = []string{"In ", step.Path, ", " + a.Marked.gesture() + " and delete it."}
	} else {
		a.Words = []string{"In ", step.Path, ", " + a.Marked.gesture() + " and type ", quoted(e.Text), "."}
	}
	return a
}

// placesOf returns a message's places in one file, in order.
func placesOf(step *testcase.Step) (places []testcase.Place) {
	testcase.MapHoles(step.Params, func(hole any) any {
		if place, ok := hole.(testcase.Place); ok {
			places = append(places, place)
		}
		return hole
	})
	slices.SortFunc(places, func(a, b testcase.Place) int { return cmp.Or(cmp.Compare(a.Path, b.Path), a.Offset-b.Offset) })
	return slices.DeleteFunc(places, func(p testcase.Place) bool { return p.Path != places[0].Path })
}

func tellMessage(step *testcase.Step, state *testcase.State) (a Action) {
	places := placesOf(step)
	gesture := cmp.Or(gestures[step.Method], "have the editor send a message")
	a.Words = []string{strings.ToUpper(gesture[:1]) + gesture[1:] + " (", step.Method}
	if len(places) > 0 {
		content, _ := state.Text(places[0].Path)
		a.Marked = mark(places[0].Path, content, places[0].Offset, places[len(places)-1].Offset)
		a.Words = []string{"In ", places[0].Path, ", " + a.Marked.gesture() + " and " + gesture + " (", step.Method}
	}
	if rest := plainParams(step.Params); rest != "" {
		a.Words = append(a.Words, " with ", rest)
	}
	end := ")."
	invalid := ""
	for _, place := range places {
		invalid = cmp.Or(invalid, faults[place.Fault])
	}
	if hasInverted(step.Params) {
		invalid = "the range is sent with its start and end swapped"
	}
	if invalid != "" {
		end += " But " + invalid + ", which an editor would rarely do: use the script."
	}
	a.Words = append(a.Words, end)
	return a
}

var faults = map[testcase.Fault]string{
	testcase.PastLine:   "the position that is sent lies past the end of this line",
	testcase.PastEnd:    "the position that is sent lies past the end of the file",
	testcase.InsideChar: "the position that is sent lies inside this character",
}

// hasInverted goes by the offsets, which can change their order as a text shrinks.
func hasInverted(params any) bool {
	switch v := params.(type) {
	case []any:
		return slices.ContainsFunc(v, hasInverted)
	case map[string]any:
		start, _ := v["start"].(testcase.Place)
		end, isRange := v["end"].(testcase.Place)
		return isRange && start.Offset > end.Offset || hasInverted(slices.Collect(maps.Values(v)))
	}
	return false
}

// plainParams returns the parameters that the story does not tell otherwise.
func plainParams(params any) string {
	object, _ := params.(map[string]any)
	rest := map[string]any{}
	for name, value := range object {
		plain := true
		testcase.MapHoles(value, func(hole any) any { plain = false; return hole })
		if plain {
			rest[name] = value
		}
	}
	if len(rest) == 0 {
		return ""
	}
	data, _ := json.Marshal(rest) // It is decoded JSON.
	return shortened(string(data))
}

func mark(path, content string, start, end int) *Mark {
	start, end = text.Floor(content, start), text.Floor(content, end)
	return &Mark{path, content[:start], content[start:end], content[end:]}
}

func (m *Mark) gesture() string {
	if m.Selected == "" {
		return "put the cursor at " + lineAndColumn(m.Before)
	}
	return "select from " + lineAndColumn(m.Before) + " to " + lineAndColumn(m.Before+m.Selected)
}

// lineAndColumn counts from 1 and in characters, as editors show them.
func lineAndColumn(before string) string {
	column := 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
	return fmt.Sprintf("line %d, column %d", 1+strings.Count(before, "\n"), column)
}

// Near returns the mark with at most so many whole lines on each side.
func (m Mark) Near(lines int) Mark {
	before, after := strings.SplitAfter(m.Before, "\n"), strings.SplitAfter(m.After, "\n")
	m.Before = strings.Join(before[max(0, len(before)-lines-1):], "")
	m.After = strings.TrimRight(strings.Join(after[:min(len(after), lines+1)], ""), "\r\n")
	return m
}

// quoted shows white space and control characters, where a text has any to lose.
func quoted(s string) string {
	if escaped := fmt.Sprintf("%q", s); s == "" || strings.TrimSpace(s) != s || strings.ContainsFunc(s, isHidden) {
		s = escaped
	}
	return shortened(s)
}

func isHidden(r rune) bool { return r == utf8.RuneError || !strconv.IsPrint(r) }

func shortened(s string) string {
	if len(s) > maxQuoted {
		return s[:text.Floor(s, maxQuoted)] + "…"
	}
	return s
}

func withRoot(content, root string) string {
	return strings.NewReplacer(testcase.Root, filepath.ToSlash(root), testcase.RootURI, string(uri.File(root))).Replace(content)
}
