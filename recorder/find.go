package recorder

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/lspproxy/lspproxy/internal/gunzip"
)

// locate returns the name of the compressed session that has replaced path, if
// one has, and else path.
func locate(path string) string {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) && strings.HasSuffix(path, extension) {
		if _, err := os.Lstat(path + gunzip.Extension); err == nil {
			return path + gunzip.Extension
		}
	}
	return path
}

// stat follows a session that is compressed at any moment.
func stat(path string) (name string, info fs.FileInfo, err error) {
	if info, err = os.Stat(path); err != nil {
		path = locate(path)
		info, err = os.Stat(path)
	}
	return path, info, err
}

// IsSession reports whether path is a file that begins with a session header,
// of any version.
func IsSession(path string) bool {
	if _, info, err := stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	r, err := Open(path)
	if err != nil {
		var unreadable *fs.PathError
		return !errors.Is(err, errNotSession) && !errors.As(err, &unreadable)
	}
	r.Close()
	return true
}

// Find lists the sessions at paths, each once. A file stands for itself,
// whatever it holds. A folder stands for the sessions named *.jsonl or
// *.jsonl.gz anywhere beneath it, in lexical order.
func Find(paths ...string) ([]string, error) {
	var found []string
	seen := map[string]bool{}
	add := func(path string) {
		path = filepath.Clean(path)
		if plain := strings.TrimSuffix(path, gunzip.Extension); !seen[plain] { // Both exist for a moment.
			seen[plain] = true
			found = append(found, path)
		}
	}
	for _, path := range paths {
		path, info, err := stat(path)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			add(path)
			continue
		}
		// The separator makes the walk enter a folder named by a symbolic link.
		top := path + string(filepath.Separator)
		err = filepath.WalkDir(top, func(name string, _ fs.DirEntry, err error) error {
			if name == top {
				return err
			}
			if strings.HasSuffix(strings.TrimSuffix(name, gunzip.Extension), extension) && IsSession(name) {
				add(name)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}
