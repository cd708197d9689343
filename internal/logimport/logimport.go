// Package logimport turns the logs that editors and servers write into sessions.
//
//	bytes → lines → entries → runs → sessions
//
// A parser recognises each line by itself, so formats can be mixed and a log can
// begin or end anywhere. A router gives each entry to one run of one server, and
// spools it to disk. When the run is over, an audit finds what is missing, and
// the session is written under a name that its content decides.
//
// A log is untrusted. Nothing in it is run or opened, and memory does not grow
// with its length.
package logimport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"
)

const (
	// maxMessage is the largest body that the recorder keeps too.
	maxMessage = 16 << 20
	// maxLine leaves room for a message with escapes of escapes.
	maxLine = 4 * maxMessage
	// maxDepth is five times what the protocol's deepest real values need.
	maxDepth = 500
	// maxRuns is how many servers are followed at once. Each holds a file open.
	maxRuns = 32
	// maxTracked bounds each table of one run: its documents, and its requests.
	maxTracked = 50_000
)

// Options say what to import.
type Options struct {
	// Logs are files, or "-" for Stdin.
	Logs  []string
	Stdin io.Reader
	// Out is the folder for the sessions.
	Out string
	// Workspace, if set, is a copy of the project that the logs are about.
	Workspace string
}

// A Session is one run of one server. Its texts are safe for a terminal.
type Session struct {
	Path   string `json:"path"`
	Log    string `json:"log"`
	Format string `json:"format"`
	// Server is empty if the log gives no hint of it.
	Server   string `json:"server"`
	Editor   string `json:"editor"`
	Messages int    `json:"messages"`
	// Crash is the title of the crash in the log, if it has one.
	Crash string `json:"crash,omitempty"`
	// Missing says what the log lacks, and what stands in for it.
	Missing []string `json:"missing"`
	// Existed is set if an earlier import has written the session.
	Existed bool `json:"existed"`
	// Replayable is set if the editor opens a document or asks something.
	Replayable bool `json:"replayable"`
	// HasPreset is set if the session runs without being given a server.
	HasPreset bool `json:"-"`

	order int
}

// A Result is what came of all the logs.
type Result struct {
	Sessions []Session
	// Warnings are about the parts of logs that are in no session.
	Warnings []string
}

// Import writes a session for each run of a server in the logs. A log that gives
// none is an error, which does not stop the others.
func Import(ctx context.Context, opts Options) (Result, error) {
	files, err := listCheckout(opts.Workspace)
	if err != nil {
		return Result{}, err
	}
	r := &router{writer: writer{dir: opts.Out, checkout: files}}
	defer r.discard()
	var errs []error
	var warnings []string
	for _, name := range opts.Logs {
		log := &logFile{name: name, modified: time.Now(), formats: map[*format]*tally{}}
		err := r.readLog(ctx, log, opts.Stdin)
		if stop := errors.Join(r.err, ctx.Err()); stop != nil {
			return Result{Sessions: r.sessions()}, stop
		}
		if err == nil {
			err = log.failure()
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", log.name, err))
		} else {
			warnings = append(warnings, log.warnings()...)
		}
	}
	r.finish(func(*run) bool { return true })
	return Result{r.sessions(), warnings}, errors.Join(append(errs, r.err)...)
}

func (r *router) readLog(ctx context.Context, log *logFile, in io.Reader) error {
	if log.name == "-" {
		log.name = "standard input"
	} else {
		file, err := os.Open(log.name)
		if err != nil {
			return fmt.Errorf("%w: name a log, or - for standard input", errors.Unwrap(err))
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil && info.IsDir() {
			return errors.New("is a folder: name the logs in it")
		} else if err == nil {
			log.modified = info.ModTime()
		}
		in = file
	}
	p := newParser(log, r.push)
	err := eachLine(in, func(line string, tooLong bool) bool {
		p.feed(line, tooLong)
		return r.err == nil && ctx.Err() == nil
	})
	p.end()
	r.drain()
	// The other direction of a raw stream can be in the next file.
	r.finish(func(run *run) bool { return !run.format.twoFiles || run.turns > 0 })
	return err
}
