package recorder

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// IsSession reports whether path is a file that begins with a session header,
// of any version.
func IsSession(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	r, err := Open(path)
	if err != nil {
		var unreadable *fs.PathError
		return !errors.Is(err, ErrNotSession) && !errors.As(err, &unreadable)
	}
	r.Close()
	return true
}

// Find lists the sessions at paths, each once. A file stands for itself,
// whatever it holds. A folder stands for the sessions named *.jsonl anywhere
// beneath it, in lexical order.
func Find(paths ...string) ([]string, error) {
	var found []string
	seen := map[string]bool{}
	add := func(path string) {
		if path = filepath.Clean(path); !seen[path] {
			seen[path] = true
			found = append(found, path)
		}
	}
	for _, path := range paths {
		info, err := os.Stat(path)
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
			if strings.HasSuffix(name, extension) && IsSession(name) {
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
