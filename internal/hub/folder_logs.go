package hub

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// pollInterval is for writers on other machines, of which fsnotify hears nothing.
	pollInterval = 500 * time.Millisecond
	// gatherTime bounds how often a busy log is looked through.
	gatherTime = 100 * time.Millisecond
	// lastLine spares readers from ever looking at a file again.
	lastLine = "{\"end\":true}\n"
	finished = -1
	// logSuffix is not that of sessions, which other commands look for in any folder.
	logSuffix = ".ndjson"
)

// A log is a folder with a file for each writer, since appending to one file from
// two machines can lose lines.
func logDir(log string) string { return "logs/" + log }

type logWriter struct {
	file *os.File
	name string
}

func (f *folder) append(_ context.Context, log string, record []byte) error {
	root, err := f.enter()
	if err != nil {
		return err
	}
	defer root.Close()
	f.mu.Lock()
	defer f.mu.Unlock()
	w := f.writers[log]
	if w == nil {
		// The time puts a restarted writer's lines after its earlier ones.
		w = &logWriter{name: logDir(log) + "/" + time.Now().UTC().Format("20060102-150405-") + newID() + logSuffix}
		if w.file, err = f.newFile(root, w.name); err != nil {
			return err
		}
		syncDir(root, logDir(log))
		f.writers[log] = w
	}
	_, err = w.file.Write(append(record[:len(record):len(record)], '\n'))
	if err = errors.Join(err, w.file.Sync(), w.stillIn(root)); err != nil {
		w.file.Close() // Its last line may be cut short, so nothing may follow it.
		delete(f.writers, log)
	}
	return err
}

// stillIn fails for a file that was removed or restored from a copy, to which
// writes succeed and are lost.
func (w *logWriter) stillIn(root *os.Root) error {
	open, err1 := w.file.Stat()
	named, err2 := root.Stat(w.name)
	if err1 != nil || err2 != nil || !os.SameFile(open, named) {
		return ErrAway
	}
	return nil
}

func (f *folder) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, w := range f.writers {
		_, _ = w.file.WriteString(lastLine)
		w.file.Close()
	}
	clear(f.writers)
}

func (f *folder) read(ctx context.Context, log string, at Cursor, follow bool, visit func([]byte) error) error {
	r := logReader{at: at, visit: visit, in: bufio.NewReaderSize(nil, maxRecord+1)}
	if !follow {
		return f.readOnce(ctx, log, r)
	}
	var events <-chan fsnotify.Event
	var problems <-chan error
	watcher, err := fsnotify.NewWatcher()
	if err == nil {
		defer watcher.Close()
		events, problems = watcher.Events, watcher.Errors
	}
	for {
		if watcher != nil && len(watcher.WatchList()) == 0 {
			_ = watcher.Add(filepath.Join(f.dir, logDir(log))) // Polling does without.
		}
		if err := f.readOnce(ctx, log, r); err != nil {
			return err
		}
		earliest := time.Now().Add(gatherTime)
		for timer, waiting := time.NewTimer(pollInterval), true; waiting; {
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-events:
				timer.Reset(time.Until(earliest))
			case <-problems:
			case <-timer.C:
				waiting = false
			}
		}
	}
}

type logReader struct {
	at    Cursor
	visit func([]byte) error
	in    *bufio.Reader
}

func (f *folder) readOnce(ctx context.Context, log string, r logReader) error {
	root, err := f.enter()
	if err != nil {
		return err
	}
	defer root.Close()
	names, err := list(root, logDir(log))
	if len(names) == 0 || err != nil {
		return err
	}
	dir, err := root.OpenRoot(logDir(log))
	if err != nil {
		return err
	}
	defer dir.Close()
	for _, name := range names {
		if r.at[name] != finished && strings.HasSuffix(name, logSuffix) {
			if err := r.readFile(ctx, dir, name); err != nil {
				return err
			}
		}
	}
	return nil
}

// readFile opens the file each time, which makes NFS ask for its true size.
func (r logReader) readFile(ctx context.Context, dir *os.Root, name string) error {
	file, info, err := openRegular(dir, name)
	if errors.Is(err, ErrNotFound) || errors.Is(err, ErrDamaged) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	r.in.Reset(io.NewSectionReader(file, r.at[name], max(0, info.Size()-r.at[name])))
	for ctx.Err() == nil {
		line, err := r.in.ReadSlice('\n')
		switch {
		case errors.Is(err, bufio.ErrBufferFull), string(line) == lastLine:
			r.at[name] = finished // No lspproxy writes a line that long.
			return nil
		case errors.Is(err, io.EOF):
			return nil // The rest of the line is yet to come.
		case err != nil:
			return err
		case bytes.IndexByte(line, 0) >= 0 && time.Since(info.ModTime()).Abs() < time.Minute:
			return nil // NFS can show zeros for a part that has not arrived.
		}
		if record := bytes.TrimSpace(line); len(record) > 0 {
			if err := r.visit(record); err != nil {
				return err
			}
		}
		r.at[name] += int64(len(line))
	}
	return ctx.Err()
}
