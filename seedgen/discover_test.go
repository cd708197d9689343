package seedgen

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/internal/casename"
)

func caseOf(content string) string {
	return `{"format":"lspproxy-case","version":1,"files":[{"path":"a.c","text":"` + content + `"}]}`
}

func sessionOf(root, content string) string {
	s := newScript(root)
	s.open("a.c", content)
	return s.String()
}

func TestDiscovery(t *testing.T) {
	dir := writeTree(t, map[string]string{
		"1.jsonl": sessionOf("/w", "one"), "deep/2.jsonl": sessionOf("/elsewhere", "one"), ".hidden/3.jsonl": sessionOf("/w", "hidden"),
		"case.c": "int x;", "made.json": caseOf("made"), "data.json": "{}", "notes.md": "text", "pyproject.toml": "",
		"out/campaign.json": "{}", "out/corpus/1.json": caseOf("corpus"), "out/work/a.c": "int y;",
		"out/findings/bug/case.json": caseOf("bug"), "out/findings/bug/first.json": caseOf("first"), "out/findings/bug/a.c": "bug",
		"copied/case.json": caseOf("copied"), "copied/a.c": "copied",
		"zig/a.zig": "const a = 1;", "zig/a.png": "\x00", "zig/LICENSE": "text",
	})
	type read func(context.Context, []string, *slog.Logger) ([]Input, error)
	for _, test := range []struct {
		read        read
		paths, want string
	}{
		{Seeds, ".", "1.jsonl case.c copied/case.json made.json"},
		{Whole, "1.jsonl deep deep/2.jsonl", "1.jsonl deep/2.jsonl"},
		{Seeds, "out", "out/corpus/1.json out/findings/bug"},
		{Whole, "out", "out/findings/bug"},
		{Whole, "out/findings/bug", "out/findings/bug"},
		{Whole, "out/corpus", "out/corpus/1.json"},
		{Seeds, "zig notes.md .hidden", "zig/a.zig notes.md .hidden/3.jsonl"},
	} {
		t.Chdir(dir)
		inputs, err := test.read(t.Context(), strings.Fields(test.paths), nil)
		var got []string
		for _, in := range inputs {
			got = append(got, filepath.ToSlash(in.Path))
		}
		equal(t, "error", err, nil)
		equal(t, test.paths, strings.Join(got, " "), test.want)
	}
}

func TestBadInput(t *testing.T) {
	whole := sessionOf("/w", "kept")
	dir := writeTree(t, map[string]string{
		"binary.c": "\x00", "huge.c": strings.Repeat("x", maxSource+1), "cut.json": caseOf("x")[:40], "other.jsonl": "{}\n",
		"damaged.jsonl": whole + "garbage\n" + whole[len(whole)-40:len(whole)-9],
	})
	for name, want := range map[string]string{
		"missing": "does not exist", "binary.c": "not text", "huge.c": "limit of 1 MiB", "cut.json": "line 1", "other.jsonl": "not an lspproxy session",
	} {
		_, err := Seeds(t.Context(), []string{filepath.Join(dir, name)}, nil)
		if err == nil || !strings.Contains(err.Error(), name) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
	var warnings bytes.Buffer
	inputs, err := Seeds(t.Context(), []string{dir}, slog.New(slog.NewTextHandler(&warnings, nil)))
	if err != nil || len(inputs) != 1 || inputs[0].Cases[0].Files[0].Text != "kept" {
		t.Fatal(inputs, err)
	}
	for _, want := range []string{"binary.c", "huge.c", "cut.json", "other.jsonl", "damaged line", "truncated"} {
		equal(t, "a warning about "+want, strings.Contains(warnings.String(), want), true)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = Seeds(ctx, []string{dir}, nil)
	equal(t, "cancelled", errors.Is(err, context.Canceled), true)
}

func TestSourceFiles(t *testing.T) {
	tree := map[string]string{
		".git/HEAD": "",
		"go/go.mod": "module x.org/m\r\n", "go/root.go": "package m", "go/cmd/flags.go": "", "go/cmd/main_test.go": "", "go/cmd/README.md": "",
		"go/cmd/main.go": "package main\nimport (\n\t\"fmt\"\n\tl \"x.org/m/lib\" // why\n)", "go/lib/lib.go": `import "x.org/m"`,
		"go/lib/lib_test.go": "", "go/old/lib/lib.go": "", "go/stub/fmt/fmt.go": "", "go/testdata/t.go": "",
		"c/build/compile_commands.json": "[]", "c/src/a.c": `#include "../inc/a.h"`, "c/inc/a.h": "", "c/inc/b.h": "",
		"py/pyproject.toml": "", "py/app/main.py": "from pkg.sub.mod import thing", "py/pkg/sub/mod.py": "", "py/pkg/other.py": "",
		"ts/tsconfig.json": "", "ts/a/a.ts": "import {\n  b,\n} from '../b/b'", "ts/b/b.ts": "", "ts/b/c.ts": "",
		"loose/0.c": `#include "0.h"`, "loose/0.h": "", "rust/prog.rs": "mod part;", "rust/part.rs": "", "odd/é 1.Zig": "caf\xe9",
	}
	for _, name := range strings.Split("abcdefghi", "") {
		tree["loose/"+name+".c"] = ""
	}
	dir := writeTree(t, tree)
	for file, want := range map[string]string{
		"go/cmd/main.go":   "cmd/main.go as go: cmd/flags.go cmd/main.go go.mod lib/lib.go root.go",
		"go/testdata/t.go": "t.go as go: go.mod t.go",
		"c/src/a.c":        "src/a.c as c: build/compile_commands.json inc/a.h src/a.c",
		"py/app/main.py":   "app/main.py as python: app/main.py pkg/sub/mod.py pyproject.toml",
		"ts/a/a.ts":        "a/a.ts as typescript: a/a.ts b/b.ts tsconfig.json",
		"loose/0.c":        "0.c as c: 0.c 0.h compile_flags.txt",
		"rust/prog.rs":     "src/main.rs as rust: Cargo.toml src/main.rs src/part.rs",
		"odd/é 1.Zig":      "é 1.Zig as zig: é 1.Zig",
	} {
		c := seeds(t, filepath.Join(dir, file))[0]
		equal(t, file, c.Steps[0].Path+" as "+c.Steps[0].Language+": "+fileNames(c), want)
	}
}

func TestSaveAddsOnlyWhatIsNew(t *testing.T) {
	out, sessions := filepath.Join(t.TempDir(), "seeds"), filepath.Join("..", "testdata", "sessions")
	cases := seeds(t, sessions)
	for _, want := range []int{len(cases), 0} {
		added, err := casename.Saver(out)(cases)
		equal(t, "error", err, nil)
		equal(t, "added", added, want)
	}
	entries, _ := os.ReadDir(out)
	equal(t, "there are files", len(entries) >= len(cases) && len(cases) > 10, true)
	equal(t, "saved seeds repeat their sessions", len(seeds(t, sessions, out)), len(cases))
}
