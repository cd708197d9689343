package mutate

import (
	"slices"

	"github.com/lspproxy/lspproxy/fuzzcore/internal/stage1"
	"github.com/lspproxy/lspproxy/fuzzcore/internal/stage2"
	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/internal/workspace"
	"github.com/lspproxy/lspproxy/testcase"
)

// A Parent is a case, prepared once for a batch of mutants.
type Parent struct {
	// StayNear asks for mutants that keep most of its code.
	StayNear bool

	original *testcase.Case
	// focused is where mutants start: the original's last text, with one document
	// open, so that they pay for one parse and not for all its steps again.
	focused *testcase.Case
	open    testcase.Step
	source  *stage1.Source
}

// Focus returns the case as it ends, with only the document that was last
// worked on open. It reports false if there is no such document.
func Focus(c *testcase.Case) (focused *testcase.Case, document testcase.File, ok bool) {
	focused = c.Fold(len(c.Steps))
	var open testcase.Step
	for _, step := range slices.Backward(c.Steps) {
		i := slices.IndexFunc(focused.Files, func(f testcase.File) bool { return f.Path == step.Path })
		if i < 0 || step.Op != testcase.OpOpen && step.Op != testcase.OpEdit {
			continue
		}
		// Changing a project file restarts the server, so one is the last resort.
		project := workspace.IsProjectFile(step.Path)
		if !ok || !project {
			open, document, ok = opening(c, step.Path), focused.Files[i], true
		}
		if !project {
			break
		}
	}
	focused.Steps = []testcase.Step{open}
	return focused, document, ok
}

// opening returns a step that opens a file, in the language that c gives it.
func opening(c *testcase.Case, path string) testcase.Step {
	open := testcase.Step{Op: testcase.OpOpen, Path: path}
	if lang := syntax.ByPath(path); lang != nil {
		open.Language = lang.ID
	}
	for _, step := range c.Steps {
		if step.Op == testcase.OpOpen && (step.Path == path || open.Language == "") {
			open.Language = step.Language
		}
	}
	return open
}

// languageOf returns the language of the document that a step opens, or nil.
func languageOf(open testcase.Step) *syntax.Language {
	if lang := syntax.ByID(open.Language); lang != nil {
		return lang
	}
	return syntax.ByPath(open.Path)
}

// Prepare makes a parent of a case.
func (m *Mutator) Prepare(c *testcase.Case) *Parent {
	focused, document, ok := Focus(c)
	if !ok {
		return &Parent{original: c, focused: c, source: m.source(nil, "")}
	}
	open := focused.Steps[0]
	return &Parent{original: c, focused: focused, open: open, source: m.source(languageOf(open), document.Text)}
}

// Header returns the includes or imports of a document that a step opens.
func (m *Mutator) Header(open testcase.Step, text string) string {
	return text[:m.parser.Parse(languageOf(open), text).HeaderEnd()]
}

// Text returns the document that the parent's mutants change.
func (p *Parent) Text() string { return p.source.Text }

// source prepares a text for Stage I. Where processes are reused, its header is
// left alone, because a server keeps the work that it did for it.
func (m *Mutator) source(lang *syntax.Language, text string) *stage1.Source {
	tree := m.parser.Parse(lang, text)
	s := &stage1.Source{Lang: lang, Text: text, Tree: tree, Pool: m.pool, FragmentRate: m.FragmentRate}
	if m.Strategy.style == stage2.Living {
		s.From, s.ReuseNames = tree.HeaderEnd(), true
	} else if lang != nil && len(text) >= len(lang.Prelude) && text[:len(lang.Prelude)] == lang.Prelude {
		s.From = len(lang.Prelude)
	}
	if m.Strategy.tokens {
		s.Tree = syntax.Tokenize(text)
	}
	return s
}
