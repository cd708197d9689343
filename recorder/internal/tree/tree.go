// Package tree lists and reads the files of a workspace that a session may hold.
//
// It leaves out likely secrets, what git ignores (except project files), and the
// folders of tools, sessions and campaigns. Paths are relative to the root, with
// forward slashes, and the root is ".".
package tree

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"github.com/lspproxy/lspproxy/internal/outdir"
	"github.com/lspproxy/lspproxy/internal/workspace"
)

// CompileCommands is the name of a compilation database. It is the one file that
// is looked for in ignored folders, because builds write it there.
const CompileCommands = "compile_commands.json"

// ErrTooLarge is the error for a file over the limit given.
var ErrTooLarge = errors.New("the file is too large")

var errWithheld = errors.New("the file is not one to copy")

// A Tree is a view of one workspace. It is not safe for concurrent use.
type Tree struct {
	root     string
	sessions string
	policy   *Policy
	folders  map[string]*folder
	// byName holds listed files under the stem of their importName.
	byName map[string][]string
	files  []string
	listed map[string]bool
}

type folder struct {
	rules rules
	// ignoredDepth is 1 for an ignored folder, 2 for its children, and so on.
	ignoredDepth int
	closed       bool
}

// New returns the tree at root, without the folder sessions and without whatever
// policy excludes.
func New(root, sessions string, policy *Policy) *Tree {
	inherited, _ := inheritedRules(root)
	return &Tree{
		root: root, sessions: sessions, policy: policy,
		folders: map[string]*folder{".": {rules: inherited.withFile(root, ".gitignore")}},
		byName:  map[string][]string{}, listed: map[string]bool{},
	}
}

// Abs returns the system's path for rel.
func (t *Tree) Abs(rel string) string { return filepath.Join(t.root, filepath.FromSlash(rel)) }

// Files returns every file that has been listed, in that order.
func (t *Tree) Files() []string { return t.files }

// List returns the files in dir that may be read, and the folders worth entering.
func (t *Tree) List(dir string) (files, folders []string) {
	if !t.Enterable(dir) {
		return nil, nil
	}
	entries, _ := os.ReadDir(t.Abs(dir))
	for _, entry := range entries {
		switch rel := path.Join(dir, entry.Name()); {
		case entry.IsDir() && !t.folder(rel).closed:
			folders = append(folders, rel)
		case !entry.IsDir() && t.allows(rel):
			files = append(files, rel)
			t.index(rel)
		}
	}
	return files, folders
}

// Survey shows the policy the folders that a snapshot would list, shallowest first,
// until it finds settings that exclude something or has seen limit entries.
func (t *Tree) Survey(limit int) {
	for queue := []string{"."}; len(queue) > 0 && limit > 0 && !t.policy.Restricted(); queue = queue[1:] {
		entries, _ := os.ReadDir(t.Abs(queue[0]))
		limit -= len(entries)
		for _, entry := range entries {
			if rel := path.Join(queue[0], entry.Name()); entry.IsDir() && !t.folder(rel).closed {
				queue = append(queue, rel)
			}
		}
	}
}

// Enterable reports whether anything in dir may be read. A folder can become a
// campaign's at any time, so that is checked afresh.
func (t *Tree) Enterable(dir string) bool {
	if t.folder(dir).closed {
		return false
	}
	for ; dir != "."; dir = path.Dir(dir) {
		if _, err := os.Lstat(t.Abs(path.Join(dir, outdir.Marker))); err == nil {
			return false
		}
	}
	return true
}

// Ignored reports whether git ignores dir.
func (t *Tree) Ignored(dir string) bool { return t.folder(dir).ignoredDepth > 0 }

func (t *Tree) folder(dir string) *folder {
	if f := t.folders[dir]; f != nil {
		return f
	}
	parent, name, abs := t.folder(path.Dir(dir)), path.Base(dir), t.Abs(dir)
	f := new(folder)
	if parent.ignoredDepth > 0 || parent.rules.match(abs, true) {
		f.ignoredDepth = parent.ignoredDepth + 1
	}
	info, err := os.Lstat(abs)
	if err != nil || !info.IsDir() {
		return &folder{closed: true} // Not kept: a folder may yet appear here.
	}
	sessions, _ := os.Stat(t.sessions)
	// A database is at most as deep as build/debug/compile_commands.json.
	f.closed = parent.closed || t.policy.excludes(abs, true) || f.ignoredDepth > 2 || name[0] == '.' || isSecret(name) ||
		slices.Contains(toolFolders, name) || os.SameFile(info, sessions)
	if !f.closed {
		f.rules = parent.rules.withFile(abs, ".gitignore")
	}
	t.folders[dir] = f
	return f
}

func (t *Tree) allows(rel string) bool {
	in, name, abs := t.folder(path.Dir(rel)), path.Base(rel), t.Abs(rel)
	switch {
	case in.closed || !utf8.ValidString(rel) || t.policy.excludes(abs, false):
		return false
	case in.ignoredDepth > 0:
		return name == CompileCommands
	case workspace.IsProjectFile(rel):
		return true
	default:
		return name[0] != '.' && !isSecret(name) && !in.rules.match(abs, false)
	}
}

// Read returns the text of rel. It refuses files that are left out, binary, over
// limit, or hold a private key.
func (t *Tree) Read(rel string, limit int64) (string, error) {
	abs, err := t.resolve(rel)
	if err != nil {
		return "", err
	}
	data, err := readRegular(abs, limit)
	if err != nil {
		return "", err
	}
	if bytes.IndexByte(data, 0) >= 0 || hasPrivateKey(data) {
		return "", errWithheld
	}
	return string(data), nil
}

// resolve follows a symbolic link only to a file that could be read anyway, or
// to a compilation database, which is often linked from a build elsewhere.
func (t *Tree) resolve(rel string) (string, error) {
	abs := t.Abs(rel)
	info, err := os.Lstat(abs)
	if err != nil {
		return "", err
	}
	if !t.allows(rel) || !t.Enterable(path.Dir(rel)) {
		return "", errWithheld
	}
	if info.Mode()&fs.ModeSymlink == 0 {
		return abs, nil
	}
	target, err := filepath.EvalSymlinks(abs)
	switch {
	case err != nil:
		return "", err
	case t.policy.excludes(target, false):
		return "", errWithheld
	case path.Base(rel) == CompileCommands && filepath.Base(target) == CompileCommands:
		return target, nil
	}
	root, _ := filepath.EvalSymlinks(t.root)
	inside, err := filepath.Rel(root, target)
	if err != nil || !filepath.IsLocal(inside) || !t.allows(filepath.ToSlash(inside)) {
		return "", errWithheld
	}
	return target, nil
}

// readRegular never opens a pipe or a device, which could block for ever.
func readRegular(abs string, limit int64) ([]byte, error) {
	info, err := os.Stat(abs)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errWithheld
	case info.Size() > limit:
		return nil, ErrTooLarge
	}
	file, err := os.Open(abs)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}
