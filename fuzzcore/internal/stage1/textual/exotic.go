package textual

import (
	"math/rand/v2"
	"strings"

	"github.com/lspproxy/lspproxy/internal/text"
)

const byteOrderMark = "\uFEFF"

// letters can be part of a name in most languages. Between them they take two,
// three and four bytes, one and two UTF-16 units, and change length with case.
var letters = []string{"é", "ß", "İ", "λ", "я", "世界", "変数", "한", "א", "𝑥", "𠮷", "e\u0301", "a\u0308\u0323"}

// signs are emoji, lone marks, and invisible characters that some programs take
// for spaces or line ends.
var signs = []string{
	"😀", "👩\u200d💻", "🇯🇵", "❤\ufe0f", "→", "“", "\u0301", "\u00a0", "\u0085", "\u200b", "\u2028", "\u202e",
	"\ufffd", "\U0010ffff", byteOrderMark,
}

// Exotic inserts text outside ASCII, or changes the line ends of one line or of
// all, so that bytes, characters and columns no longer agree.
func Exotic(r *rand.Rand, s string, from int) (text.Edit, bool) {
	return attempt(r, s, from, func(r *rand.Rand, s string) text.Edit { return pick(r, exotics)(r, s) })
}

var exotics = []change{
	insertAnywhere(letters), insertAnywhere(signs), extendName,
	// In a string or a comment, the program stays valid.
	insertAfter(`"`, "// ", "/* ", "# "),
	func(_ *rand.Rand, s string) text.Edit {
		if strings.HasPrefix(s, byteOrderMark) {
			return text.Edit{}
		}
		return text.Edit{Text: byteOrderMark}
	},
	changeLineEnd, changeLineEnds,
}

func insertAnywhere(samples []string) change {
	return func(r *rand.Rand, s string) text.Edit {
		at := anywhere(r, s)
		return text.Edit{Start: at, End: at, Text: pick(r, samples)}
	}
}

func extendName(r *rand.Rand, s string) text.Edit {
	at := anywhere(r, s)
	for at < len(s) && (!isWord(s, at-1) || isWord(s, at)) {
		at++
	}
	return text.Edit{Start: at, End: at, Text: pick(r, letters)}
}

func insertAfter(marks ...string) change {
	return func(r *rand.Rand, s string) text.Edit {
		mark := pick(r, marks)
		at, ok := occurrence(r, s, mark)
		if !ok {
			return text.Edit{}
		}
		at += len(mark)
		return text.Edit{Start: at, End: at, Text: pick(r, letters) + pick(r, signs)}
	}
}

// lineEnds has CRLF twice, since people use it, and LF for text that has another.
var lineEnds = []string{"\r\n", "\r\n", "\r", "\n"}

func changeLineEnd(r *rand.Rand, s string) text.Edit {
	at, ok := occurrence(r, s, "\n")
	if !ok {
		return text.Edit{}
	}
	return text.Edit{Start: len(strings.TrimSuffix(s[:at], "\r")), End: at + 1, Text: pick(r, lineEnds)}
}

func changeLineEnds(r *rand.Rand, s string) text.Edit {
	end := pick(r, lineEnds)
	return text.Edit{End: len(s), Text: strings.NewReplacer("\r\n", end, "\r", end, "\n", end).Replace(s)}
}
