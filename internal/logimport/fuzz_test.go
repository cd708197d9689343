package logimport

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/recorder"
)

// addSeeds adds a few short lines in a row from all over each sample.
func addSeeds(f *testing.F) {
	for _, sample := range append([]string{"several.lsp.log", "crash.warn.lsp.log"}, samples...) {
		var lines []string
		for line := range strings.Lines(fixture(f, sample)) {
			if len(line) < 500 {
				lines = append(lines, line)
			}
		}
		for i := range 3 {
			from := i * len(lines) / 3
			f.Add(strings.Join(lines[from:min(from+20, len(lines))], ""))
		}
	}
}

func FuzzLua(f *testing.F) {
	f.Add(`"a" { a = <1>{ 1, 'x"\1' }, ["b"] = <table 1>, [2] = vim.NIL, <metatable> = { f = <function 1> } }`)
	f.Fuzz(func(t *testing.T, line string) {
		values, _ := luaValues(line)
		for _, value := range values {
			if !json.Valid(value) {
				t.Errorf("%q gives %q", line, value)
			}
		}
	})
}

func FuzzParser(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, log string) {
		p := newParser(new(logFile), func(e *entry) {
			if e.kind == messageEntry && (!json.Valid(e.body) || e.from == "") {
				t.Errorf("got the message %q from %q", e.body, e.from)
			}
		})
		_ = eachLine(strings.NewReader(log), func(line string, tooLong bool) bool { // It can look like a damaged archive.
			p.feed(line, tooLong)
			return true
		})
		p.end()
	})
}

func FuzzImport(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, log string) {
		out := t.TempDir()
		result, err := Import(t.Context(), Options{Logs: []string{"-"}, Stdin: strings.NewReader(log), Out: out})
		if files, _ := os.ReadDir(out); len(files) != len(result.Sessions) || err == nil && len(files) == 0 {
			t.Errorf("%d files for %+v and error %v", len(files), result, err)
		}
		for _, s := range result.Sessions {
			if got := len(eventsOf(t, s.Path, recorder.Client, recorder.Server)); got != s.Messages {
				t.Errorf("%d messages in %+v", got, s)
			}
		}
	})
}

func BenchmarkImport(b *testing.B) {
	for _, sample := range append([]string{"several.lsp.log"}, samples...) {
		log := fixture(b, sample)
		b.Run(sample, func(b *testing.B) {
			b.SetBytes(int64(len(log)))
			out := b.TempDir()
			for b.Loop() {
				if _, err := Import(b.Context(), Options{Logs: []string{"-"}, Stdin: strings.NewReader(log), Out: out}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
