package control

import (
	"errors"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"github.com/lspproxy/lspproxy/internal/jsonfile"
)

const (
	// allPaused exists while everything is paused. An editor's own file beats it.
	allPaused    = "paused"
	editorPrefix = "editor-"
)

var pauseFormat = jsonfile.Format{Name: "lspproxy-pause", Version: 1}

type pause struct {
	Paused bool `json:"paused"`
	// Birth tells the editor from a later process with the same id.
	Birth string `json:"birth,omitempty"`
}

// Paused reports whether recording is paused for a relay that belongs to these
// processes. An id of 0 is skipped.
func (f Folder) Paused(editors ...int) bool {
	if f == "" {
		return false
	}
	resumed := false
	for _, editor := range editors {
		if p, ok := f.editorPause(editor); ok && p.Paused {
			return true
		} else if ok {
			resumed = true
		}
	}
	_, err := os.Lstat(f.path(allPaused))
	return err == nil && !resumed
}

// editorPause returns what was last asked for an editor. That outlasts the editor,
// whose relays may still be ending, but does not pass to the next owner of its id.
func (f Folder) editorPause(editor int) (p pause, ok bool) {
	path := f.path(editorPrefix + strconv.Itoa(editor))
	if _, err := os.Lstat(path); err != nil || editor <= 0 {
		return p, false
	}
	if err := pauseFormat.Read(path, &p); err != nil {
		return pause{Paused: true}, !errors.Is(err, fs.ErrNotExist) // In doubt, nothing is stored.
	}
	birth := inspect(editor).birth
	return p, birth == p.Birth || birth == ""
}

func (f Folder) setPause(editor int, paused bool) (err error) {
	if editor != 0 {
		return pauseFormat.Write(f.path(editorPrefix+strconv.Itoa(editor)), pause{paused, inspect(editor).birth})
	}
	if paused {
		err = pauseFormat.Write(f.path(allPaused), pause{Paused: true})
	} else {
		err = remove(f.path(allPaused))
	}
	if err != nil {
		return err
	}
	for _, name := range f.names() {
		if strings.HasPrefix(name, editorPrefix) {
			err = errors.Join(err, remove(f.path(name)))
		}
	}
	return err
}

// sweepPauses removes the files of editors that have ended. A month leaves time
// for an editor on another machine that shares the home folder.
func (f Folder) sweepPauses() {
	for _, name := range f.names() {
		id, isEditor := strings.CutPrefix(name, editorPrefix)
		if editor, err := strconv.Atoi(id); isEditor && err == nil && f.olderThan(name, month) {
			if _, ok := f.editorPause(editor); !ok || inspect(editor).birth == "" {
				_ = remove(f.path(name))
			}
		}
	}
}

func (f Folder) names() (names []string) {
	entries, _ := os.ReadDir(string(f)) // No relay has run yet.
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
