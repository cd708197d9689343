// Package modules applies --cover-module to the files that make up a server.
package modules

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// maxListed keeps an error readable for a server of a thousand scripts.
const maxListed = 40

// A Filter holds patterns for base names, and paths of files. A path can name
// what a server loads only when it has work to do.
type Filter struct{ patterns, paths []string }

// A Refusal says that --cover-module cannot be obeyed. A weaker coverage source
// is no answer to it.
type Refusal struct{ error }

func (r Refusal) Unwrap() error { return r.error }

// Refuse reports that a chosen module cannot be covered.
func Refuse(cause error) error { return Refusal{fmt.Errorf("--cover-module: %w", cause)} }

// NewFilter checks that each pattern is a file's path, or matches one of the
// files that the server loads at its start.
func NewFilter(patterns, loaded []string) (Filter, error) {
	f, err := newFilter(patterns, loaded)
	if err != nil {
		return f, Refusal{err}
	}
	return f, nil
}

func newFilter(patterns, loaded []string) (Filter, error) {
	var f Filter
	for _, pattern := range patterns {
		if strings.Contains(pattern, "/") {
			file, err := resolve(pattern)
			if err != nil {
				return f, fmt.Errorf("--cover-module %s: %w: give a file's path, or a pattern without slashes", pattern, err)
			}
			f.paths = append(f.paths, file)
			continue
		}
		if _, err := path.Match(pattern, ""); err != nil {
			return f, fmt.Errorf("--cover-module %s: %w: use *, ? and [a-z] as in a shell", pattern, err)
		}
		if !slices.ContainsFunc(loaded, Filter{patterns: []string{pattern}}.Selects) {
			return f, fmt.Errorf("--cover-module %s matches none of the server's modules: choose from %s, or give the path of one that is loaded later",
				pattern, list(loaded))
		}
		f.patterns = append(f.patterns, pattern)
	}
	return f, nil
}

func resolve(file string) (string, error) {
	file, err := filepath.Abs(file)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		return "", fmt.Errorf("%s is a folder", file)
	}
	return filepath.EvalSymlinks(file)
}

func list(files []string) string {
	var names []string
	for _, file := range files {
		names = append(names, filepath.Base(file))
	}
	slices.Sort(names)
	if names = slices.Compact(names); len(names) > maxListed {
		names = append(names[:maxListed], fmt.Sprintf("%d more", len(names)-maxListed))
	}
	return strings.Join(names, ", ")
}

// Empty reports whether the choice of modules is left to the coverage source.
func (f Filter) Empty() bool { return len(f.patterns)+len(f.paths) == 0 }

// Paths returns the files that were named by path.
func (f Filter) Paths() []string { return f.paths }

// Selects reports whether the user asked for a file, whose path has no links.
func (f Filter) Selects(file string) bool {
	return slices.Contains(f.paths, file) || slices.ContainsFunc(f.patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, filepath.Base(file)) // NewFilter has checked it.
		return matched
	})
}

// Within reports whether a file lies in one of the folders. Code in a server's
// scratch folders comes from its input, and is no module of its own.
func Within(folders []string, file string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		relative, err := filepath.Rel(folder, file)
		return err == nil && filepath.IsLocal(relative)
	})
}
