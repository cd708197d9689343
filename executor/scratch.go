package executor

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"go.lsp.dev/uri"

	"github.com/lspproxy/lspproxy/internal/filelock"
	"github.com/lspproxy/lspproxy/internal/workspace"
	"github.com/lspproxy/lspproxy/testcase"
)

const scratchPrefix = "lspproxy-scratch-"

// A scratchArea holds the folders of one target's processes. It lies outside
// the user's projects, because servers look for configuration in parent folders.
type scratchArea struct {
	dir  string
	lock *os.File
}

func newScratchArea() (*scratchArea, error) {
	sweepScratch()
	dir, err := os.MkdirTemp("", scratchPrefix)
	if err != nil {
		return nil, err
	}
	// Servers resolve links, and must see the same paths as we do.
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return nil, err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	lock, err := filelock.Try(filepath.Join(dir, "lock"))
	if err != nil {
		return nil, err
	}
	return &scratchArea{dir: dir, lock: lock}, os.Mkdir(filepath.Join(dir, "servers"), 0o700)
}

// sweepScratch removes what killed runs left. An area is locked before it has
// its servers folder, so one that is just being made is safe.
func sweepScratch() {
	entries, _ := os.ReadDir(os.TempDir())
	for _, entry := range entries {
		dir := filepath.Join(os.TempDir(), entry.Name())
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), scratchPrefix) {
			continue
		}
		if _, err := os.Stat(filepath.Join(dir, "servers")); err != nil {
			continue
		}
		if lock, err := filelock.Try(filepath.Join(dir, "lock")); err == nil {
			(&scratchArea{dir: dir, lock: lock}).remove()
		}
	}
}

func (a *scratchArea) remove() {
	a.lock.Close()
	removeAll(a.dir)
}

// removeAll also removes the read-only folders that toolchains make.
func removeAll(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(p string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			_ = os.Chmod(p, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir) // What is left goes in a later sweep.
}

// A scratch is one process's workspace, home and temporary folder.
type scratch struct {
	dir string
	// files confines our own writes, whatever links the server makes.
	files     *os.Root
	workspace string
	root      string // the workspace, as URIs spell it
	expand    *strings.Replacer
}

func (a *scratchArea) newScratch() (*scratch, error) {
	dir, err := os.MkdirTemp(filepath.Join(a.dir, "servers"), "")
	if err != nil {
		return nil, err
	}
	s := &scratch{dir: dir, workspace: filepath.Join(dir, "workspace")}
	s.root, _ = workspace.FilePath(s.uri("."))
	s.expand = strings.NewReplacer(testcase.Root, filepath.ToSlash(s.workspace), testcase.RootURI, s.uri("."))
	if s.files, err = os.OpenRoot(dir); err != nil {
		return nil, err
	}
	return s, errors.Join(s.files.Mkdir("workspace", 0o700), s.files.Mkdir("home", 0o700), s.files.Mkdir("tmp", 0o700))
}

func (s *scratch) uri(relative string) string {
	return string(uri.File(filepath.Join(s.workspace, filepath.FromSlash(relative))))
}

// write overwrites in place: truncating first makes some file systems flush.
func (s *scratch) write(area, relative, content string) error {
	name := path.Join(area, relative)
	f, err := s.files.OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		_ = s.files.RemoveAll(name) // An earlier case may have had a folder here.
		if err := s.files.MkdirAll(path.Dir(name), 0o700); err != nil {
			return err
		}
		if f, err = s.files.Create(name); err != nil {
			return err
		}
	}
	content = s.expand.Replace(content)
	_, err = f.WriteString(content)
	return errors.Join(err, f.Truncate(int64(len(content))), f.Close())
}

func (s *scratch) remove() {
	s.files.Close()
	removeAll(s.dir)
}

// hide makes the paths in a server's words relative, as they are in a case.
func (s *scratch) hide(words string) string {
	return strings.NewReplacer(s.uri(".")+"/", "", s.workspace+string(filepath.Separator), "").Replace(words)
}
