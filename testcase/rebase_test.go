package testcase

import (
	"flag"
	"os"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "1500")
	os.Exit(m.Run())
}

// A writer hands out characters that occur only once, of every width, so that a
// test can tell which one a place points at.
type writer struct {
	*rapid.T
	used int
}

func (w *writer) text() string {
	var b strings.Builder
	for range rapid.IntRange(0, 5).Draw(w.T, "length") {
		w.used++
		first := rapid.SampledFrom([]rune{0x100, 0x4e00, 0x1f600, '\r'}).Draw(w.T, "block")
		if first == '\r' {
			b.WriteString("\r\n")
		} else {
			b.WriteRune(first + rune(w.used))
		}
	}
	return b.String()
}

func (w *writer) offset(s string) int {
	offsets := []int{len(s)}
	for i := range s {
		offsets = append(offsets, i)
	}
	return rapid.SampledFrom(offsets).Draw(w.T, "offset")
}

func (w *writer) edit(s string) Edit {
	a, b := w.offset(s), w.offset(s)
	return Edit{Start: min(a, b), End: max(a, b), Text: w.text()}
}

func (w *writer) anyCase() *Case {
	c := &Case{Files: []File{{"a", w.text() + w.text() + w.text()}, {"b", w.text()}}}
	for range rapid.IntRange(1, 14).Draw(w.T, "steps") {
		path := rapid.SampledFrom([]string{"a", "a", "a", "b"}).Draw(w.T, "path")
		state := c.StateAt(len(c.Steps))
		content, _ := state.Text(path)
		step := Step{Path: path, Op: rapid.SampledFrom([]Op{OpEdit, OpEdit, OpEdit, OpRequest, OpRequest, OpRequest, OpSave, OpClose, OpDisk}).Draw(w.T, "op")}
		_, open := state.Open[path]
		switch {
		case step.Op == OpRequest:
			step = Step{Op: OpRequest, Method: "m", Params: map[string]any{"at": []any{Place{Path: path, Offset: w.offset(content)}}}}
		case step.Op == OpDisk:
			step.Text = w.text()
		case !open:
			step.Op = OpOpen
		case step.Op == OpEdit:
			first := w.edit(content)
			step.Edits = []Edit{first, w.edit(first.Apply(content))}[:rapid.IntRange(1, 2).Draw(w.T, "edits")]
		}
		c.Append(step)
	}
	content, _ := c.StateAt(len(c.Steps)).Text("a")
	c.Observed = []Observation{{Kind: Offer, Spans: []Span{{"a", w.edit(content)}}}}
	return c
}

// pointedAt returns, for each request, its text and the character at its place.
func pointedAt(c *Case) (texts []string, characters []rune) {
	for i, step := range c.Steps {
		MapHoles(step.Params, func(hole any) any {
			place := hole.(Place)
			content, _ := c.StateAt(i).Text(place.Path)
			r, _ := utf8.DecodeRuneInString(content[place.Offset:])
			texts, characters = append(texts, content), append(characters, r)
			return hole
		})
	}
	return texts, characters
}

func TestPlacesFollowTheirCharacters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := &writer{T: t}
		c := w.anyCase()
		for range 3 {
			parent, was := c, stored(c)
			c = c.Clone()
			at := rapid.IntRange(0, len(c.Steps)).Draw(t, "at")
			if doc, open := c.StateAt(at).Open["a"]; open {
				c.Insert(at, Step{Op: OpEdit, Path: "a", Edits: []Edit{w.edit(doc.Text)}})
			} else {
				c.EditFile("a", w.edit(c.Files[0].Text))
			}
			if err := c.Validate(); err != nil {
				t.Fatal(err)
			}
			if stored(parent) != was {
				t.Fatal("changing a clone changed the original")
			}
			_, before := pointedAt(parent)
			texts, after := pointedAt(c)
			for i, r := range before {
				if r >= 0x100 && r != utf8.RuneError && strings.ContainsRune(texts[i], r) && after[i] != r {
					t.Fatalf("request %d pointed at %q and now points at %q in %q", i, r, after[i], texts[i])
				}
			}
		}
	})
}

func TestRebasedEditsKeepTheirEffect(t *testing.T) {
	for _, tt := range []struct {
		name          string
		change, later Edit
		want          string
	}{
		{"change before", Edit{Start: 0, End: 1, Text: "XX"}, Edit{Start: 4, End: 5, Text: "y"}, "XX123y56789"},
		{"change after", Edit{Start: 8, End: 9, Text: "XX"}, Edit{Start: 4, End: 5, Text: "y"}, "0123y567XX9"},
		{"edit swallows change", Edit{Start: 4, End: 5, Text: "XX"}, Edit{Start: 2, End: 7, Text: "y"}, "01y789"},
		{"edit inside change", Edit{Start: 2, End: 7, Text: "XX"}, Edit{Start: 4, End: 5, Text: "y"}, "01XXy789"},
		{"edit over its start", Edit{Start: 4, End: 7, Text: "XX"}, Edit{Start: 2, End: 5, Text: "y"}, "01yXX789"},
		{"edit over its end", Edit{Start: 2, End: 5, Text: "XX"}, Edit{Start: 4, End: 7, Text: "y"}, "01XXy789"},
	} {
		c := &Case{Files: []File{{"a", "0123456789"}}}
		c.Append(Step{Op: OpOpen, Path: "a"}, Step{Op: OpEdit, Path: "a", Edits: []Edit{tt.later}})
		c.EditFile("a", tt.change)
		if got := c.StateAt(2).Open["a"].Text; got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
	}
}

func TestFoldKeepsTheLastTexts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := (&writer{T: t}).anyCase()
		folded := c.Fold(len(c.Steps))
		if err := folded.Validate(); err != nil {
			t.Fatal(err)
		}
		if got, want := folded.StateAt(len(folded.Steps)).Open, c.StateAt(len(c.Steps)).Open; !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestDroppingARequestDropsItsDependants(t *testing.T) {
	c := &Case{Steps: []Step{
		{Op: OpRequest, ID: 1, Method: "prepare"},
		{Op: OpRequest, ID: 2, Method: "use", Params: Ref{Step: 1}},
		{Op: OpCancel, Target: 2},
		{Op: OpRequest, Method: "other"},
	}}
	c.DropRequests(func(i int) bool { return i == 0 })
	if len(c.Steps) != 1 || c.Steps[0].Method != "other" {
		t.Errorf("left %+v, want only the independent request", c.Steps)
	}
}
