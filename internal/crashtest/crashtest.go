// Package crashtest gives tests the inputs in testdata/crashes, each of which
// crashes or hangs a released server.
package crashtest

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/lspproxy/lspproxy/internal/realtool"
	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/testcase"
)

// A Crash is an input, and what it is known to do.
type Crash struct {
	Name                   string
	Server, Outcome, Phase string

	File, LanguageID, Text string
	ExtraFiles             map[string]string
	Requests               []struct {
		Method string
		Params any
	}
	// Near is a correct program, a small edit away from Text.
	Near string
}

// Testdata returns a path in the repository's testdata folder.
func Testdata(elements ...string) string {
	_, self, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(self), "..", "..", "testdata", filepath.Join(elements...))
}

// All returns every crash, sorted by name.
func All(tb testing.TB) (all []Crash) {
	tb.Helper()
	paths, _ := filepath.Glob(Testdata("crashes", "*.json"))
	for _, path := range paths {
		all = append(all, Named(tb, strings.TrimSuffix(filepath.Base(path), ".json")))
	}
	if len(all) == 0 {
		tb.Fatal("testdata/crashes is empty")
	}
	return all
}

// Named returns one crash.
func Named(tb testing.TB, name string) Crash {
	tb.Helper()
	c := Crash{Name: name}
	data, err := os.ReadFile(Testdata("crashes", name+".json"))
	if err == nil {
		err = json.Unmarshal(data, &c)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return c
}

// Command returns the server that fails. Only clangd 19 and gopls are required
// in CI; without another, the test is skipped.
func (c Crash) Command(tb testing.TB) []string {
	tb.Helper()
	if version, ok := strings.CutPrefix(c.Server, "gopls-"); ok {
		path := realtool.Need(tb, "gopls")
		if out, _ := exec.Command(path, "version").Output(); !strings.Contains(string(out), version) {
			realtool.Missing(tb, path+" is not "+version)
		}
		return []string{path}
	}
	if _, err := exec.LookPath(c.Server); err != nil && c.Server != "clangd-19" {
		tb.Skip(c.Server + " is not on PATH")
	}
	return []string{realtool.Need(tb, c.Server)}
}

// Case returns the input as a case: it opens the file and sends the requests.
func (c Crash) Case() *testcase.Case {
	d := &testcase.Case{
		Files: []testcase.File{{Path: c.File, Text: c.Text}},
		Steps: []testcase.Step{{Op: testcase.OpOpen, Path: c.File, Language: c.LanguageID}},
	}
	for _, path := range slices.Sorted(maps.Keys(c.ExtraFiles)) {
		d.Files = append(d.Files, testcase.File{Path: path, Text: c.ExtraFiles[path]})
	}
	for _, request := range c.Requests {
		d.Append(testcase.Step{Op: testcase.OpRequest, Method: request.Method, Params: c.withHoles(request.Params)})
	}
	return d
}

func (c Crash) withHoles(v any) any {
	object, isObject := v.(map[string]any)
	line, isPosition := object["line"].(float64)
	switch {
	case isPosition:
		character, _ := object["character"].(float64)
		offset, _ := text.NewMapper(c.Text, text.UTF16).PositionOffset(text.Position{Line: int(line), Character: int(character)})
		return testcase.Place{Path: c.File, Offset: offset}
	case isObject:
		mapped := map[string]any{}
		for key, member := range object {
			mapped[key] = c.withHoles(member)
		}
		return mapped
	case v == "$URI":
		return testcase.URI(c.File)
	}
	return v
}
