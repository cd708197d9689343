package hub

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"
)

const markerFile = "hub.json"

// A folder is a hub for many writers without locks, which network file systems do not
// keep well: a file is renamed or linked into place whole, or has only one writer.
type folder struct {
	dir, id string
	// mode is the folder's own, which all in it take, so one chmod says who shares it.
	mode fs.FileMode

	mu      sync.Mutex
	writers map[string]*logWriter
}

func openFolder(dir string, create bool) (backend, string, error) {
	if create {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, "", fmt.Errorf("%w: name a folder that you can write to", err)
		}
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, "", err
	}
	defer root.Close()
	info, err := root.Stat(".")
	if err != nil {
		return nil, "", err
	}
	f := &folder{dir: dir, mode: info.Mode() & (fs.ModePerm | fs.ModeSetgid), writers: map[string]*logWriter{}}
	// The marker is written first, so what is listed before it is missed is no hub's.
	names, err := list(root, ".")
	if err != nil {
		return nil, "", err
	}
	data, err := readMarker(root)
	switch {
	case !errors.Is(err, ErrNotFound):
	case slices.ContainsFunc(names, func(name string) bool { return name != "lost+found" }):
		err = errors.New("it holds other files, and no hub: name a new folder")
	case !create:
		err = errEmpty
	default:
		if err = f.create(root, markerFile, newMarker()); err == nil || errors.Is(err, errConflict) {
			data, err = readMarker(root)
		}
	}
	if err == nil {
		f.id, err = parseMarker(data)
	}
	return f, f.id, err
}

// enter opens the folder anew for each operation, as it may have been mounted again.
// No link in it leads out of the root.
func (f *folder) enter() (*os.Root, error) {
	root, err := os.OpenRoot(f.dir)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrAway, err)
	}
	if data, _ := readMarker(root); !bytes.Contains(data, []byte(f.id)) {
		root.Close()
		return nil, fmt.Errorf("%w: its %s is gone", ErrAway, markerFile)
	}
	return root, nil
}

func (f *folder) check(context.Context, string) error {
	root, err := f.enter()
	if err == nil {
		root.Close()
	}
	return err
}

// list returns the names in a folder, which need not exist, without those of
// unfinished files.
func list(root *os.Root, dir string) ([]string, error) {
	f, err := root.OpenFile(dir, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, asDamage(err, dir, "folder")
	}
	defer f.Close()
	names, err := f.Readdirnames(-1)
	if err != nil {
		return nil, asDamage(err, dir, "folder")
	}
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, ".") }), nil
}

// openRegular does not wait for a pipe that was put in a file's place.
func openRegular(root *os.Root, name string) (*os.File, fs.FileInfo, error) {
	info, err := root.Lstat(name)
	var f *os.File
	if err == nil && info.Mode().IsRegular() {
		if f, err = root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0); err == nil {
			if info, err = f.Stat(); err == nil && info.Mode().IsRegular() {
				return f, info, nil
			}
			f.Close()
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, ErrNotFound
	}
	return nil, nil, asDamage(err, name, "file")
}

// asDamage tells what is wrong with one name from what is wrong with the file system.
func asDamage(err error, name, kind string) error {
	if _, bySystem := errors.AsType[syscall.Errno](err); !bySystem ||
		errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP) {
		return fmt.Errorf("%w: %q is not a %s that can be read", ErrDamaged, name, kind)
	}
	return err
}

func readMarker(root *os.Root) ([]byte, error) {
	f, _, err := openRegular(root, markerFile)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, maxRecord))
}

func (f *folder) makeDir(root *os.Root, dir string) error {
	err := root.Mkdir(dir, f.mode.Perm())
	if errors.Is(err, fs.ErrNotExist) && dir != "." {
		if err = f.makeDir(root, path.Dir(dir)); err == nil {
			err = root.Mkdir(dir, f.mode.Perm())
		}
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err == nil {
		_ = root.Chmod(dir, f.mode) // Some file systems have no modes.
		syncDir(root, path.Dir(dir))
	}
	return err
}

// newFile creates a file that must not exist yet, whatever the umask.
func (f *folder) newFile(root *os.Root, name string) (*os.File, error) {
	if err := f.makeDir(root, path.Dir(name)); err != nil {
		return nil, err
	}
	mode := f.mode.Perm() &^ 0o111
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err == nil {
		_ = file.Chmod(mode)
	}
	return file, err
}

// syncDir makes a new name last, on the systems that allow it.
func syncDir(root *os.Root, dir string) {
	if d, err := root.Open(dir); err == nil {
		_ = d.Sync()
		d.Close()
	}
}

func (f *folder) write(root *os.Root, name string, content io.Reader) error {
	file, err := f.newFile(root, name)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}

// place writes content beside name, and has move give it that name.
func (f *folder) place(root *os.Root, name string, content io.Reader, move func(from, to string) error) error {
	partial := path.Join(path.Dir(name), ".partial-"+newID())
	defer root.Remove(partial) //nolint:errcheck // It is gone after a rename.
	if err := f.write(root, partial, content); err != nil {
		return err
	}
	defer syncDir(root, path.Dir(name))
	return move(partial, name)
}

// create writes a file whole, or returns errConflict if it exists.
func (f *folder) create(root *os.Root, name string, data []byte) error {
	err := f.place(root, name, bytes.NewReader(data), func(from, to string) error {
		err := root.Link(from, to)
		if err != nil && !errors.Is(err, fs.ErrExist) {
			// Without hard links, a reader can find it empty for a moment.
			return f.write(root, to, bytes.NewReader(data))
		}
		return err
	})
	if errors.Is(err, fs.ErrExist) {
		return errConflict
	}
	return err
}

func (f *folder) put(_ context.Context, name string, content io.ReadSeeker) error {
	root, err := f.enter()
	if err != nil {
		return err
	}
	defer root.Close()
	return f.place(root, name, content, root.Rename)
}

func (f *folder) get(_ context.Context, name string) (io.ReadCloser, error) {
	root, err := f.enter()
	if err != nil {
		return nil, err
	}
	defer root.Close()
	file, _, err := openRegular(root, name)
	return file, err
}

func (f *folder) remove(_ context.Context, name string) error {
	root, err := f.enter()
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.Remove(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
