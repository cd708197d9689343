package seedgen

import (
	"cmp"
	"encoding/json"
	"path"
	"strings"

	"github.com/lspproxy/lspproxy/testcase"
)

const (
	databaseName = "compile_commands.json"
	// A database up to maxWholeDatabase stays whole, so that episodes have the
	// same project files and can share a server process.
	maxWholeDatabase = 256 << 10
	// keepName is an empty file that makes its folder exist.
	keepName = ".keep"
)

// A database is a relocated compile_commands.json.
type database struct {
	text    string
	entries []compileCommand
}

// A compileCommand has workspace-relative paths, or "" for those outside.
type compileCommand struct {
	raw       json.RawMessage
	dir, file string
}

// parseDatabase gives a text that it cannot read no entries.
func parseDatabase(content string) *database {
	d := &database{text: content}
	var list []json.RawMessage
	_ = json.Unmarshal([]byte(strings.TrimPrefix(content, "\ufeff")), &list)
	for _, raw := range list {
		var e struct{ Directory, File string }
		_ = json.Unmarshal(raw, &e)
		if !strings.HasPrefix(e.File, testcase.Root) && !path.IsAbs(e.File) {
			e.File = e.Directory + "/" + e.File
		}
		d.entries = append(d.entries, compileCommand{raw, underRoot(e.Directory), underRoot(e.File)})
	}
	return d
}

func underRoot(name string) string {
	rest, ok := strings.CutPrefix(name, testcase.Root)
	if rest = path.Clean("./" + strings.ReplaceAll(rest, `\`, "/")); ok && isLocal(rest) {
		return rest
	}
	return ""
}

// narrow returns the database for the given files. With none of its entries it
// keeps the first, because servers guess a header's flags from any source's.
func (d *database) narrow(files map[string]string) *database {
	if len(d.text) <= maxWholeDatabase || len(d.entries) == 0 {
		return d
	}
	small := &database{}
	for _, e := range d.entries {
		if _, ok := files[e.file]; ok {
			small.entries = append(small.entries, e)
		}
	}
	if small.entries == nil {
		small.entries = d.entries[:1]
	}
	var lines []string
	for _, e := range small.entries {
		lines = append(lines, string(e.raw))
	}
	small.text = "[\n" + strings.Join(lines, ",\n") + "\n]\n"
	return small
}

// exposeDatabase copies to the root a database that the server was told of on its
// command line, which another command for that server will lack.
func exposeDatabase(files map[string]string, command []string, root relocator) {
	if _, ok := files[databaseName]; ok {
		return
	}
	for _, arg := range command {
		dir := root.text(arg[strings.IndexByte(arg, '=')+1:])
		if content, ok := files[path.Join(cmp.Or(underRoot(dir), dir), databaseName)]; ok && !isFolder(files, databaseName) {
			files[databaseName] = content
			return
		}
	}
}

func isFolder(files map[string]string, name string) bool {
	for other := range files {
		if strings.HasPrefix(other, name+"/") {
			return true
		}
	}
	return false
}

// keepFolders makes the folders exist in which files are compiled. Without
// them, flags such as -I../include lead nowhere.
func (d *database) keepFolders(files map[string]string) {
	folders := map[string]bool{"": true, ".": true}
	for name := range files {
		for dir := path.Dir(name); !folders[dir]; dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	for _, e := range d.entries {
		if _, ok := files[e.file]; ok && !folders[e.dir] && !underFile(files, e.dir) {
			files[path.Join(e.dir, keepName)] = ""
		}
	}
}

func underFile(files map[string]string, dir string) bool {
	for ; dir != "."; dir = path.Dir(dir) {
		if _, ok := files[dir]; ok {
			return true
		}
	}
	return false
}

// addDatabases comes last, because what it keeps depends on the other files.
func (s *selection) addDatabases() {
	for _, name := range s.configs {
		if path.Base(name) != databaseName {
			continue
		}
		content, ok := s.read(name)
		if !ok {
			continue
		}
		if known := s.databases[name]; known == nil || known.text != content {
			s.databases[name] = parseDatabase(content)
		}
		d := s.databases[name].narrow(s.files)
		if _, used := s.files[name]; !used {
			s.files[name] = d.text
		}
		d.keepFolders(s.files)
	}
}
