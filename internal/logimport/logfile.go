package logimport

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// A logFile is one input, and what it held that is in no session.
type logFile struct {
	name      string
	modified  time.Time
	isSession bool
	formats   map[*format]*tally
	stderr    stderrFacts
}

// A tally counts what a log has in one format.
type tally struct {
	messages, bodiless, lost int
	// lastAsked is the editor's last message without a body.
	lastAsked, firstLoss string
}

func (l *logFile) tally(f *format) *tally {
	if l.formats[f] == nil {
		l.formats[f] = new(tally)
	}
	return l.formats[f]
}

// unused describes each format that gave no message.
func (l *logFile) unused(all bool) (notes []string) {
	byName := func(a, b *format) int { return strings.Compare(a.name, b.name) }
	for _, f := range slices.SortedFunc(maps.Keys(l.formats), byName) {
		switch t := l.formats[f]; {
		case t.messages > 0:
		case t.bodiless > 0:
			note := fmt.Sprintf("this %s log names %s without their bodies", f.name, count(t.bodiless, "message"))
			if t.lastAsked != "" {
				note += fmt.Sprintf(", the editor's last being %.80s", t.lastAsked)
			}
			notes = append(notes, printable(note+": ask for one made with "+f.advice))
		case t.lost > 0:
			notes = append(notes, printable(fmt.Sprintf("no message in the %s format is whole, and %s: ask for the log as a file", f.name, t.firstLoss)))
		case all:
			notes = append(notes, fmt.Sprintf("this %s log has no messages: ask for one made with %s", f.name, f.advice))
		}
	}
	return notes
}

func (l *logFile) warnings() []string {
	notes := l.unused(false)
	for i, note := range notes {
		notes[i] = l.name + ": in a part that was left out, " + note
	}
	return notes
}

// failure says why the log gave no session, if it gave none.
func (l *logFile) failure() error {
	for _, t := range l.formats {
		if t.messages > 0 {
			return nil
		}
	}
	if l.isSession {
		return errors.New("is a session already: give it to show, replay, minimize or fuzz")
	}
	notes := l.unused(false)
	if len(notes) == 0 {
		notes = l.unused(true)
	}
	if len(notes) == 0 {
		notes = []string{"holds no log of Neovim, VS Code, clangd or gopls, and no framed messages: lspproxy import --help says how to get one"}
	}
	if title := l.stderr.crashTitle(); title != "" {
		notes = append(notes, "It shows a crash ("+title+"), but not what led to it")
	}
	return errors.New(strings.Join(notes, ". "))
}

func count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}
