package stage1

import (
	"math/rand/v2"
	"strings"

	"github.com/lspproxy/lspproxy/internal/grammar"
	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/internal/text"
)

// Generate returns a random program, or "" for a nil language. The pool may be
// nil. It needs no parser, and so also works without cgo.
func Generate(r *rand.Rand, lang *syntax.Language, pool *Pool, fragmentRate float64) string {
	if lang == nil {
		return ""
	}
	const minTokens = 60
	s := &Source{Lang: lang, Pool: pool, FragmentRate: fragmentRate}
	opts := s.options(r, 0)
	opts.Tokens = minTokens + r.IntN(minTokens)
	return lang.Prelude + grammar.For(lang.Name).Program(r, opts)
}

// firstItem adds code to a text that has nothing to mutate.
func (s *Source) firstItem(r *rand.Rand) (text.Edit, bool) {
	g, end := s.grammar(), len(s.Text)
	if g == nil {
		return text.Edit{}, false
	}
	e := s.splice(end, end, "\n"+g.Program(r, s.options(r, end)))
	return e, s.allows(e)
}

// options sets up an expansion for an offset. Sizes from 1 to 32 tokens are
// equally likely on a logarithmic scale.
func (s *Source) options(r *rand.Rand, offset int) grammar.Options {
	const unicodeOneIn = 16
	return grammar.Options{
		Tokens:  1 + r.IntN(2<<r.IntN(5)),
		Indent:  indentAt(s.Text, offset),
		Unicode: s.ReuseNames && r.IntN(unicodeOneIn) == 0,
		Supply: func(kind string, token bool) (string, bool) {
			if token && syntax.IsIdentifierKind(kind) && kind[0] != '_' {
				if name := s.newName(r, kind, offset); name != "" {
					return name, true
				}
			}
			return s.pooled(r, kind, offset)
		},
	}
}

// pooled returns a fragment of a kind, at the source's rate.
func (s *Source) pooled(r *rand.Rand, kind string, offset int) (string, bool) {
	if r.Float64() >= s.FragmentRate {
		return "", false
	}
	f, ok := s.Pool.pick(r, s.Lang, kind)
	if !ok {
		return "", false
	}
	code := s.adopt(r, f, offset)
	if strings.HasSuffix(kind, "comment") {
		code += "\n"
	}
	return code, true
}

// newNode returns the text of a node of some kind for an offset, or "". Like
// may name the rule to make it by.
func (s *Source) newNode(r *rand.Rand, kind string, like *grammar.Expr, offset int) string {
	opts := s.options(r, offset)
	if g := s.grammar(); g != nil {
		return g.Node(r, kind, like, opts)
	}
	code, _ := opts.Supply(kind, true)
	return reindent(code, "", opts.Indent)
}
