package reduce

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/testcase"
)

// maxChecked bounds the texts whose every candidate is parsed for new errors.
// Larger ones are still losing whole declarations.
const maxChecked = 8 << 10

// A source is one of the texts in a case: a file's, an edit's or a disk step's.
type source struct {
	path string
	step int // -1 for a file
	edit int // -1 unless the step is an edit
}

func sources(c *testcase.Case) (all []source) {
	for _, f := range c.Files {
		all = append(all, source{f.Path, -1, -1})
	}
	for i, step := range c.Steps {
		if step.Text != "" {
			all = append(all, source{step.Path, i, -1})
		}
		for j := range step.Edits {
			all = append(all, source{step.Path, i, j})
		}
	}
	// What is opened decides which other files are needed, so it goes first.
	rank := map[string]int{}
	for _, step := range c.Steps {
		rank[step.Path] = -1
	}
	slices.SortStableFunc(all, func(a, b source) int { return rank[a.path] - rank[b.path] })
	return all
}

// text is empty if the source is no longer in c.
func (s source) text(c *testcase.Case) string {
	if s.step < 0 {
		if i := slices.IndexFunc(c.Files, func(f testcase.File) bool { return f.Path == s.path }); i >= 0 {
			return c.Files[i].Text
		}
		return ""
	}
	if s.step >= len(c.Steps) || c.Steps[s.step].Path != s.path || s.edit >= len(c.Steps[s.step].Edits) {
		return ""
	}
	if s.edit < 0 {
		return c.Steps[s.step].Text
	}
	return c.Steps[s.step].Edits[s.edit].Text
}

// apply returns c with sorted, disjoint edits made to the source, and with later
// edits and places moved to match.
func (s source) apply(c *testcase.Case, edits []testcase.Edit) *testcase.Case {
	d := c.Clone()
	d.Observed = nil
	for _, e := range slices.Backward(edits) {
		switch {
		case s.step < 0:
			d.EditFile(s.path, e)
		case s.edit < 0:
			s.editDisk(d, e)
		default:
			s.editEdit(d, e)
		}
	}
	return d
}

func (s source) editDisk(c *testcase.Case, e testcase.Edit) {
	step := &c.Steps[s.step]
	if _, open := c.StateAt(s.step).Open[s.path]; !open {
		tail := testcase.Case{Files: []testcase.File{{Path: s.path, Text: step.Text}}, Steps: c.Steps[s.step+1:]}
		tail.EditFile(s.path, e)
	}
	step.Text = e.Apply(step.Text)
}

func (s source) editEdit(c *testcase.Case, e testcase.Edit) {
	step := &c.Steps[s.step]
	own, rest := step.Edits[s.edit], *step
	own.Text, rest.Edits = e.Apply(own.Text), step.Edits[s.edit+1:]
	e.Start, e.End = e.Start+own.Start, e.End+own.Start
	tail := rebased(slices.Concat([]testcase.Step{rest}, c.Steps[s.step+1:]), s.path, []testcase.Edit{e})
	step.Edits = slices.Concat(step.Edits[:s.edit], []testcase.Edit{own}, tail[0].Edits)
	copy(c.Steps[s.step+1:], tail[1:])
}

// eachText makes a pass of one that works on a single text.
func eachText(shrink func(*reducer, source)) pass {
	return func(r *reducer) {
		for _, s := range sources(r.best) {
			before := r.best
			if s.text(before) != "" && !r.stopped() {
				shrink(r, s)
			}
			if r.best != before && len(before.Files) > 1 {
				dropFiles(r)
			}
		}
	}
}

// A draft is a source as it is in the best case, from which candidates are made.
type draft struct {
	*reducer
	source source
	base   *testcase.Case
	text   string
	lang   *syntax.Language
	tree   *syntax.Tree
	// unmatched counts the brackets without a partner, and errors what the
	// grammar rejects. lenient lets the second rise.
	unmatched, errors int
	lenient           bool
}

func (r *reducer) draft(s source) *draft {
	d := &draft{reducer: r, source: s, base: r.best, text: s.text(r.best), lang: syntax.ByPath(s.path)}
	for _, step := range r.best.Steps {
		if d.lang == nil && step.Path == s.path {
			d.lang = syntax.ByID(step.Language)
		}
	}
	d.tree = d.parse(d.text)
	d.unmatched, d.errors = countErrors(syntax.Tokenize(d.text)), countErrors(d.tree)
	d.lenient = r.rough || !d.tree.HasGrammar() || len(d.text) > maxChecked
	return d
}

// parse asks twice, because the first answer may be a guess from a similar text.
func (d *draft) parse(text string) *syntax.Tree {
	d.parser.Parse(d.lang, text)
	return d.parser.Parse(d.lang, text)
}

func countErrors(t *syntax.Tree) (n int) {
	for _, node := range t.Nodes {
		if node.Error {
			n++
		}
	}
	return n
}

// readable reports whether the edits leave the text no more broken than it is.
func (d *draft) readable(edits []testcase.Edit) bool {
	var b strings.Builder
	at := 0
	for _, e := range edits {
		b.WriteString(d.text[at:e.Start])
		b.WriteString(e.Text)
		at = e.End
	}
	after := b.String() + d.text[at:]
	return countErrors(syntax.Tokenize(after)) <= d.unmatched && (d.lenient || countErrors(d.parse(after)) <= d.errors)
}

// edited returns the candidate that the edits make, or nil if it is unreadable.
func (d *draft) edited(edits []testcase.Edit) *testcase.Case {
	if d.stopped() || !d.readable(edits) {
		return nil
	}
	return d.source.apply(d.base, edits)
}

// A span is the bytes [start, end) of a text.
type span struct{ start, end int }

// cut returns the candidate without the spans, or nil if it is unreadable.
func (d *draft) cut(spans []span) *testcase.Case { return d.edited(deletions(d.text, spans)) }

// deletions returns the edits that remove the spans, which may overlap, with the
// white space that they would leave stranded.
func deletions(s string, spans []span) (edits []testcase.Edit) {
	spans = slices.SortedFunc(slices.Values(spans), func(a, b span) int { return cmp.Compare(a.start, b.start) })
	done := 0
	for i := 0; i < len(spans); {
		run := spans[i]
		for i++; i < len(spans) && (spans[i].start <= run.end || strings.TrimSpace(s[run.end:spans[i].start]) == ""); i++ {
			run.end = max(run.end, spans[i].end)
		}
		if run.start < run.end {
			e := deletion(s, run)
			e.Start, done = max(e.Start, done), e.End
			edits = append(edits, e)
		}
	}
	return edits
}

func deletion(s string, run span) testcase.Edit {
	run.end = run.start + max(1, len(strings.TrimRight(s[run.start:run.end], "\r\n")))
	left := len(strings.TrimRight(s[:run.start], " \t"))
	right := len(s) - len(strings.TrimLeft(s[run.end:], " \t\r"))
	startsLine, endsLine := left == 0 || s[left-1] == '\n', right == len(s) || s[right] == '\n'
	switch {
	case startsLine && endsLine:
		return testcase.Edit{Start: left, End: min(right+1, len(s))}
	case startsLine:
		return testcase.Edit{Start: run.start, End: right}
	case endsLine || strings.IndexByte(",;)]", s[right]) >= 0:
		return testcase.Edit{Start: left, End: right}
	case left < run.start || strings.IndexByte("([", s[left-1]) >= 0:
		return testcase.Edit{Start: run.start, End: right}
	case right == run.end && syntax.IsWordByte(s[left-1]) && syntax.IsWordByte(s[right]) && run.end-run.start > 1:
		return testcase.Edit{Start: left, End: right, Text: " "}
	}
	return testcase.Edit{Start: run.start, End: run.end}
}
