package seedgen

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/internal/workspace"
	"github.com/lspproxy/lspproxy/testcase"
)

const (
	// maxSource holds 30,000 lines. Larger files are generated, and too slow to fuzz.
	maxSource = 1 << 20
	// maxProjectFile holds the compile_commands.json of a project like LLVM.
	maxProjectFile = 32 << 20
	// maxListed bounds the search of a project for what a file needs.
	maxListed = 50_000
	// A folder that is no project may be anything, such as /tmp, so it is searched
	// only to looseDepth, and more than looseSiblings files in it are unrelated.
	looseDepth, looseSiblings = 2, 8
)

var errBinary = errors.New("it is not text: name a session, a case or a source file")

// alsoMarks lists files that mark a project's root as well as a starter file does.
var alsoMarks = map[string][]string{
	"compile_flags.txt": {databaseName, "build/" + databaseName, ".clangd", ".ccls"},
	"pyproject.toml":    {"setup.cfg", "pyrightconfig.json"},
	"jsconfig.json":     {"tsconfig.json", "package.json"},
}

// sources holds the projects on disk that source files were found in.
type sources map[projectKey]*project

type projectKey struct {
	root  string
	loose bool
}

// readSource makes a case that opens the file, within its project if it has one.
func (l *loader) readSource(file string) error {
	content, err := readText(file, maxSource)
	if err != nil {
		return err
	}
	abs, err := filepath.Abs(file)
	if err != nil {
		return err
	}
	lang := syntax.ByPath(file)
	key := findRoot(filepath.Dir(abs), lang)
	rel, err := filepath.Rel(key.root, abs)
	if err != nil {
		return err
	}
	name := filepath.ToSlash(rel)
	files := l.sources.project(key).gather([]string{name})
	files[name] = content
	if key.loose && lang != nil {
		files, name = addStarter(files, name, lang)
	}
	c := &testcase.Case{Files: sortedFiles(files), Steps: []testcase.Step{{Op: testcase.OpOpen, Path: name, Language: languageID(name)}}}
	if err := c.Validate(); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	l.emit(Input{Path: file, Cases: []*testcase.Case{c}})
	return nil
}

// otherIDs are those of files that have no grammar, where editors do not use the extension.
var otherIDs = map[string]string{
	".m": "objective-c", ".mm": "objective-cpp", ".cppm": "cpp", ".ixx": "cpp", ".inl": "cpp", ".tcc": "cpp", ".cuh": "cuda-cpp",
	".tsx": "typescriptreact", ".mod": "gomod", ".work": "gowork", ".sum": "gosum", ".tmpl": "gotmpl", ".rbi": "ruby",
	".yml": "yaml", ".md": "markdown", ".sh": "shellscript", ".cs": "csharp", ".kt": "kotlin", ".hs": "haskell", ".ex": "elixir",
}

func languageID(name string) string {
	if id := otherIDs[strings.ToLower(path.Ext(name))]; id != "" {
		return id
	}
	if lang := syntax.ByPath(name); lang != nil {
		return lang.ID
	}
	return strings.ToLower(cmp.Or(strings.TrimPrefix(path.Ext(name), "."), path.Base(name)))
}

// addStarter makes loose files a project, and returns the opened file's path in it.
func addStarter(loose map[string]string, name string, lang *syntax.Language) (map[string]string, string) {
	files := loose
	// Such a project builds only what is reached from its one main file.
	if dir := path.Dir(lang.FileName); dir != "." {
		files = map[string]string{}
		for other, content := range loose {
			if other != name {
				files[path.Join(dir, other)] = content
			}
		}
		files[lang.FileName], name = loose[name], lang.FileName
	}
	for starter, content := range lang.Project {
		if _, has := files[starter]; !has {
			files[starter] = content
		}
	}
	return files, name
}

// findRoot returns the nearest folder from start upwards that has a project
// file for lang. The search ends at a repository's top, at the home folder, and
// at testdata, whose files are not part of the project around it.
func findRoot(start string, lang *syntax.Language) projectKey {
	home, _ := os.UserHomeDir()
	for dir := start; dir != filepath.Dir(dir) && dir != home; dir = filepath.Dir(dir) {
		if marksRoot(dir, lang) {
			return projectKey{root: dir}
		}
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil || filepath.Base(dir) == "testdata" {
			break
		}
	}
	return projectKey{root: start, loose: true}
}

func marksRoot(dir string, lang *syntax.Language) bool {
	if lang == nil {
		return false
	}
	if len(lang.Project) == 0 {
		entries, _ := os.ReadDir(dir)
		return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return workspace.IsProjectFile(e.Name()) })
	}
	for starter := range lang.Project {
		for _, marker := range append([]string{starter}, alsoMarks[starter]...) {
			if isFile(filepath.Join(dir, marker)) {
				return true
			}
		}
	}
	return false
}

// project reads each file at most once, so cases share their texts.
func (s sources) project(key projectKey) *project {
	if p := s[key]; p != nil {
		return p
	}
	root, texts := newRelocator(filepath.ToSlash(key.root)), map[string]*string{}
	p := newProject(func(name string) (string, bool) {
		if _, tried := texts[name]; !tried {
			limit := maxSource
			if workspace.IsProjectFile(name) {
				limit = maxProjectFile
			}
			texts[name] = nil
			if content, err := readText(filepath.Join(key.root, name), limit); err == nil {
				content = root.text(content)
				texts[name] = &content
			}
		}
		if texts[name] == nil {
			return "", false
		}
		return *texts[name], true
	})
	if key.loose {
		p.maxSiblings = looseSiblings
	}
	p.list(listFiles(key))
	s[key] = p
	return p
}

// listFiles goes breadth first, so that the limit cuts off the deepest files.
func listFiles(key projectKey) []string {
	var names []string
	for queue := []string{"."}; len(queue) > 0 && len(names)+len(queue) < maxListed; queue = queue[1:] {
		entries, _ := os.ReadDir(filepath.Join(key.root, queue[0])) // What cannot be listed is not needed.
		for _, entry := range entries {
			name := path.Join(queue[0], entry.Name())
			isConfig := workspace.IsProjectFile(name)
			switch {
			case !isLocal(name):
			case entry.IsDir():
				if (!key.loose || strings.Count(name, "/") < looseDepth) && isSearched(filepath.Join(key.root, name)) {
					queue = append(queue, name)
				}
			case isConfig && key.loose && queue[0] != ".": // another project's
			case isConfig || !strings.HasPrefix(entry.Name(), "."):
				names = append(names, name)
			}
		}
	}
	return names
}

// readText replaces what is not UTF-8, as an editor does on opening a file.
func readText(file string, limit int) (string, error) {
	info, err := os.Stat(file)
	switch {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s: %w", file, errBinary)
	case info.Size() > int64(limit):
		return "", fmt.Errorf("%s: it is over the limit of %d MiB for a source file: name a smaller one", file, limit>>20)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return "", fmt.Errorf("%s: %w", file, errBinary)
	}
	return strings.ToValidUTF8(string(data), "\ufffd"), nil
}
