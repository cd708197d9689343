package mutate

import (
	"math/rand/v2"
	"path"
	"slices"
	"sync"

	"github.com/lspproxy/lspproxy/fuzzcore/internal/choose"
	"github.com/lspproxy/lspproxy/internal/idioms"
	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/internal/workspace"
	"github.com/lspproxy/lspproxy/testcase"
)

// A phrasebook holds one language's idioms.
type phrasebook struct {
	// anywhere can follow other code. The others need the top of a file for their imports.
	anywhere, atTop []string
}

// phrasebook also makes fragments of the idioms, the first time.
func (e *Engine) phrasebook(lang *syntax.Language, parser *syntax.Parser) phrasebook {
	if !lang.HasGrammar() || e.Strategy.tokens {
		return phrasebook{}
	}
	read, _ := e.phrasebooks.LoadOrStore(lang, sync.OnceValue(func() (p phrasebook) {
		for _, idiom := range idioms.Of(lang.Name) {
			program := lang.Prelude + idiom
			tree := e.mine(lang, program, parser)
			if lang.Prelude == "" || tree.HeaderEnd() <= len(lang.Prelude) {
				p.anywhere = append(p.anywhere, idiom)
			} else {
				p.atTop = append(p.atTop, idiom)
			}
		}
		return p
	}))
	return read.(func() phrasebook)()
}

// some returns n idioms that can follow other code.
func (p phrasebook) some(r *rand.Rand, n int) (code string) {
	for range n {
		code += "\n" + choose.One(r, p.anywhere)
	}
	return code
}

// changedIdioms puts some idioms in place of the document's body, and then changes
// them. So however far the corpus drifts, some cases are nearly correct.
func changedIdioms(least, most int) func(*draft) bool {
	return func(d *draft) bool {
		book := d.phrasebook(d.source.Lang, d.parser)
		if len(book.anywhere) == 0 {
			return false
		}
		count := least + d.r.IntN(most-least+1)
		e := text.Edit{Start: d.source.From, End: len(d.text), Text: book.some(d.r, count)}
		return d.changeAfresh(e, count*(d.few()-d.r.IntN(2)))
	}
}

// idiomAlone starts the document afresh from an idiom, with only its imports. In the first
// round, the idioms stay as they are.
func idiomAlone(d *draft) bool {
	book := d.phrasebook(d.source.Lang, d.parser)
	if len(book.anywhere) == 0 {
		return false
	}
	choices := append([]string{choose.One(d.r, book.anywhere)}, book.atTop...)
	return d.startAfresh("\n"+choices[d.turn%len(choices)], min(d.turn/len(choices), d.r.IntN(2)))
}

func loneIdioms(m *Mutator, lang *syntax.Language) int {
	book := m.phrasebook(lang, m.parser)
	return min(1, len(book.anywhere)) + len(book.atTop)
}

// startAfresh makes some code the whole document, with up to n changes. The files beside
// it go, as they would miss what it held, and some analysers need a whole package right.
func (d *draft) startAfresh(code string, n int) bool {
	d.Case.Files = slices.DeleteFunc(d.Case.Files, func(f testcase.File) bool {
		return f.Path != d.path && path.Dir(f.Path) == path.Dir(d.path) && path.Ext(f.Path) == path.Ext(d.path) && !workspace.IsProjectFile(f.Path)
	})
	d.Case.Observed = nil
	return d.changeAfresh(text.Edit{Start: d.preludeEnd(), End: len(d.text), Text: code}, n)
}

// preludeEnd returns the end of what a language wants first in every file, such as
// a package clause, which must agree with the neighbouring files.
func (d *draft) preludeEnd() int {
	if tree := d.source.Tree; d.source.Lang.Prelude != "" {
		for i := range tree.Children(0) {
			if !tree.IsComment(i) {
				return min(tree.Nodes[i].End, d.source.From)
			}
		}
	}
	return 0
}

// changeAfresh lands new code, and then up to n changes to it.
func (d *draft) changeAfresh(code text.Edit, n int) bool {
	d.rewrite(code)
	d.changed = nil
	d.rewrite(d.proposeMany(n)...)
	return d.finish()
}
