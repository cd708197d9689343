package harvest

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/lspproxy/lspproxy/internal/hub"
	"github.com/lspproxy/lspproxy/recorder"
)

const (
	tick = 250 * time.Millisecond
	// quiet is the pause in typing that a session is given, unless it has none for patience.
	quiet, patience = time.Second, time.Minute
	// Each version of a session is sent whole. This bounds what a growing one costs, in
	// bytes a second.
	bandwidth  = 100 << 10
	retryAfter = 10 * time.Second
	// rescanEvery is for file systems that report nothing, as network ones do.
	rescanEvery = time.Minute
)

type watcher struct {
	*harvester
	notifier *fsnotify.Watcher
	// waiting holds since when each file has had news, and resting until when one that
	// was just shared is left alone.
	waiting, resting map[string]time.Time
	// folders holds those in which any new session is wanted.
	folders   map[string]bool
	rescanned time.Time
	// seen has each file's stamp when it was last dealt with, even if that failed.
	seen map[string]string
	away bool
}

// watch shares the sessions, and then each again after it has changed.
func (h *harvester) watch(ctx context.Context) error {
	notifier, err := fsnotify.NewWatcher()
	if err != nil {
		return fmt.Errorf("cannot watch for sessions: %w", err)
	}
	defer notifier.Close()
	w := &watcher{
		harvester: h, notifier: notifier,
		waiting: map[string]time.Time{}, resting: map[string]time.Time{}, folders: map[string]bool{}, seen: map[string]string{},
	}
	w.rescan()
	h.Log.Info("watching for sessions: press Ctrl-C to stop")
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case event := <-notifier.Events:
			w.notice(filepath.Clean(event.Name))
		case <-notifier.Errors:
			w.rescanned = time.Time{} // Events were lost.
		case <-ticker.C:
			if time.Since(w.rescanned) > rescanEvery {
				if w.hub.Check(ctx) != nil {
					w.reopen(ctx)
				}
				w.rescan()
			}
			w.shareDue(ctx)
		}
	}
}

func (w *watcher) rescan() {
	w.rescanned = time.Now()
	for _, path := range w.Paths {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			_ = w.notifier.Add(filepath.Dir(path)) // The next rescan sees what is not reported.
			continue
		}
		// The separator makes the walk enter a folder named by a symbolic link.
		_ = filepath.WalkDir(path+string(filepath.Separator), func(name string, d fs.DirEntry, err error) error {
			if err == nil && d.IsDir() {
				w.folders[filepath.Clean(name)] = true
				_ = w.notifier.Add(name)
			}
			return nil
		})
	}
	maps.DeleteFunc(w.seen, func(path, _ string) bool { return !exists(path) })
	maps.DeleteFunc(w.resting, func(_ string, until time.Time) bool { return time.Now().After(until) })
	for _, path := range w.Paths {
		sessions, _ := recorder.Find(path)
		for _, session := range sessions {
			w.wait(session)
		}
	}
}

func (w *watcher) notice(path string) {
	inFolder := w.folders[filepath.Dir(path)]
	switch info, err := os.Stat(path); {
	case err != nil:
	case info.IsDir() && inFolder:
		w.rescanned = time.Time{}
	case inFolder && strings.Contains(filepath.Base(path), ".jsonl") && !strings.HasPrefix(filepath.Base(path), "."),
		slices.ContainsFunc(w.Paths, func(named string) bool { return filepath.Clean(named) == path }):
		w.wait(path)
	}
}

func (w *watcher) wait(path string) {
	if _, already := w.waiting[path]; !already && !w.inHub(path) {
		w.waiting[path] = time.Now()
	}
}

func (w *watcher) shareDue(ctx context.Context) {
	defer w.saveLedger()
	for _, path := range slices.Sorted(maps.Keys(w.waiting)) {
		info, err := os.Stat(path)
		if err != nil || w.seen[path] == w.stamp(info) || !recorder.IsSession(path) {
			delete(w.waiting, path)
			continue
		}
		if time.Now().Before(w.resting[path]) || time.Since(info.ModTime()).Abs() < quiet && time.Since(w.waiting[path]) < patience {
			continue
		}
		shared := w.result.Shared
		if err := w.tolerate(ctx, w.session(ctx, path)); err != nil {
			if w.reopen(ctx) {
				return
			}
			if !w.away && ctx.Err() == nil {
				w.Log.Warn(err.Error() + ": trying again until it works")
			}
			w.away = true
			sleep(ctx, retryAfter)
			return
		}
		if w.result.Shared > shared {
			w.resting[path] = time.Now().Add(time.Duration(info.Size()/bandwidth) * time.Second)
		}
		w.away, w.seen[path] = false, w.stamp(info)
		delete(w.waiting, path)
	}
}

// reopen connects anew. It reports whether another hub has taken the address, which then
// gets every session. A folder that is gone is not made again: it may only be unmounted.
func (w *watcher) reopen(ctx context.Context) (another bool) {
	now, err := hub.Open(ctx, w.To, hub.Options{Create: hub.IsURL(w.To), Log: w.Log})
	if err != nil {
		return false
	}
	another = now.ID() != w.hub.ID()
	w.hub.Close()
	if w.hub = now; another {
		w.saveLedger()
		w.ledger, w.rescanned = openLedger(w.State, now.ID()), time.Time{}
		clear(w.seen)
	}
	return another
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
