package seedgen

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lspproxy/lspproxy/recorder"
	"github.com/lspproxy/lspproxy/testcase"
)

func TestCutsAtPausesAndSaves(t *testing.T) {
	s := newScript("/w")
	s.open("a.c", "")
	s.prepend("a.c", strings.Repeat("a", 25))
	s.at += time.Second
	s.prepend("a.c", strings.Repeat("b", 20))
	s.notify("didSave", "a.c")
	s.prepend("a.c", strings.Repeat("c", 20))
	s.at += longPause
	s.prepend("a.c", "d")
	var got []string
	for _, c := range s.episodes(t) {
		got = append(got, fmt.Sprintf("%d steps from %d bytes", len(c.Steps), len(c.Files[0].Text)))
	}
	equal(t, "episodes", strings.Join(got, ", "), "26 steps from 0 bytes, 22 steps from 25 bytes, 21 steps from 45 bytes, 2 steps from 65 bytes")
}

func TestEpisodeStartsFromTheWorkspaceAsItWas(t *testing.T) {
	s := newScript("/w")
	for _, name := range []string{"a.c", "b.c", "c.c", "d.c", "e.c"} {
		s.open(name, "saved")
		s.prepend(name, "x")
	}
	s.ask("textDocument/completion", inA, `[{'label':'p'}]`)
	s.at += longPause
	s.ask("completionItem/resolve", `{'label':'p'}`, "null")
	s.notify("didClose", "b.c")
	s.open("b.c", "saved")
	c := s.episodes(t)[1]
	equal(t, "steps", outline(c), "open b.c; open e.c; open a.c; request completionItem/resolve; close b.c; disk b.c saved; open b.c")
	equal(t, "files", fmt.Sprint(c.Files), "[{a.c xsaved} {b.c xsaved} {c.c xsaved} {d.c xsaved} {e.c xsaved}]")
	equal(t, "the item from an earlier episode", fmt.Sprint(c.Steps[3].Params), "map[label:p]")
}

func TestRepeatedRequestsAreThinned(t *testing.T) {
	s := newScript("/w")
	s.open("a.c", "")
	for i := range 100 {
		s.ask("textDocument/diagnostic", fmt.Sprintf(`{'textDocument':{'uri':'@/a.c'},'previousResultId':'%d'}`, i), fmt.Sprintf(`{'resultId':'%d'}`, i+1))
		if i == 50 {
			s.ask("rare", inA, "null")
		}
	}
	episodes := s.episodes(t)
	equal(t, "episodes", len(episodes), 1)
	equal(t, "diagnostic requests", strings.Count(outline(episodes[0]), "diagnostic"), 10)
	equal(t, "rare requests", strings.Count(outline(episodes[0]), "rare"), 1)
	previous := 0
	for _, step := range episodes[0].Steps {
		if step.Method == "textDocument/diagnostic" {
			ref, _ := step.Params.(map[string]any)["previousResultId"].(testcase.Ref)
			equal(t, "the result id's step", ref.Step, previous)
			previous = step.ID
		}
	}
}

func TestLargeProjectKeepsWhatIsNeeded(t *testing.T) {
	s := newScript("/w")
	var database []map[string]string
	for i := range 1000 {
		name := fmt.Sprintf("other/%d.c", i)
		s.disk(recorder.File, name, "int x;")
		database = append(database, map[string]string{"directory": "/w/build", "file": "../" + name, "command": strings.Repeat("-Wall ", 50)})
	}
	database = append(database, map[string]string{"directory": "/w/out/src", "file": "/w/src/a.c", "command": "cc -I../../include"})
	data, _ := json.Marshal(database)
	s.disk(recorder.File, "compile_commands.json", string(data))
	s.disk(recorder.File, "src/sibling.c", "")
	s.disk(recorder.File, "include/lib/one.h", `#include "two.h"`)
	s.disk(recorder.File, "include/lib/two.h", "")
	s.disk(recorder.File, "include/unused/one.h", "")
	s.open("src/a.c", "\ufeff#  include <lib/one.h>\r\n#include <stdio.h>\r\n")
	c := s.episodes(t)[0]
	equal(t, "files", fileNames(c), "compile_commands.json include/lib/one.h include/lib/two.h out/src/.keep src/a.c src/sibling.c")
	equal(t, "database", c.Files[0].Text,
		"[\n"+`{"command":"cc -I../../include","directory":"{{lspproxy:root}}/out/src","file":"{{lspproxy:root}}/src/a.c"}`+"\n]\n")
}

func TestCrowdedFolderLeavesRoomForImports(t *testing.T) {
	s := newScript("/w")
	for i := range 1000 {
		s.disk(recorder.File, fmt.Sprintf("src/%d.c", i), strings.Repeat("x", 10_000))
	}
	s.disk(recorder.File, "z/z.h", strings.Repeat("x", 20_000))
	s.open("src/a.c", `#include "z.h"`)
	c := s.episodes(t)[0]
	if c.Bytes() > caseBudget.bytes || c.Bytes() < halfBudget.bytes || !strings.HasSuffix(fileNames(c), "src/a.c z/z.h") {
		t.Errorf("kept %d bytes in %s", c.Bytes(), fileNames(c))
	}
}

// BenchmarkLongSession reports how much longer ten times the session takes.
func BenchmarkLongSession(b *testing.B) {
	session := func(rounds int) string {
		s := newScript("/w")
		for i := range 500 {
			s.disk(recorder.File, fmt.Sprintf("%d/%d.c", i/20, i), strings.Repeat("int x;\n", 500))
		}
		s.open("a.c", strings.Repeat("int variable = function(argument);\n", 3000))
		for range rounds {
			s.prepend("a.c", "abc")
			s.ask("textDocument/hover", `{'textDocument':{'uri':'@/a.c'},'position':{'line':2000,'character':5}}`, "null")
		}
		return s.write(b)
	}
	paths := [2]string{session(1000), session(10_000)}
	var took [2]time.Duration
	for b.Loop() {
		for i, path := range paths {
			start := time.Now()
			seeds(b, path)
			took[i] += time.Since(start)
		}
	}
	b.ReportMetric(float64(took[1])/float64(took[0]), "x-time-for-10x")
}
