package textual

import (
	"math/rand/v2"
	"strings"

	"github.com/lspproxy/lspproxy/internal/text"
)

// Operate applies one of the operators of mutation testing, approximated on
// plain text. If the chosen one does not apply, it tries another.
func Operate(r *rand.Rand, s string, from int) (text.Edit, bool) {
	return attempt(r, s, from, func(r *rand.Rand, s string) text.Edit { return pick(r, operators).apply(r, s) })
}

type operator struct {
	name  string
	apply change
}

var operators = []operator{
	// Comparisons.
	replace("==", "!=", "<", ">", "<=", ">="),
	replace("!=", "==", "<", ">", "<=", ">="),
	replace("<", "==", "!=", ">", "<="),
	replace(">", "==", "!=", "<", ">="),
	replace("<=", "==", "<", ">="),
	replace(">=", "==", ">", "<="),

	// Arithmetic and assignment.
	replace("+", "-", "*", "/", "%"),
	replace("-", "+", "*", "/", "%"),
	replace("*", "+", "-", "/", "%", "**", "&"),
	replace("/", "+", "-", "*", "%"),
	replace("%", "+", "-", "*", "/"),
	replace("++", "--", ""),
	replace("--", "++", ""),
	replace("<<", ">>"),
	replace(">>", "<<"),
	replace("=", "!=", "==", "+=", "=-", "=!"),
	replace("+=", "-=", "*=", "="),

	// Logic and conditions.
	replace("&&", "||", "&", "&& !"),
	replace("||", "&&", "|", "|| !"),
	replace("&", "|", "^", "*", ""),
	replace("and", "or", "and not"),
	replace("or", "and", "or not"),
	replace("!", ""),
	replace("(", "(!", "(-", "(0==1 && ", "(1==1 || "),
	replace("true", "false"),
	replace("false", "true"),
	between("make a condition true", "if (", ")", "if (1==1)"),
	between("make a condition false", "if (", ")", "if (0==1)"),

	// Control flow.
	replace("if", "while"),
	replace("while", "if"),
	replace("else", ""),
	replace("break", "continue"),
	replace("continue", "break"),
	replace("return", ""),
	newLine("disable a statement", "if (0==1)"),
	newLine("insert break", "break;"),
	newLine("insert continue", "continue;"),
	newLine("insert return", "return;"),

	// Constants.
	number("make a number 0", "0"),
	number("make a number 1", "1"),
	number("make a number -1", "-1"),
	number("make a number huge", "18446744073709551616"),
	number("add 1 to a number", "(#+1)"),
	number("take 1 from a number", "(#-1)"),
	between("empty a string", `"`, `"`, `""`),
	between("make an index 0", "[", "]", "[0]"),

	// Deletion.
	between("delete a line", "\n", "\n", "\n"),
	between("delete a statement", ";", ";", ";"),
	between("delete the first statement", "{", ";", "{"),
	between("delete a word", " ", " ", " "),
	between("delete the first word", "\n", " ", "\n"),
	between("delete the first argument", "(", ",", "("),
	between("delete a middle argument", ",", ",", ","),
	between("delete the last argument", ",", ")", ")"),
	between("empty parentheses", "(", ")", "()"),
	between("empty brackets", "[", "]", "[]"),
	between("empty a block", "{", "}", "{}"),
	between("delete the rest of a block", ";", "}", ";}"),
	between("delete a paragraph", "\n\n", "\n\n", "\n\n"),
	between("delete template arguments", "<", ">", ""),

	// Reordering and repetition.
	swap("swap two arguments", "(", ",", ")"),
	swap("swap the first arguments", "(", ",", ","),
	swap("swap middle arguments", ",", ",", ","),
	swap("swap the last arguments", ",", ",", ")"),
	swap("swap words", " ", " ", " "),
	swap("swap statements", ";", ";", ";"),
	swap("swap lines", "\n", "\n", "\n"),
	repeat("repeat an argument", ",", ")"),
	repeat("repeat a statement", ";", ";"),
	repeat("repeat a line", "\n", "\n"),
}

// replace puts one of with in the place of an occurrence of old.
func replace(old string, with ...string) operator {
	return operator{"replace " + old, func(r *rand.Rand, s string) text.Edit {
		at, ok := occurrence(r, s, old)
		if !ok {
			return text.Edit{}
		}
		return text.Edit{Start: at, End: at + len(old), Text: pick(r, with)}
	}}
}

// newLine inserts a line after an existing one, with the same line end.
func newLine(name, line string) operator {
	return operator{name, func(r *rand.Rand, s string) text.Edit {
		at, ok := occurrence(r, s, "\n")
		if !ok {
			return text.Edit{}
		}
		end := "\n"
		if strings.HasSuffix(s[:at], "\r") {
			end = "\r\n"
		}
		return text.Edit{Start: at + 1, End: at + 1, Text: line + end}
	}}
}

// number rewrites a run of digits that starts a word. In with, # stands for it.
func number(name, with string) operator {
	return operator{name, func(r *rand.Rand, s string) (e text.Edit) {
		seen := 0
		for i := range len(s) {
			if isDigit(s[i]) && !isWord(s, i-1) {
				if seen++; r.IntN(seen) == 0 {
					e.Start = i
				}
			}
		}
		if seen > 0 {
			e.End = len(s) - len(strings.TrimLeft(s[e.Start:], "0123456789"))
			e.Text = strings.Replace(with, "#", s[e.Start:e.End], 1)
		}
		return e
	}}
}

// between replaces the text from first to the next last, both included.
func between(name, first, last, with string) operator {
	return delimited(name, []string{first, last}, func([]string) string { return with })
}

// swap exchanges the two pieces of text that three delimiters enclose.
func swap(name, first, middle, last string) operator {
	return delimited(name, []string{first, middle, last}, func(parts []string) string {
		return first + parts[1] + middle + parts[0] + last
	})
}

// repeat doubles a piece of text together with the delimiter before it.
func repeat(name, first, last string) operator {
	return delimited(name, []string{first, last}, func(parts []string) string {
		return first + parts[0] + first + parts[0] + last
	})
}

// delimited finds a random occurrence of the first delimiter and the next of
// each of the others, and rewrites it all given the parts between them.
func delimited(name string, delimiters []string, rewrite func(parts []string) string) operator {
	return operator{name, func(r *rand.Rand, s string) text.Edit {
		at, ok := occurrence(r, s, delimiters[0])
		if !ok {
			return text.Edit{}
		}
		rest, parts := s[at+len(delimiters[0]):], make([]string, len(delimiters)-1)
		for i, delimiter := range delimiters[1:] {
			if parts[i], rest, ok = strings.Cut(rest, delimiter); !ok {
				return text.Edit{}
			}
		}
		return text.Edit{Start: at, End: len(s) - len(rest), Text: rewrite(parts)}
	}}
}

// occurrence picks uniformly among the places where pattern is in s. A keyword
// does not count inside a longer name.
func occurrence(r *rand.Rand, s, pattern string) (at int, ok bool) {
	startsWord, endsWord := isWord(pattern, 0), isWord(pattern, len(pattern)-1)
	for next, seen := 0, 0; ; {
		i := strings.Index(s[next:], pattern)
		if i < 0 {
			return at, seen > 0
		}
		start := next + i
		next = start + len(pattern)
		if startsWord && isWord(s, start-1) || endsWord && isWord(s, next) {
			continue
		}
		if seen++; r.IntN(seen) == 0 {
			at = start
		}
	}
}
