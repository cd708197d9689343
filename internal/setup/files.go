package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// maxFileSize is far more than anyone writes by hand.
const maxFileSize = 4 << 20

func home(elements ...string) string {
	dir, _ := os.UserHomeDir()
	return filepath.Join(append([]string{dir}, elements...)...)
}

// userDir returns the folder that an XDG variable stands for.
func userDir(xdgVariable, windowsVariable, underHome string) string {
	if dir := os.Getenv(xdgVariable); filepath.IsAbs(dir) {
		return dir
	}
	if dir := os.Getenv(windowsVariable); runtime.GOOS == "windows" && dir != "" {
		return dir
	}
	return home(underHome)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// glob takes dir as it is, even if it has brackets in its name.
func glob(dir, pattern string) []string {
	found, _ := fs.Glob(os.DirFS(dir), pattern) // The patterns are constants.
	for i, path := range found {
		found[i] = filepath.Join(dir, path)
	}
	return found
}

// readText returns a file without its byte order mark, and nothing for a missing one.
func readText(path string) (string, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err == nil && (!info.Mode().IsRegular() || info.Size() > maxFileSize) {
		return "", fmt.Errorf("it is not a file of at most %d MiB", maxFileSize>>20)
	}
	data, err := os.ReadFile(path)
	return strings.TrimPrefix(string(data), "\ufeff"), err
}

// expand replaces a leading ~, as editors do.
func expand(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return home(rest)
	}
	return path
}

// quote returns s as a string of TOML, Lua or Emacs Lisp, which differ only in the
// format of a control character.
func quote(s, control string) string {
	var b strings.Builder
	for _, c := range []byte(s) {
		switch {
		case c == '"' || c == '\\':
			b.Write([]byte{'\\', c})
		case c < ' ' || c == 0x7f:
			fmt.Fprintf(&b, control, c)
		default:
			b.WriteByte(c)
		}
	}
	return `"` + b.String() + `"`
}

func quoteAll(words []string, control, separator string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word, control)
	}
	return strings.Join(quoted, separator)
}
