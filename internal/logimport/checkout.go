package logimport

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/internal/workspace"
)

// snapshotSize is the recorder's default budget for copies of files.
const snapshotSize = 8 << 20

// A checkout is the user's copy of the project that a log is about. The nil one
// has no files. Only listed files are read, so a log's paths lead nowhere else.
type checkout struct {
	dir string
	// names is sorted. It has regular files only, and no hidden ones but project files.
	names   []string
	partial bool
}

func listCheckout(dir string) (*checkout, error) {
	if dir == "" {
		return nil, nil
	}
	abs, err := filepath.Abs(dir)
	if err == nil {
		_, err = os.ReadDir(abs)
	}
	if err != nil {
		return nil, fmt.Errorf("--workspace %s: %w: name the project's folder", dir, cmp.Or(errors.Unwrap(err), err))
	}
	c := &checkout{dir: filepath.ToSlash(abs)}
	err = fs.WalkDir(os.DirFS(abs), ".", func(name string, d fs.DirEntry, err error) error {
		switch hidden := strings.HasPrefix(path.Base(name), "."); {
		case err != nil || name == ".":
		case d.IsDir() && (hidden || d.Name() == "node_modules"):
			return fs.SkipDir
		case len(c.names) == 10*maxTracked:
			c.partial = true
			return fs.SkipAll
		case d.Type().IsRegular() && (!hidden || workspace.IsProjectFile(name)):
			c.names = append(c.names, name)
		}
		return nil
	})
	slices.Sort(c.names)
	return c, err
}

func (c *checkout) has(name string) bool {
	if c == nil {
		return false
	}
	_, found := slices.BinarySearch(c.names, name)
	return found
}

func (c *checkout) read(name string) (string, bool) {
	if !c.has(name) {
		return "", false
	}
	file := filepath.Join(c.dir, name)
	if info, err := os.Stat(file); err != nil || info.Size() > snapshotSize {
		return "", false
	}
	data, err := os.ReadFile(file)
	return string(data), err == nil
}

// rootOf returns the folder that the checkout was in the log, going by the first
// of some absolute paths whose end it has, or "".
func (c *checkout) rootOf(paths []string) string {
	for _, abs := range paths {
		for i := 1; i < len(abs); i++ {
			if abs[i] == '/' && c.has(abs[i+1:]) {
				return abs[:i]
			}
		}
	}
	return ""
}

// near returns project files, and sources in the languages of the documents at
// paths, the nearest first until the budget is spent.
func (c *checkout) near(paths []string) map[string]string {
	files := map[string]string{}
	if c == nil {
		return files
	}
	kinds, above := map[string]bool{}, map[string]bool{".": true}
	for _, p := range paths {
		kinds[kindOf(p)] = true
		for dir := path.Dir(p); !above[dir]; dir = path.Dir(dir) {
			above[dir] = true
		}
	}
	distance := map[string]int{}
	var wanted []string
	for _, name := range c.names {
		project := workspace.IsProjectFile(name)
		if !project && (path.Ext(name) == "" || !kinds[kindOf(name)]) {
			continue
		}
		wanted, distance[name] = append(wanted, name), when(!project, 1)
		for dir := path.Dir(name); !above[dir]; dir = path.Dir(dir) {
			distance[name] += 2
		}
	}
	slices.SortStableFunc(wanted, func(a, b string) int { return cmp.Compare(distance[a], distance[b]) })
	left := snapshotSize
	for _, name := range wanted {
		if left < snapshotSize/100 || len(files) == maxTracked/5 {
			c.partial = true
			break
		}
		if text, ok := c.read(name); ok && len(text) <= left/2 {
			files[name], left = text, left-len(text)
		} else {
			c.partial = true
		}
	}
	return files
}

// kindOf is the same for files that can include each other, as C and C++ can.
func kindOf(name string) string {
	if language := syntax.ByPath(name); language != nil && len(language.HeaderKinds) > 0 {
		return strings.Join(language.HeaderKinds, " ")
	}
	return path.Ext(name)
}
