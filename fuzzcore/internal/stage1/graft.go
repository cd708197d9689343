package stage1

import (
	"math/rand/v2"
	"strings"

	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/internal/text"
)

// grafting makes an attempt take its new code from the pool, where that has any.
// Real code gets past a server's checks far more often than generated code.
func grafting(try attempt) attempt {
	return func(r *rand.Rand, s *Source) text.Edit {
		if s.FragmentRate == 0 {
			return text.Edit{}
		}
		defer func(rate float64) { s.FragmentRate = rate }(s.FragmentRate)
		s.FragmentRate = 0.9
		return try(r, s)
	}
}

// strayTokens puts a few tokens of real code before a token, or in its place.
// Keywords and punctuation where no rule allows them exercise a parser's recovery.
func strayTokens(r *rand.Rand, s *Source) text.Edit {
	f, ok := s.Pool.pick(r, s.Lang, s.Pool.anyKind(r, s.Lang))
	leaf := pick(r, s.index().leaves)
	if !ok || leaf == 0 {
		return text.Edit{}
	}
	at := s.Tree.Nodes[leaf]
	code := s.adopt(r, f, at.Start)
	var cuts []int
	for i, c := range code {
		if c < 0x80 && c != ' ' && c != '\n' && !joins(code[:i], code[i:]) && (syntax.IsWordByte(byte(c)) || i == 0 || code[i-1] != byte(c)) {
			cuts = append(cuts, i)
		}
	}
	if len(cuts) == 0 {
		return text.Edit{}
	}
	first := r.IntN(len(cuts))
	last := min(first+1+r.IntN(1+r.IntN(5)), len(cuts))
	return s.splice(at.Start, pick(r, []int{at.Start, at.End}), strings.TrimSpace(code[cuts[first]:append(cuts, len(code))[last]]))
}
