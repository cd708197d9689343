package recorder

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/lspproxy/lspproxy/internal/workspace"
	"github.com/lspproxy/lspproxy/recorder/internal/tree"
)

const (
	// maxWatches leaves most of the 8,192 that Linux may allow a user to the editor.
	// Half go to the shallowest folders, and half to those with copied files.
	maxWatches = 1024
	// settleDelay lets a save by truncating or renaming finish, and lets the
	// messages that came before it be written first.
	settleDelay = 2 * batchDelay
	// changeBudgets is how many snapshot budgets the changes on disk may take. At
	// the default that is a thousand saves of a 30 KB file.
	changeBudgets = 4
)

// run copies the project files, then follows opened files and the disk.
func (s *snapshot) run() {
	var events <-chan fsnotify.Event
	var failures <-chan error
	if watcher, err := fsnotify.NewWatcher(); err != nil {
		s.gap("changes on disk are not recorded: " + err.Error())
	} else {
		defer watcher.Close()
		s.watcher, events, failures = watcher, watcher.Events, watcher.Errors
	}
	s.walk(".", s.copyProjectFile)
	touched := map[string]bool{}
	var settled <-chan time.Time
	for finishing := s.finishing; ; {
		select {
		case <-s.ctx.Done():
			return
		case rel := <-s.queue:
			s.copyAround(rel)
		case err := <-failures:
			s.gap("some changes on disk were missed: " + err.Error())
		case event := <-events:
			rel, err := filepath.Rel(s.root, event.Name)
			if err != nil || !filepath.IsLocal(rel) || event.Op == fsnotify.Chmod || strings.HasSuffix(rel, extension) {
				continue
			}
			rel = filepath.ToSlash(rel)
			if s.watched[rel] && event.Op == fsnotify.Write {
				continue // Windows reports a folder as written when a file in it is.
			}
			if touched[rel] = true; settled == nil {
				settled = time.After(settleDelay)
			}
		case <-s.resumed:
			for rel := range s.copied { // Not every folder is watched.
				touched[rel] = true
			}
			settled = time.After(settleDelay)
		case <-finishing:
			finishing, settled = nil, time.After(settleDelay)
		case <-settled:
			if settled = nil; s.recorder.out.isPaused() {
				continue
			}
			for _, rel := range slices.Sorted(maps.Keys(touched)) {
				s.reconcile(rel)
			}
			clear(touched)
			if finishing == nil {
				for len(s.queue) > 0 {
					s.copyAround(<-s.queue)
				}
				return
			}
		}
	}
}

func (s *snapshot) watch(dir string) {
	if s.watcher != nil && !s.watched[dir] && len(s.watched) < maxWatches && s.tree.Enterable(dir) {
		err := s.watcher.Add(s.tree.Abs(dir))
		if s.watched[dir] = err == nil; errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EMFILE) {
			s.gap("some changes on disk are not recorded: the system's limit on watched folders is reached")
		}
	}
}

// reconcile records whatever has happened at rel, a file or a folder.
func (s *snapshot) reconcile(rel string) {
	info, err := os.Lstat(s.tree.Abs(rel))
	_, wasFolder := s.watched[rel]
	isFolder := err == nil && info.IsDir()
	if wasFolder || isFolder {
		maps.DeleteFunc(s.watched, func(dir string, _ bool) bool { return dir == rel || strings.HasPrefix(dir, rel+"/") })
		for _, file := range slices.Sorted(maps.Keys(s.copied)) {
			if strings.HasPrefix(file, rel+"/") {
				s.copyChange(file)
			}
		}
	}
	if !isFolder {
		s.copyChange(rel)
	} else if s.deep {
		s.watch(rel)
		s.walk(rel, s.copyChange)
	}
}

// copyChange records the present state of a file that matters to servers.
func (s *snapshot) copyChange(rel string) {
	family, isSource := tree.Family(rel)
	if s.copied[rel] == 0 && !isSource && !s.families[family] && !workspace.IsProjectFile(rel) {
		return
	}
	left := changeBudgets*s.budget - s.spentOnChanges
	limit := min(left, s.budget/2, maxMessage)
	text, err := s.read(s.tree.Read, rel, limit)
	if path.Base(rel) == tree.CompileCommands && (errors.Is(err, tree.ErrTooLarge) || err == nil && slices.Contains(s.largeDatabases, rel)) {
		text, err = s.read(s.commands, rel, limit/2)
	}
	switch {
	case err == nil:
		s.watch(path.Dir(rel))
		s.spentOnChanges += s.write(Change, rel, text)
	case errors.Is(err, fs.ErrNotExist) && s.copied[rel] != 0:
		s.copied[rel] = 0
		s.emit(Event{Kind: Remove, Path: rel})
	case errors.Is(err, tree.ErrTooLarge):
		s.gap("some changes on disk were over the budget: raise --snapshot-size")
	}
}
