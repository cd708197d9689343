package logimport

import (
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/internal/crashtest"
	"github.com/lspproxy/lspproxy/internal/triage"
	"github.com/lspproxy/lspproxy/recorder"
)

func filesOf(tb testing.TB, path string) map[string]string {
	files := map[string]string{}
	for _, e := range eventsOf(tb, path, recorder.File) {
		files[e.Path] = e.Text
	}
	return files
}

// onWindows rewrites a log of clangd as if it had run there.
func onWindows(log string) string {
	return strings.NewReplacer("file:///tmp/logs/work", "file:///c%3A/Users/Me/work", `"/tmp/logs/work"`, `"c:\\Users\\Me\\work"`,
		"[/tmp/logs/work]", `[C:\Users\Me\work]`, "-- /tmp/logs/work/main.c", `"-IC:\\Users\\Me\\work\\inc" -- "c:\\Users\\Me\\work\\main.c"`, "\n", "\r\n").Replace(log)
}

func TestAnImportedCrashHappensAgain(t *testing.T) {
	const clangd, gopls = "inlay-noreturn-fnptr", "go-implementation-undefined-call"
	verbose := fixture(t, "crash.clangd.log")
	for name, c := range map[string]struct{ log, crash string }{
		"mirror":            {fixture(t, "crash.mirror"), clangd},
		"in Neovim's log":   {fixture(t, "crash.warn.lsp.log"), clangd},
		"from Windows":      {onWindows(verbose), clangd},
		"without its start": {verbose[strings.Index(verbose, "<-- initialized"):], clangd},
		"gopls":             {fixture(t, "crash.gopls.log"), gopls},
	} {
		t.Run(name, func(t *testing.T) {
			command := crashtest.Named(t, c.crash).Command(t)
			lab, e, err := triage.Reproduce(t.Context(), importText(t, c.log, 1)[0].Path, executor.Options{Command: command})
			if err != nil {
				t.Fatal(err)
			}
			defer lab.Close()
			if e.Result.Outcome != executor.Crash {
				t.Errorf("the outcome is %s", e.Result.Outcome)
			}
		})
	}
}

func TestCompileCommandsComeFromTheLog(t *testing.T) {
	s := importText(t, onWindows(fixture(t, "crash.clangd.log")), 1)[0]
	database := filesOf(t, s.Path)["compile_commands.json"]
	for _, want := range []string{`"-DBOARD=1"`, `"-IC:/Users/Me/work/inc"`, `"file": "c:/Users/Me/work/main.c"`} {
		if !strings.Contains(database, want) || strings.Contains(database, "resource-dir") {
			t.Errorf("want %s and no resource-dir in %s", want, database)
		}
	}
}

func TestDocumentsThatWereOpenedBeforeTheLog(t *testing.T) {
	const root = `file:///home/me/src/shop/`
	log := framed(
		`{"method":"textDocument/didChange","params":{"textDocument":{"uri":"`+root+`cart/cart.go"},"contentChanges":[{"text":"package cart\n"}]}}`,
		`{"method":"textDocument/didChange","params":{"textDocument":{"uri":"`+root+`cmd/main.go"},"contentChanges":[`+
			`{"range":{"start":{"line":0,"character":0},"end":{"line":0,"character":0}},"text":"// x\n"}]}}`,
		`{"method":"textDocument/didOpen","params":{"textDocument":{"uri":"`+root+`cmd/b.go","text":"import \"a.test/shop/cart\""}}}`,
		`{"id":9,"method":"textDocument/hover","params":{"textDocument":{"uri":"`+root+`../secret.go"}}}`,
	)
	want := map[string]string{"cart/cart.go": "package cart\n", "cmd/b.go": `import "a.test/shop/cart"`}
	s := importText(t, strings.Replace(log, "../secret", "cmd/b", 1), 1)[0]
	wantNotes(t, s, "no initialize", "in cmd/main.go (1 message)")
	if got := documentsOf(t, s.Path); !maps.Equal(got, want) || !strings.HasPrefix(filesOf(t, s.Path)["go.mod"], "module a.test/shop\n") {
		t.Errorf("documents %q, files %q", got, filesOf(t, s.Path))
	}

	dir := t.TempDir()
	files := map[string]string{"cmd/main.go": "package main\n", "go.mod": "module real\n", "lib/lib.go": "package lib\n"}
	for name, text := range files {
		writeFile(t, filepath.Join(dir, "shop", name), text)
	}
	for _, name := range []string{"secret.go", "shop/.env", "shop/notes.txt", "shop/.git/x.go"} {
		writeFile(t, filepath.Join(dir, name), "private")
	}
	result, err := tryImport(t, log, filepath.Join(dir, "shop"))
	if err != nil {
		t.Fatal(err)
	}
	s, want["cmd/main.go"] = result.Sessions[0], "// x\npackage main\n"
	if got := documentsOf(t, s.Path); !maps.Equal(got, want) || !maps.Equal(filesOf(t, s.Path), files) {
		t.Errorf("documents %q, files %q", got, filesOf(t, s.Path))
	}
}
