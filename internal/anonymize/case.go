package anonymize

import (
	"cmp"
	"maps"
	"slices"

	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/testcase"
)

// Case returns the anonymous form of a valid case.
func Case(c *testcase.Case, key []byte) *testcase.Case {
	languages := map[string]*syntax.Language{}
	for _, step := range c.Steps {
		if step.Op == testcase.OpOpen {
			languages[step.Path] = syntax.ByID(step.Language)
		}
	}
	src := func(path, s string) source { return source{path, cmp.Or(languages[path], syntax.ByPath(path)), s} }
	var sources []source
	var keys typist
	for _, f := range c.Files {
		sources = append(sources, src(f.Path, f.Text))
	}
	state := c.StateAt(0)
	for _, step := range c.Steps {
		s, _ := state.Text(step.Path)
		for _, e := range step.Edits {
			s = e.Apply(s)
			keys.note(step.Path, s, e)
		}
		if step.Op == testcase.OpDisk {
			s = step.Text
		}
		if _ = state.Apply(&step); step.Op == testcase.OpDisk || step.Op == testcase.OpClose {
			sources = append(sources, src(step.Path, s))
		}
	}
	for _, path := range slices.Sorted(maps.Keys(state.Open)) {
		sources = append(sources, src(path, state.Open[path].Text))
	}
	keys.settle()

	n := newNamer(key, sources, c.Origin.Root)
	out := &testcase.Case{
		Origin:  testcase.Origin{Command: n.command(c.Origin.Command), Root: n.path(c.Origin.Root), Marked: c.Origin.Marked},
		Profile: testcase.Profile{Initialize: n.json(c.Profile.Initialize, false), Settings: n.json(c.Profile.Settings, true)},
	}
	for _, f := range c.Files {
		out.Files = append(out.Files, testcase.File{Path: n.path(f.Path), Text: n.text(src(f.Path, f.Text), stage{})})
	}
	state, shadow := c.StateAt(0), out.StateAt(0)
	for _, step := range c.Steps {
		made := step
		made.Path, made.Params, made.Edits = n.path(step.Path), n.params(step.Params, nil), nil
		made.Text, made.Bytes = n.text(src(step.Path, step.Text), stage{}), n.raw(step.Bytes)
		s, _ := state.Text(step.Path)
		before, _ := shadow.Text(made.Path)
		for _, e := range step.Edits {
			s = e.Apply(s)
			after := n.text(src(step.Path, s), keys.next())
			made.Edits, before = append(made.Edits, follow(before, after, e)...), after
		}
		_, _ = state.Apply(&step), shadow.Apply(&made) // The case is valid.
		out.Steps = append(out.Steps, made)
	}
	return out
}

// raw renames all but the protocol's words in bytes that may be a broken message.
func (n *namer) raw(data []byte) []byte {
	if data == nil {
		return nil
	}
	return []byte(mapWords(string(data), func(word string, _ int) string {
		if n.protocol.Has(word) || slices.Contains([]string{"Content", "Length", "Type", "jsonrpc", "method", "params"}, word) {
			return word
		}
		return n.rename(word)
	}))
}
