package grammar

import (
	"math/rand/v2"
	"regexp/syntax"
	"strings"
)

// A writer lays tokens out as a person roughly would.
type writer struct {
	text   []byte
	indent string // of the place that the text is for
	levels int    // of further indentation
	glued  bool
	closed bool // the last token ended a statement or a block
}

func (w *writer) String() string { return string(w.text) }

func (w *writer) last() byte {
	if len(w.text) == 0 {
		return 0
	}
	return w.text[len(w.text)-1]
}

func (w *writer) token(s string) {
	if s == "" {
		return
	}
	switch last := w.last(); {
	case last == '\n':
		w.text = append(append(w.text, w.indent...), strings.Repeat("    ", w.levels)...)
	case w.glued, last == 0, s == ",", s == ";":
	case last == '(' && s[0] != '*', s == ")" && last != '*': // (* and *) can be tokens
	default:
		w.text = append(w.text, ' ')
	}
	w.text, w.glued, w.closed = append(w.text, s...), false, s == ";" || s == "}"
}

// fragment writes text of any number of lines, at the current indentation.
func (w *writer) fragment(s string) {
	for line := range strings.Lines(s) {
		w.token(line)
	}
	w.closed = !strings.HasPrefix(s, `\`) && (w.last() == ';' || w.last() == '}') // not for an escape
}

func (w *writer) newline() {
	if w.last() != '\n' {
		w.text = append(w.text, '\n')
	}
}

func (w *writer) layout(op op) {
	switch op {
	case opGlue:
		w.glued = true
	case opNewline:
		w.newline()
	case opIndent:
		w.levels++
		w.newline()
	case opDedent:
		w.levels = max(w.levels-1, 0)
		w.newline()
	}
}

// sample appends a short string that a pattern matches.
func sample(out []rune, r *rand.Rand, re *syntax.Regexp, unicode bool) []rune {
	count := 1
	switch re.Op {
	case syntax.OpLiteral:
		return append(out, re.Rune...)
	case syntax.OpCharClass:
		return append(out, sampleClass(r, re.Rune, unicode))
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return append(out, sampleClass(r, []rune{' ', '\U0010ffff'}, unicode))
	case syntax.OpAlternate:
		return sample(out, r, re.Sub[r.IntN(len(re.Sub))], unicode)
	case syntax.OpQuest:
		count = r.IntN(2)
	case syntax.OpStar:
		count = r.IntN(3)
	case syntax.OpPlus:
		count = 1 + r.IntN(3)
	case syntax.OpRepeat:
		count = re.Min + r.IntN(max(re.Max-re.Min, 0)+1)
	}
	for range count {
		for _, sub := range re.Sub {
			out = sample(out, r, sub, unicode)
		}
	}
	return out
}

// sampleClass picks a character from pairs of bounds. A wide class means "any
// text", and there only letters are sure not to end the token or the one around it.
func sampleClass(r *rand.Rand, bounds []rune, unicode bool) rune {
	const wide = 0x2000
	if bounds[len(bounds)-1] > wide {
		letters := []rune("abcxyz")
		if unicode {
			letters = []rune("aéß世𝒳") // of every length in UTF-8 and UTF-16
		}
		c := letters[r.IntN(len(letters))]
		for i := 0; i < len(bounds); i += 2 {
			if bounds[i] <= c && c <= bounds[i+1] {
				return c
			}
		}
	}
	i := 2 * r.IntN(len(bounds)/2)
	if bounds[i] < ' ' && bounds[len(bounds)-1] == ' ' {
		return ' ' // of all white space
	}
	return bounds[i] + r.Int32N(bounds[i+1]-bounds[i]+1)
}
