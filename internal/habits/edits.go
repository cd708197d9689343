package habits

import (
	"hash/crc32"
	"strings"
	"unicode/utf8"

	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/testcase"
)

// An EditKind is a way in which a change reaches the server.
type EditKind string

// The kinds of edit. A run of keystrokes is one edit.
const (
	Typed      EditKind = "typed"      // inserted key by key
	Backspaced EditKind = "backspaced" // removed key by key
	Pasted     EditKind = "pasted"     // inserted at once
	Deleted    EditKind = "deleted"    // removed at once
	Replaced   EditKind = "replaced"   // other text put in place of some
	Undone     EditKind = "undone"     // back to an earlier text at once
	Batched    EditKind = "batched"    // several changes in one message
	FullText   EditKind = "fullText"   // the whole document sent again
)

// maxKeys is how many characters an editor may send for one moment of typing:
// it closes brackets, and gathers fast keys into one change.
const maxKeys = 3

// A version identifies a text that a document has had.
type version struct {
	path string
	size int
	sum  uint32
}

func versionOf(path, content string) version {
	return version{path, len(content), crc32.ChecksumIEEE([]byte(content))}
}

// A typist follows the edits of one case.
type typist struct {
	seen map[version]bool
	// cursor is the end of the last edit, which was of kind last.
	cursor testcase.Place
	last   EditKind
}

// edit classifies a step. It is fresh unless it goes on with a run of keystrokes.
func (t *typist) edit(step testcase.Step, before, after string) (kind EditKind, fresh bool) {
	if before == after {
		return "", false
	}
	change := text.Diff(before, after)
	if e := step.Edits[0]; len(step.Edits) == 1 {
		// Within the step's own range, a repeated letter is not mistaken for its neighbour.
		change = text.Diff(before[e.Start:e.End], e.Text)
		change.Start, change.End = change.Start+e.Start, change.End+e.Start
	}
	keys := keystrokes(before[change.Start:change.End], change.Text)
	t.seen[versionOf(step.Path, before)] = true
	switch {
	case step.Full:
		kind = FullText
	case keys == "" && t.seen[versionOf(step.Path, after)]:
		kind = Undone
	case len(step.Edits) > 1:
		kind = Batched
	case keys != "":
		kind = keys
	case change.Start == change.End:
		kind = Pasted
	case change.Text == "":
		kind = Deleted
	default:
		kind = Replaced
	}
	near := t.cursor.Path == step.Path && change.Start-maxKeys <= t.cursor.Offset && t.cursor.Offset <= change.End+maxKeys
	fresh = keys == "" || kind != t.last || !near
	t.cursor, t.last = testcase.Place{Path: step.Path, Offset: change.Start + len(change.Text)}, kind
	return kind, fresh
}

// keystrokes returns Typed or Backspaced for a change that small, else "".
func keystrokes(removed, inserted string) EditKind {
	switch {
	case removed == "" && utf8.RuneCountInString(strings.TrimSpace(inserted)) <= maxKeys: // with any indentation
		return Typed
	case inserted == "" && (utf8.RuneCountInString(removed) == 1 || removed == "\r\n"):
		return Backspaced
	}
	return ""
}
