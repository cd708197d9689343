package logimport

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/lspproxy/lspproxy/internal/exitcode"
	"github.com/lspproxy/lspproxy/internal/preset"
	"github.com/lspproxy/lspproxy/internal/servers"
	"github.com/lspproxy/lspproxy/recorder"
)

var unsafeInName = regexp.MustCompile(`^\W+|[^\w.-]+`)

// A writer makes sessions of runs.
type writer struct {
	dir      string
	checkout *checkout
}

func (w writer) write(r *run) (Session, error) {
	a := newAudit(r.format)
	for e := range r.events() {
		a.add(e)
	}
	a.stderr.add("\n")
	fix := newRepair(a, w.checkout)
	header := recorder.Header{Started: r.clock.started(r.channel.log.modified), Dir: cmp.Or(a.stderr.workDir, fix.root)}
	var guess []string
	header.Command, guess = r.commandAfter(a)
	s := Session{
		Log: r.channel.log.name, Format: r.format.name, Server: printable(servers.Name(header.Command)), Editor: printable(a.editor),
		Messages: a.messages + len(fix.first) + len(fix.opens), Crash: a.stderr.crashTitle(), Missing: []string{},
		Replayable: fix.replayable, HasPreset: preset.For(header.Command).Name() != "", order: r.startedAt,
	}
	// VS Code stops a server that is slow to exit.
	if r.exit != nil && exitcode.Failed(r.exit.Status) && !a.exited {
		r.exit.Crashed = true
		s.Crash = cmp.Or(s.Crash, "the server ended with "+cmp.Or(printable(r.exit.Signal), fmt.Sprint("status ", r.exit.Status)))
	}
	for _, note := range slices.Concat(fix.gaps, a.damage(), a.ending(), guess, fix.notes) {
		s.Missing = append(s.Missing, printable(note))
	}
	err := w.save(&s, header, func(put func(recorder.Event)) error {
		fix.apply(r, put)
		return r.spool.err
	})
	return s, err
}

// commandAfter returns the server's command, and a note if that is a guess.
func (r *run) commandAfter(a *audit) (command, notes []string) {
	if len(r.command) == 0 && (r.title == "" || r.title == "clangd") {
		r.command = a.stderr.argv
	}
	if r.title = cmp.Or(r.title, a.signature); r.twin != nil {
		r.title = cmp.Or(r.title, r.twin.format.server)
	}
	if command = r.knownCommand(); len(command) > 0 {
		return command, nil
	}
	languages := a.languages
	for _, u := range a.uses {
		languages = append(languages, languageOf(u.uri))
	}
	if command = guessCommand(languages); command == nil {
		return []string{}, []string{"the log does not name its server: give it after --"}
	}
	return command, []string{"the log does not name its server: " + command[0] + " is a guess, and -- SERVER runs another"}
}

// apply gives put the run's events with the repairs among them.
func (r *repair) apply(run *run, put func(recorder.Event)) {
	for _, note := range r.gaps {
		put(recorder.Event{Kind: recorder.Gap, Text: note})
	}
	for _, e := range r.first {
		put(e)
	}
	var last recorder.Event
	filesAfter := func(at int) {
		for _, e := range r.files[:when(at == r.filesAt, len(r.files))] {
			e.At = last.At
			put(e)
		}
	}
	at := 0
	filesAfter(at)
	for last = range run.events() {
		at++
		if open, ok := r.opening(at, last); ok {
			put(open)
		}
		put(last)
		filesAfter(at)
	}
	if run.exit != nil {
		run.exit.At = last.At
		put(*run.exit)
	}
}

// save names the file by a hash of all but its start time, which can come from
// the clock. So a second import finds it there, and never replaces anything.
func (w writer) save(s *Session, header recorder.Header, events func(put func(recorder.Event)) error) error {
	file, err := createTemp(w.dir)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	out, sum := bufio.NewWriterSize(file, 64<<10), sha256.New()
	err = json.NewEncoder(out).Encode(header)
	fmt.Fprintf(sum, "%q", header.Command)
	encoder := json.NewEncoder(io.MultiWriter(out, sum))
	readErr := events(func(e recorder.Event) {
		if err == nil {
			err = encoder.Encode(e)
		}
	})
	if err := cmp.Or(readErr, err, out.Flush(), file.Close()); err != nil {
		return cannotWrite(err)
	}
	stem := fmt.Sprintf("%.40s-%x", cmp.Or(unsafeInName.ReplaceAllString(s.Server, ""), "server"), sum.Sum(nil)[:6])
	s.Path = filepath.Join(w.dir, stem+".jsonl")
	if packed := s.Path + ".gz"; recorder.IsSession(packed) {
		s.Path = packed // The relay compresses old sessions in its folder.
	}
	if _, err := os.Lstat(s.Path); errors.Is(err, os.ErrNotExist) {
		return cannotWrite(os.Rename(file.Name(), s.Path))
	}
	if s.Existed = true; !recorder.IsSession(s.Path) {
		return cannotWrite(fmt.Errorf("%s is in the way", s.Path))
	}
	return nil
}
