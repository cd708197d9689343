package reduce

import (
	"regexp"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/testcase"
)

const (
	// maxWindow covers what trees split badly, such as "const T &" or "(int x)".
	maxWindow = 4
	// Windows cost several tries for each token, so longer texts are only bisected.
	maxWindowed = 300
)

// token also splits comments, strings and macros, which trees take as leaves.
var token = regexp.MustCompile(`[\w\x{80}-\x{10FFFF}]+|\S`)

func tokens(s string) (all []span) {
	for _, m := range token.FindAllStringIndex(s, -1) {
		all = append(all, span{m[0], m[1]})
	}
	return all
}

// dropTokens deletes runs of tokens, wherever the nodes begin and end.
func dropTokens(r *reducer, s source) {
	d := r.draft(s)
	all := tokens(d.text)
	if len(all) > maxWindowed {
		bisect(r, all, d.cut)
		return
	}
	for end := len(all); end > 0 && !r.stopped(); end-- {
		for start := max(0, end-maxWindow); start < end; start++ {
			if r.try(d.cut([]span{{all[start].start, all[end-1].end}})) {
				d = r.draft(s)
				all = tokens(d.text)
				end = min(start, len(all)) + 1
				break
			}
		}
	}
}

// A renaming gives a name one letter in every text.
type renaming struct{ from, to string }

func shortenNames(r *reducer) {
	c := r.best
	var names []string
	taken := map[string]bool{}
	for _, s := range sources(c) {
		d := r.draft(s)
		for _, t := range tokens(d.text) {
			word := d.text[t.start:t.end]
			if len(word) > 1 && d.tree.IsIdentifier(d.tree.At(t.start)) && !slices.Contains(names, word) {
				names = append(names, word)
			}
			taken[word] = true
		}
	}
	var renamings []renaming
	for _, name := range names {
		// The initial is the most telling letter, and its case can matter, as in Go.
		letters := "abcdefghijklmnopqrstuvwxyz"
		if 'A' <= name[0] && name[0] <= 'Z' {
			letters = strings.ToUpper(letters)
		}
		if strings.Contains(letters, name[:1]) {
			letters = name[:1] + letters
		}
		if i := strings.IndexFunc(letters, func(l rune) bool { return !taken[string(l)] }); i >= 0 && name != "main" {
			renamings, taken[letters[i:i+1]] = append(renamings, renaming{name, letters[i : i+1]}), true
		}
	}
	bisect(r, renamings, func(chosen []renaming) *testcase.Case { return rename(c, chosen) })
}

func rename(c *testcase.Case, renamings []renaming) *testcase.Case {
	for _, s := range sources(c) {
		content := s.text(c)
		var edits []testcase.Edit
		for _, t := range tokens(content) {
			if i := slices.IndexFunc(renamings, func(n renaming) bool { return n.from == content[t.start:t.end] }); i >= 0 {
				edits = append(edits, testcase.Edit{Start: t.start, End: t.end, Text: renamings[i].to})
			}
		}
		c = s.apply(c, edits)
	}
	return c
}

// trimWords cuts both ends off the words that could not be deleted or renamed,
// for failures that hang on a few characters or on a length.
func trimWords(r *reducer, s source) {
	d := r.draft(s)
	for _, word := range slices.Backward(tokens(d.text)) {
		if d.tree.HasGrammar() && (!d.tree.Nodes[d.tree.At(word.start)].Named || word.end-word.start <= len("double")) {
			continue // A keyword or a short name is better left whole.
		}
		for _, atEnd := range []bool{true, false} {
			word = trim(r, s, word, atEnd)
		}
	}
}

// trim returns what is left of a word. One character shows whether to go on.
func trim(r *reducer, s source, word span, atEnd bool) span {
	for size, first := 1, true; size > 0 && !r.stopped(); first = false {
		content := s.text(r.best)
		if word.end > len(content) || size >= word.end-word.start {
			break
		}
		e := testcase.Edit{Start: word.start, End: word.start + size}
		if atEnd {
			e = testcase.Edit{Start: text.Floor(content, word.end-size), End: word.end}
		}
		for !text.IsBoundary(content, e.End) {
			e.End++
		}
		switch {
		case !r.try(s.apply(r.best, []testcase.Edit{e})):
			size /= 2
		case first:
			word.end += text.Growth(e)
			size = (word.end - word.start) / 2
		default:
			word.end += text.Growth(e)
			size = min(size, (word.end-word.start)/2)
		}
	}
	return word
}

var space = regexp.MustCompile(`\s+`)

// tidySpace removes blank lines and runs of spaces, and narrows the indentation.
func tidySpace(r *reducer, s source) {
	d := r.draft(s)
	gaps := space.FindAllStringIndex(d.text, -1)
	indent := func(gap []int) string { return d.text[max(gap[0], lineStart(d.text, gap[1])):gap[1]] }
	widths := []int{0}
	for _, gap := range gaps {
		if strings.Contains(d.text[gap[0]:gap[1]], "\n") {
			widths = append(widths, len(indent(gap)))
		}
	}
	slices.Sort(widths)
	widths = slices.Compact(widths)
	var edits []testcase.Edit
	for _, gap := range gaps {
		old, tidy := d.text[gap[0]:gap[1]], " "
		switch {
		case gap[0] == 0 || gap[1] == len(d.text) || d.text[gap[1]] == ';' || strings.Contains("{} () []", d.text[gap[0]-1:gap[0]]+d.text[gap[1]:gap[1]+1]):
			tidy = ""
		case strings.Contains(old, "\n") && r.rough:
			tidy = "\n"
		case strings.Contains(old, "\n"):
			margin := indent(gap)
			tidy = "\n" + margin[:min(len(margin), 2*slices.Index(widths, len(margin)))]
		case r.rough && (!syntax.IsWordByte(d.text[gap[0]-1]) || !syntax.IsWordByte(d.text[gap[1]])):
			tidy = ""
		}
		if len(tidy) < len(old) {
			e := text.Diff(old, tidy)
			edits = append(edits, testcase.Edit{Start: gap[0] + e.Start, End: gap[0] + e.End, Text: e.Text})
		}
	}
	bisect(r, edits, d.edited)
}
