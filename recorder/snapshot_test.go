package recorder

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.lsp.dev/uri"
)

// An editing is a recorder that has been told of a workspace.
type editing struct {
	*Recorder
	t    *testing.T
	root string
}

func edit(t *testing.T, scope Scope, files map[string]string) editing {
	e := editing{t: t, root: t.TempDir()}
	writeFiles(t, e.root, files)
	e.Recorder = Start(Options{patience: unhurried, Dir: e.path("sessions"), Scope: scope})
	return e
}

func (e editing) path(rel string) string { return filepath.Join(e.root, rel) }

func (e editing) initialize() {
	e.Record(Client, framed(fmt.Sprintf(`{"id":1,"method":"initialize","params":{"rootUri":%q}}`, uri.File(e.root))))
}

func (e editing) open(rel string) {
	e.Record(Client, framed(fmt.Sprintf(`{"method":"textDocument/didOpen","params":{"textDocument":{"uri":%q}}}`, uri.File(e.path(rel)))))
}

// disk returns the workspace as the session has it by now.
func (e editing) disk() map[string]string {
	files := map[string]string{}
	for _, event := range recorded(e.t, e.path("sessions")) {
		switch event.Kind {
		case File, Change:
			files[event.Path] = event.Text
		case Remove:
			delete(files, event.Path)
		}
	}
	return files
}

func (e editing) finish(opened ...string) map[string]string {
	for _, rel := range opened {
		e.open(rel)
	}
	if len(opened) > 0 {
		eventually(e.t, "the last opened file", func() bool { _, ok := e.disk()[opened[len(opened)-1]]; return ok })
	}
	e.Finish(0, nil)
	return e.disk()
}

func names(files map[string]string) string {
	return strings.Join(slices.Sorted(maps.Keys(files)), " ")
}

func TestSnapshotTakesSourcesAndProjectFilesOnly(t *testing.T) {
	files := map[string]string{
		".gitignore": "build/\r\n*.gen.c\n!keep.gen.c\ncompile_flags.txt\n", "lib/.gitignore": "/local.c",
		"binary.c": "\x00", "key.h": "-----BEGIN RSA PRIVATE KEY-----", "latin1.c": "caf\xe9",
	}
	for name := range strings.FieldsSeq(`main.c keep.gen.c lib/é.h lib/sub/local.c .clangd compile_flags.txt
		build/compile_commands.json build/debug/compile_commands.json
		a.gen.c lib/local.c build/x.c build/package.json .env secrets.h notes.txt tool.py private/p.c private/go.mod
		.git/x.c node_modules/m/package.json sessions/s.c out/campaign.json out/corpus/c.c out/go.mod`) {
		files[name] = name
	}
	e := edit(t, Scope{SnapshotSize: 1 << 20, Exclude: []string{"private/"}}, files)
	elsewhere := t.TempDir()
	writeFiles(t, elsewhere, map[string]string{"outside.c": "outside"})
	_ = os.Symlink(filepath.Join(elsewhere, "outside.c"), e.path("link.c")) // Windows may refuse.
	_ = os.Symlink(elsewhere, e.path("linked"))
	_ = os.Symlink(".env", e.path("env.c"))
	e.initialize()
	got := e.finish("linked/outside.c", ".env", "main.c")
	const want = ".clangd build/compile_commands.json build/debug/compile_commands.json compile_flags.txt " +
		"keep.gen.c latin1.c lib/sub/local.c lib/é.h main.c"
	if names(got) != want {
		t.Errorf("copied %s\nwant   %s", names(got), want)
	}
	for name, text := range got {
		if text != files[name] {
			t.Errorf("%s was copied as %q", name, text)
		}
	}
}

func TestSnapshotOfALargeProjectFollowsImports(t *testing.T) {
	const budget = 40_000
	filler := strings.Repeat("// filler\n", 100)
	files := map[string]string{
		"go.mod":                     "module example.com/m",
		"z/cmd/main.go":              "import (\n\t\"fmt\"\n\tdb \"example.com/m/y/store\" // rows\n)\n",
		"z/cmd/flags.go":             `import "other.org/dep"`,
		"y/store/store.go":           `import "example.com/m/y/deep/codec"`,
		"y/deep/codec/codec.go":      filler,
		"vendor/other.org/dep/d.go":  filler,
		"z/src/late.cpp":             "#include <api/api.h>\r\n",
		"z/x/include/api/api.h":      `#include "detail.h"`,
		"z/x/include/api/detail.h":   filler,
		"a/unrelated/store/other.go": strings.Repeat(filler, 11),
	}
	needed := slices.DeleteFunc(slices.Collect(maps.Keys(files)), func(name string) bool { return name[0] == 'a' })
	for i := range 100 {
		files[fmt.Sprintf("z/p%d/f.go", i)], files[fmt.Sprintf("z/p%d/f.h", i)] = filler, filler
	}
	e := edit(t, Scope{SnapshotSize: budget}, files)
	var database []map[string]string
	for i := range 1000 {
		database = append(database, map[string]string{"directory": e.root, "file": fmt.Sprintf("z/p%d/f.cpp", i)})
	}
	encoded, _ := json.Marshal(append(database, map[string]string{"directory": e.path("z"), "file": "src/late.cpp"}))
	writeFiles(t, e.root, map[string]string{"compile_commands.json": string(encoded)})
	e.initialize()
	got, size := e.finish("z/cmd/main.go", "z/src/late.cpp"), 0
	for _, text := range got {
		size += len(text)
	}
	for _, name := range needed {
		if got[name] != files[name] {
			t.Errorf("%s was not copied", name)
		}
	}
	if size > budget || got["a/unrelated/store/other.go"] != "" {
		t.Errorf("copied %d bytes: %s", size, names(got))
	}
	database = nil
	if err := json.Unmarshal([]byte(got["compile_commands.json"]), &database); err != nil || len(database) != 2 || database[1]["file"] != "src/late.cpp" {
		t.Errorf("the database became %v: %v", database, err)
	}
}

func TestSnapshotWithoutARootStaysInTheFolderOfTheFile(t *testing.T) {
	e := edit(t, Scope{SnapshotSize: 1 << 20}, map[string]string{"a.zig": "a", "b.zig": "b", "sub/c.zig": "c"})
	if got := names(e.finish("a.zig")); got != "a.zig b.zig" {
		t.Errorf("copied %s", got)
	}
}

func TestChangesOnDisk(t *testing.T) {
	e := edit(t, Scope{SnapshotSize: 1 << 20}, map[string]string{"a.go": "1", "old/b.go": "2", ".gitignore": "build"})
	e.initialize()
	e.open("a.go")
	write := func(files map[string]string) func() { return func() { writeFiles(t, e.root, files) } }
	for _, step := range []struct {
		do   func()
		want string
	}{
		{func() {}, "map[a.go:1 old/b.go:2]"},
		{write(map[string]string{".env": "x", "a.go~": "x", "out/campaign.json": "{}", "a.go": "3"}), "map[a.go:3 old/b.go:2]"},
		{write(map[string]string{"out/x.go": "x", "n/e/w.go": "4"}), "map[a.go:3 n/e/w.go:4 old/b.go:2]"},
		{func() { _ = os.Rename(e.path("a.go~"), e.path("a.go")) }, "map[a.go:x n/e/w.go:4 old/b.go:2]"},
		{func() { _ = os.Rename(e.path("old"), e.path("moved")) }, "map[a.go:x moved/b.go:2 n/e/w.go:4]"},
		{func() { _ = os.RemoveAll(e.path("n")) }, "map[a.go:x moved/b.go:2]"},
		{write(map[string]string{"moved/b.go": "5"}), "map[a.go:x moved/b.go:5]"},
		{write(map[string]string{"build/compile_commands.json": "[]", "build/x.go": "x"}), "map[a.go:x build/compile_commands.json:[] moved/b.go:5]"},
	} {
		step.do()
		eventually(t, step.want, func() bool { return fmt.Sprint(e.disk()) == step.want })
	}
	writeFiles(t, e.root, map[string]string{"a.go": "last"})
	if got := e.finish()["a.go"]; got != "last" {
		t.Errorf("the save just before the end left %q", got)
	}
}
