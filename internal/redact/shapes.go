package redact

import (
	"iter"
	"strings"
)

func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return isLower(c) || isUpper(c) }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }

// at returns s[i], or 0 outside s.
func at(s string, i int) byte {
	if i < 0 || i >= len(s) {
		return 0
	}
	return s[i]
}

func oneOf(c byte, set string) bool { return c != 0 && strings.IndexByte(set, c) >= 0 }

// after returns the end of the run of letters, digits and extra that starts at i.
func after(s string, i int, extra string) int {
	for i < len(s) && (isAlnum(s[i]) || oneOf(s[i], extra)) {
		i++
	}
	return i
}

// before returns the start of the run of letters, digits and extra that ends at i.
func before(s string, i int, extra string) int {
	for i > 0 && (isAlnum(s[i-1]) || oneOf(s[i-1], extra)) {
		i--
	}
	return i
}

// occurrences yields each offset of part in s.
func occurrences(s, part string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; ; from++ {
			i := strings.Index(s[from:], part)
			if from += i; i < 0 || !yield(from) {
				return
			}
		}
	}
}

// reach bounds how far a rule looks along a line, which keeps minified files linear.
const reach = 4 << 10

func lineStart(s string, i int) int {
	from := max(0, i-reach)
	return from + strings.LastIndexAny(s[from:i], "\r\n") + 1
}

func lineEnd(s string, i int) int {
	to := min(len(s), i+reach)
	if n := strings.IndexAny(s[i:to], "\r\n"); n >= 0 {
		return i + n
	}
	return to
}

// openQuote returns the offset of the quote that is still open at i on its line, or -1.
func openQuote(s string, i int) int {
	open := -1
	for j := lineStart(s, i); j < i; j++ {
		switch {
		case s[j] == '\\':
			j++
		case open >= 0 && s[j] == s[open]:
			open = -1
		case open < 0 && oneOf(s[j], "\"'`"):
			open = j
		}
	}
	return open
}

// quotedOrComment guesses, for any language, whether i is in a string or a comment.
func quotedOrComment(s string, i int) bool {
	line := strings.TrimLeft(s[lineStart(s, i):i], " \t")
	return openQuote(s, i) >= 0 || strings.HasPrefix(line, "* ") || strings.HasPrefix(line, "--") ||
		strings.Contains(line, "//") || strings.Contains(line, "/*") || strings.Contains(line, "# ")
}

// wordlike reports whether s could be words or a number, as people write them in
// code. Such text also occurs by chance.
func wordlike(s string) bool {
	letters, digits, humps := 0, 0, 0
	for i := range len(s) {
		switch c := s[i]; {
		case isDigit(c):
			digits++
		case isLetter(c) || c >= 0x80:
			if letters++; isUpper(c) && isLower(at(s, i-1)) {
				humps++
			}
		case !oneOf(c, " _-./:"):
			return false
		}
	}
	return (letters == 0 || digits == 0) && humps*5 <= len(s)
}

func oneCase(s string) bool { return strings.ToLower(s) == s || strings.ToUpper(s) == s }

// random reports whether s looks drawn by a machine: it keeps changing between
// capitals, small letters and digits.
func random(s string) bool {
	changes := 0
	for i := 1; i < len(s); i++ {
		a, b := s[i-1], s[i]
		if isAlnum(a) && isAlnum(b) && (isDigit(a) != isDigit(b) || isLower(a) && isUpper(b)) {
			changes++
		}
	}
	return changes >= 4 && changes*5 >= len(s) && !strings.Contains(s, " ")
}

// drawn is a stricter random, for a value that has no telling name. The names in code
// have few capitals, or nothing else.
func drawn(s string) bool {
	upper, lower := 0, 0
	for i := range len(s) {
		if isUpper(s[i]) {
			upper++
		} else if isLower(s[i]) {
			lower++
		}
	}
	if upper+lower == len(s) && 2*upper <= lower {
		return false // Short words can make a name that has a capital in four.
	}
	return 3*upper >= lower && 3*lower >= upper && random(s)
}
