package mutate

import (
	"sync"

	"github.com/lspproxy/lspproxy/fuzzcore/internal/choose"
	"github.com/lspproxy/lspproxy/internal/idioms"
	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/internal/text"
)

// A phrasebook holds one language's idioms.
type phrasebook struct {
	// anywhere can follow other code. The rest need the top of a file for their imports.
	anywhere, all []string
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
			if p.all = append(p.all, idiom); lang.Prelude == "" || tree.HeaderEnd() <= len(lang.Prelude) {
				p.anywhere = append(p.anywhere, idiom)
			}
		}
		return p
	}))
	return read.(func() phrasebook)()
}

// changedIdioms puts some idioms in place of the document's body, and then changes
// them. So however far the corpus drifts, some cases are nearly correct.
func changedIdioms(least, most int) func(*draft) bool {
	return func(d *draft) bool {
		book := d.phrasebook(d.source.Lang, d.parser)
		if len(book.anywhere) == 0 {
			return false
		}
		e := text.Edit{Start: d.source.From, End: len(d.text)}
		count := least + d.r.IntN(most-least+1)
		for range count {
			e.Text += "\n" + choose.One(d.r, book.anywhere)
		}
		return d.changeAfresh(e, count*d.few())
	}
}

// idiomAlone starts the document afresh from an idiom, with only its imports.
func idiomAlone(d *draft) bool {
	book := d.phrasebook(d.source.Lang, d.parser)
	if len(book.all) == 0 {
		return false
	}
	return d.changeAfresh(text.Edit{Start: d.preludeEnd(), End: len(d.text), Text: "\n" + choose.One(d.r, book.all)}, d.r.IntN(2))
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
