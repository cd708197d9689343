// Package shim makes executables that stand in for a server, for editors that take
// only a path, and sees through them.
//
// A shim is a script that runs `lspproxy -- ITSELF ARGS`. Whatever starts a server
// asks [Resolve] for the real program, so lspproxy never runs a shim.
package shim

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/lspproxy/lspproxy/internal/atomicfile"
)

// maxSize holds the script with three paths of the longest kind.
const maxSize = 64 << 10

// ErrNotShim is the cause when a file is something else.
var ErrNotShim = errors.New("not an lspproxy shim")

// A Shim is what a script has been told.
type Shim struct {
	// Relay is the absolute path of lspproxy.
	Relay string
	// Server is an absolute path, or a name to look for on PATH at each start.
	Server string
	// Sessions is the folder to record into. Empty leaves that to the settings.
	Sessions string
}

// Self returns the path by which editors should run this program. That is the one
// on PATH if it leads here, because a package manager's link outlasts upgrades.
func Self() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("cannot tell where lspproxy is installed: %w", err)
	}
	if path, err := exec.LookPath("lspproxy"); err == nil && SameFile(path, self) {
		return path, nil
	}
	return self, nil
}

// Path returns where the shim for name goes in dir.
func Path(dir, name string) string {
	if runtime.GOOS == "windows" {
		name = strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".cmd") + ".cmd"
	}
	return filepath.Join(dir, name)
}

// Write makes a shim in dir, and returns its absolute path. It replaces only
// another shim. An empty s.Server means name.
func Write(dir, name string, s Shim) (string, error) {
	if !isName(name) || name == "" || name == "." || name == ".." {
		return "", fmt.Errorf("%q is not a file name: give the server's name, and its path with --server", name)
	}
	path, err := filepath.Abs(Path(dir, name))
	if err != nil {
		return "", err
	}
	if s, err = s.anchored(name); err != nil {
		return "", err
	}
	if filepath.Base(Path("", "lspproxy")) == filepath.Base(path) {
		return "", errors.New("lspproxy is not a server: name the one to record, as in lspproxy shim clangd")
	}
	if info, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		if err != nil {
			return "", fmt.Errorf("cannot write the shim: %w: choose another folder with --out", err)
		}
		if !info.Mode().IsRegular() || !Is(path) {
			return "", fmt.Errorf("%s exists and is not a shim, so it was left alone: choose another folder with --out", path)
		}
	}
	if err = os.MkdirAll(filepath.Dir(path), 0o777); err == nil {
		err = atomicfile.WriteProgram(path, []byte(dialectFor(runtime.GOOS).script(s)))
	}
	if err != nil {
		return "", fmt.Errorf("cannot write the shim: %w: choose another folder with --out", err)
	}
	return path, nil
}

// anchored returns s with paths that hold in any working directory, and a server
// that is no shim.
func (s Shim) anchored(name string) (_ Shim, err error) {
	if s.Server == "" {
		s.Server = name
	}
	if inner, err := Read(s.Server); err == nil && !isName(s.Server) {
		s.Server = inner.Server
	}
	if !isName(s.Server) {
		if _, err := exec.LookPath(s.Server); err != nil {
			return s, fmt.Errorf("the server %s cannot be run: %w: give --server an executable file", s.Server, errors.Unwrap(err))
		}
		if s.Server, err = filepath.Abs(s.Server); err != nil {
			return s, err
		}
	}
	if s.Sessions != "" {
		s.Sessions, err = filepath.Abs(s.Sessions)
	}
	return s, err
}

// Read returns what the shim at path has been told.
func Read(path string) (Shim, error) {
	// Opening a named pipe would block.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxSize {
		return Shim{}, ErrNotShim
	}
	f, err := os.Open(path)
	if err != nil {
		return Shim{}, ErrNotShim
	}
	defer f.Close()
	data, _ := io.ReadAll(io.LimitReader(f, maxSize)) // What is missing fails to parse.
	s, err := parse(string(data))
	if err != nil {
		return Shim{}, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

// Is reports whether path is a shim, even one that is damaged or too new.
func Is(path string) bool {
	_, err := Read(path)
	return !errors.Is(err, ErrNotShim)
}

// isName reports whether program is looked for on PATH.
func isName(program string) bool {
	return !strings.ContainsRune(program, '/') && !strings.ContainsRune(program, filepath.Separator)
}

// SameFile reports whether two paths lead to one existing file.
func SameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
