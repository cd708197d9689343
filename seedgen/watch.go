package seedgen

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/lspproxy/lspproxy/internal/gunzip"
	"github.com/lspproxy/lspproxy/recorder"
)

const (
	// tick gathers the many writes of a burst of typing into one read.
	tick = 250 * time.Millisecond
	// A session that is silent for abandoned was probably killed, so its state is
	// dropped. If it does go on, it is read again from the start.
	abandoned = time.Hour
	// maxLine is above the longest line that the recorder writes.
	maxLine = 128 << 20
)

// Watch hands emit what [Seeds] would return, and then the new cases of files
// that appear or change, until ctx ends. It never emits a case twice, and holds
// back a running session's last steps until their episode is complete.
//
// It calls emit from the calling goroutine, and returns nil when ctx ends.
func Watch(ctx context.Context, paths []string, log *slog.Logger, emit func(Input)) error {
	notifier, err := fsnotify.NewWatcher()
	if err != nil {
		return fmt.Errorf("cannot watch for new sessions: %w", err)
	}
	defer notifier.Close()
	w := &watcher{
		loader: newLoader(log, withoutRepeats(emit)), notifier: notifier,
		stamps: map[string]fs.FileInfo{}, tails: map[string]*tail{},
	}
	w.session, w.admit, w.enter = w.follow, w.changed, w.watch
	for _, path := range paths {
		if isFile(path) {
			w.watch(filepath.Dir(path))
		}
	}
	if err := w.loadAll(ctx, paths); err != nil && ctx.Err() == nil {
		return err
	}
	w.run(ctx, paths)
	return nil
}

type watcher struct {
	*loader
	notifier *fsnotify.Watcher
	// polling is set once the system refuses to report on a folder.
	polling bool
	stamps  map[string]fs.FileInfo
	tails   map[string]*tail
}

// A tail is a session that may still grow.
type tail struct {
	*cutter
	// offset follows the last whole line, which was written at about written.
	offset  int64
	written time.Time
	ended   bool
}

func (w *watcher) run(ctx context.Context, paths []string) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for stale := false; ctx.Err() == nil; {
		select {
		case <-ctx.Done():
		case <-w.notifier.Events:
			stale = true
		case <-w.notifier.Errors:
			stale = true // Events were lost.
		case <-ticker.C:
			if stale || w.polling {
				w.rescan(ctx, paths)
			}
			stale = false
			for path, t := range w.tails {
				w.release(path, t)
			}
		}
	}
}

func (w *watcher) rescan(ctx context.Context, paths []string) {
	clear(w.sources)
	for _, path := range paths {
		if err := w.load(ctx, path); !errors.Is(err, fs.ErrNotExist) {
			w.skip(err)
		}
	}
}

func (w *watcher) watch(dir string) {
	if err := w.notifier.Add(dir); err != nil && !w.polling {
		w.polling = true
		w.log.Warn(fmt.Sprintf("cannot watch %s, so polling instead: %v", dir, err))
	}
}

// changed reports whether a file has news since the last call. An empty one has
// only just been created.
func (w *watcher) changed(path string) bool {
	now, err := os.Stat(path)
	if err != nil || now.Size() == 0 {
		return false
	}
	old := w.stamps[path]
	w.stamps[path] = now
	if old != nil && (!os.SameFile(old, now) || now.Size() < old.Size()) {
		delete(w.tails, path)
		return true
	}
	return old == nil || old.Size() != now.Size() || !old.ModTime().Equal(now.ModTime())
}

// follow reads what a session has gained.
func (w *watcher) follow(ctx context.Context, path string) error {
	t := w.tails[path]
	if t == nil && !canGrow(path) {
		return w.readEpisodes(ctx, path)
	}
	if t == nil {
		r, err := recorder.Open(path)
		if err != nil {
			return err
		}
		r.Close()
		t = &tail{cutter: newCutter(r.Header)}
		w.tails[path] = t
	}
	t.written = w.stamps[path].ModTime()
	damaged, err := t.read(ctx, path)
	if damaged > 0 {
		w.log.Warn(fmt.Sprintf("%s: skipped %d damaged lines", path, damaged))
	}
	w.release(path, t)
	return err
}

// canGrow reports whether path is there, and not compressed.
func canGrow(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return !gunzip.IsCompressed(bufio.NewReader(file))
}

// release emits the episodes that are complete by now.
func (w *watcher) release(path string, t *tail) {
	silence := time.Since(t.written)
	t.advance(t.at + silence)
	w.emitEpisodes(path, t.cutter)
	if t.ended || silence > abandoned {
		delete(w.tails, path)
	}
}

// read feeds the whole lines after offset. A half-written one waits for its rest.
func (t *tail) read(ctx context.Context, path string) (damaged int, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	if _, err := file.Seek(t.offset, io.SeekStart); err != nil {
		return 0, err
	}
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, maxLine)
	lines.Split(func(data []byte, _ bool) (int, []byte, error) {
		if n := bytes.IndexByte(data, '\n') + 1; n > 0 {
			return n, data[:n], nil
		}
		return 0, nil, nil
	})
	for ctx.Err() == nil && lines.Scan() {
		var event recorder.Event
		if event.UnmarshalJSON(lines.Bytes()) == nil {
			t.feed(event)
			t.ended = event.Kind == recorder.Exit
		} else if t.offset > 0 && len(bytes.TrimSpace(lines.Bytes())) > 0 {
			damaged++
		}
		t.offset += int64(len(lines.Bytes()))
	}
	if err := lines.Err(); err != nil {
		return damaged, fmt.Errorf("the rest of %s: %w", path, err)
	}
	return damaged, nil
}
