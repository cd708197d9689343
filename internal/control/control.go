// Package control lets commands reach a user's running relays.
//
// Each relay listens on a socket in one private folder, and sleeps until it is
// asked something. A pause is a file in that folder, so it also holds for relays
// that start later. A relay listens before it reads those files, and a command
// writes them before it lists the sockets, so neither can miss the other.
package control

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/internal/config"
)

// The states of a relay.
const (
	Recording = "recording"
	Paused    = "paused"
	Off       = "off"
)

// maxNote is a page of text.
const maxNote = 4096

// A Relay is what a running relay says about itself.
type Relay struct {
	PID int `json:"pid"`
	// Editor is the process that initialize names, or else the relay's parent.
	Editor  int    `json:"editor"`
	Server  string `json:"server"`
	Root    string `json:"root"`
	Session string `json:"session"`
	State   string `json:"state"`
	// Reason says why the state is Off.
	Reason string `json:"reason"`
	Marks  int    `json:"marks"`
}

// A Status describes the relays of one editor, or all of the user's.
type Status struct {
	// Paused says whether a relay that started now would be paused.
	Paused bool    `json:"paused"`
	Relays []Relay `json:"relays"`
}

// A Mark is a moment at which something went wrong. All of it is optional.
type Mark struct {
	File string `json:"file,omitempty"`
	// Line and Column count from 1, and Column counts bytes.
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
	Note   string `json:"note,omitempty"`
}

// A Request makes a relay read the pauses again, and then answer. Relays outlive
// upgrades, so members can be added but never changed.
type Request struct {
	// Mark is to be recorded.
	Mark *Mark `json:"mark,omitempty"`
	// File asks whether this document is open.
	File string `json:"file,omitempty"`
}

// A Reply is sent once the request has taken effect.
type Reply struct {
	Relay
	Open bool `json:"open,omitempty"`
}

// A Folder holds the sockets and the pauses.
type Folder string

// UserFolder returns the folder of this user's relays, or "" if there is no home.
func UserFolder() Folder {
	if dir := config.MeetingDir(); dir != "" {
		return Folder(filepath.Join(dir, "relays"))
	}
	return ""
}

func (f Folder) path(name string) string { return filepath.Join(string(f), name) }

// Status describes the relays of the editor with that process id, or all for 0.
func (f Folder) Status(editor int) Status {
	return f.status(editor, f.askAll(editor, Request{}))
}

func (f Folder) status(editor int, answers []answer) Status {
	s := Status{Paused: f.Paused(editor), Relays: []Relay{}}
	for _, a := range answers {
		s.Relays = append(s.Relays, a.Relay)
	}
	return s
}

// SetPaused pauses or resumes an editor's relays, or all for 0, now and to come.
func (f Folder) SetPaused(editor int, paused bool) (Status, error) {
	if f == "" {
		return Status{}, errors.New("there is no home folder in which to note a pause: set HOME")
	}
	if err := f.setPause(editor, paused); err != nil {
		return Status{}, fmt.Errorf("cannot note the pause: %w", err)
	}
	answers := f.askAll(editor, Request{})
	return f.status(editor, answers), failures(answers)
}

// Mark records m in the sessions of an editor's relays, or of all for 0. If some
// of them have its file open, the others are left out.
func (f Folder) Mark(editor int, m Mark) (Status, error) {
	if err := m.settle(); err != nil {
		return Status{}, err
	}
	answers := f.askAll(editor, Request{File: m.File})
	someOpen := slices.ContainsFunc(answers, func(a answer) bool { return a.State == Recording && a.Open })
	marked := false
	for i, a := range answers {
		if a.State == Recording && (a.Open || !someOpen) {
			answers[i] = f.ask(a.socket, Request{Mark: &m})
			marked = marked || answers[i].Marks > a.Marks
		}
	}
	status := f.status(editor, answers)
	if !marked {
		return status, fmt.Errorf("there is no recording to mark: %s", status.whyIdle())
	}
	return status, nil
}

func (m *Mark) settle() (err error) {
	switch {
	case m.Line < 0 || m.Column < 0:
		return errors.New("--line and --column count from 1")
	case m.Line > 0 && m.File == "":
		return errors.New("--line needs --file")
	case m.Column > 0 && m.Line == 0:
		return errors.New("--column needs --line")
	case len(m.Note) > maxNote:
		return fmt.Errorf("the note has %d bytes: shorten it to %d", len(m.Note), maxNote)
	case m.File != "":
		m.File, err = filepath.Abs(m.File)
	}
	m.Note = strings.TrimSpace(m.Note)
	return err
}

func (s Status) whyIdle() string {
	switch {
	case slices.ContainsFunc(s.Relays, func(r Relay) bool { return r.State == Paused }):
		return "it is paused: run lspproxy resume"
	case len(s.Relays) > 0:
		return s.Relays[0].Reason
	default:
		return "have your editor start its server as lspproxy -- SERVER"
	}
}

func failures(answers []answer) error {
	var errs []error
	for _, a := range answers {
		if a.err != nil {
			errs = append(errs, fmt.Errorf("the relay with process id %d has not confirmed: %w: try again, or restart its server", a.PID, a.err))
		}
	}
	return errors.Join(errs...)
}
