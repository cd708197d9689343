// Package recorder writes and reads session files.
//
// A session is JSON Lines: a [Header], then one [Event] a line. The file is
// only appended to, and any prefix of it that includes the header is a valid
// session. It never holds the environment.
package recorder

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"
	"unicode/utf8"
)

const (
	formatName    = "lspproxy-session"
	formatVersion = 1
	extension     = ".jsonl"
)

// A Header is the first line of a session.
type Header struct {
	// Started is the time from which events count.
	Started time.Time `json:"started"`
	// Command is the server's command line. In a session from elsewhere it is
	// data, and not safe to run.
	Command []string `json:"command"`
	// Dir is the server's working directory.
	Dir string `json:"cwd"`
}

type plainHeader Header

type wireHeader struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	plainHeader
}

// MarshalJSON returns the header's line, with the format's name and version.
func (h Header) MarshalJSON() ([]byte, error) {
	return json.Marshal(wireHeader{formatName, formatVersion, plainHeader(h)})
}

// A Kind says what an event is. Ignore kinds that you do not know.
type Kind string

// The kinds of event.
const (
	// Client is a Message from the editor.
	Client Kind = "client"
	// Server is a Message from the server.
	Server Kind = "server"
	// Stderr is Text from the server's standard error.
	Stderr Kind = "stderr"
	// Stray is Text that From sent and that is not a JSON message.
	Stray Kind = "stray"
	// File is the Text that the workspace file at Path had from the start.
	// Files are read in the background, so this can follow messages that
	// depend on it. It comes at most once for a path, before any Change.
	File Kind = "file"
	// Change is the Text of the file at Path after it was created or written.
	Change Kind = "change"
	// Remove says that the file at Path left the disk.
	Remove Kind = "remove"
	// Alias gives as Text the workspace root's real path, if the editor's leads
	// through a link. Build tools write either.
	Alias Kind = "alias"
	// Gap marks something that was not recorded. Text says what and why.
	Gap Kind = "gap"
	// Mark is a moment that the user pointed out, with a note as Text. It may have
	// a Path, Line and Column.
	Mark Kind = "mark"
	// Pause says that nothing is stored from here until Resume.
	Pause Kind = "pause"
	// Resume ends a pause. The messages right after it are made up, or were held
	// back, to bring the session in step with the editor.
	Resume Kind = "resume"
	// Mask says that files are excluded, so later strings may be replaced.
	Mask Kind = "mask"
	// Exit is the server's end, with its Status and Signal.
	Exit Kind = "exit"
)

// An Event is a line of a session after the header.
type Event struct {
	// At is the time since the session started, to the microsecond.
	At   time.Duration `json:"-"`
	Kind Kind          `json:"kind"`
	// From is Client or Server in a Stray event, and in a Gap of one message.
	From Kind `json:"from,omitempty"`
	// Path is relative to the workspace root, has forward slashes, and never
	// leads out of the root.
	Path string `json:"path,omitempty"`
	// Line and Column count from 1, and Column counts bytes.
	Line   int `json:"line,omitempty"`
	Column int `json:"column,omitempty"`
	// Text need not be valid UTF-8.
	Text string `json:"text,omitempty"`
	// Status is the exit status, which is 128 plus the number after a signal.
	Status int `json:"-"`
	// Signal describes the signal that ended the server, if one did.
	Signal string `json:"signal,omitempty"`
	// Crashed is set in an Exit that the editor did not ask for.
	Crashed bool `json:"crashed,omitempty"`
	// Message is the body of a message: valid JSON, but not always JSON-RPC.
	Message json.RawMessage `json:"msg,omitempty"`
}

type plainEvent Event

type wireEvent struct {
	Milliseconds float64 `json:"t"`
	plainEvent
	Status *int `json:"status,omitempty"`
	// Data stands in for text that JSON strings cannot hold.
	Data []byte `json:"data,omitempty"`
}

// MarshalJSON returns the event's line.
func (e Event) MarshalJSON() ([]byte, error) {
	w := wireEvent{Milliseconds: milliseconds(e.At), plainEvent: plainEvent(e)}
	if !utf8.ValidString(e.Text) {
		w.Text, w.Data = "", []byte(e.Text)
	}
	if e.Kind == Exit {
		w.Status = &e.Status
	}
	return json.Marshal(w)
}

// UnmarshalJSON reads and validates an event's line.
func (e *Event) UnmarshalJSON(line []byte) error {
	var w wireEvent
	if err := json.Unmarshal(line, &w); err != nil {
		return err
	}
	*e = Event(w.plainEvent)
	e.At = time.Duration(w.Milliseconds*1000+0.5) * time.Microsecond
	if w.Data != nil {
		e.Text = string(w.Data)
	}
	if w.Status != nil {
		e.Status = *w.Status
	}
	switch e.Kind {
	case "":
		return errors.New("the event has no kind")
	case Client, Server:
		if e.Message == nil {
			return errors.New("the event has no message")
		}
	case File, Change, Remove:
		if !fs.ValidPath(e.Path) || e.Path == "." || !filepath.IsLocal(e.Path) {
			return fmt.Errorf("the path %.100q is not inside the workspace", e.Path)
		}
	}
	return nil
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
