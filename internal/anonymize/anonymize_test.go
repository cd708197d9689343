package anonymize

import (
	"encoding/json"
	"go/ast"
	"go/importer"
	"go/parser"
	gotoken "go/token"
	"go/types"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/testcase"
)

func anonymous(path, content string) string {
	return Case(&testcase.Case{Files: []testcase.File{{Path: path, Text: content}}}, []byte("key")).Files[0].Text
}

// In these, «» enclose what is renamed, and ‹› what is blanked. All else must stay.
func TestLanguages(t *testing.T) {
	tests := map[string]string{
		"a.cpp": "#include <vector>\n#include \"«depot»/«crate».h\"\nextern \"C\" int «Tally»(std::vector<int> &«crates») { // ‹half é›\n" +
			"  printf(\"‹n: ›%d‹\\n›\", «crates».size() + 1'000 + '\"'); auto «width» = R\"«tag»(‹a \" b›)«tag»\"; return std::max(0x1Fu, «width»); }",
		"a.go": "//go:build linux\npackage «depot»\nimport (\n\t\"net/http\"\n\t\"example.com/«acme»/«crate»\"\n)\n" +
			"func «Serve»() { http.Serve(nil, «crate».«Tally»(`‹a\\›`, \"‹half›\n}",
		"a.py":   "from dataclasses import dataclass\nimport os.path\n@dataclass\nclass «Crate»:\n  '''‹it's›\n'''\n  def __init__(self): self.«_mass» = os.path.join(f\"‹{a}›\")",
		"a.ts":   "import { readFile } from \"node:fs\";\nimport «crate» from './«crate».js';\nconst «rule»: string = /‹a\"b›/g.test(`‹a›\n‹b›`) / 2; /* ‹open›",
		"a.rs":   "use std::collections::HashMap;\nfn «tally»<'a>(«c1»: &'a str) -> HashMap<u8, char> { println!(r#\"‹\"a›\"#, '\"', 1u8) }",
		"a.lua":  "local «crate» = require(\"«depot».«crate»\") --[[ ‹a ›]] print([==[‹]]›]==])",
		"a.zig":  "const «depot» = \"‹a›\"; // ‹b›\nfn «tally»() { return; }",
		"go.mod": "module example.com/«acme» // ‹ours›\n\ngo 1.23\nrequire golang.org/x/«tools» v0.1.0 // indirect",
		"compile_commands.json": `[{"directory": "` + testcase.Root + `/«depot»", "file": "«crate».c",` +
			` "command": "g++ -std=c++17 -Wall -D«ACME»=1 -I«depot»/include -c «crate».c"}]`,
	}
	marks := regexp.MustCompile(`(?s)«(.*?)»|‹(.*?)›|.`)
	for path, marked := range tests {
		plain := regexp.MustCompile("[«»‹›]").ReplaceAllString(marked, "")
		got := anonymous(path, plain)
		aliases, rest := map[string]string{}, got
		for _, m := range marks.FindAllStringSubmatch(marked, -1) {
			was := m[0]
			if m[1]+m[2] != "" {
				was = m[1] + m[2]
			}
			is := rest[:len(was)]
			rest = rest[len(was):]
			right := is == was
			if m[1] != "" {
				right, aliases[was] = is != was && (aliases[was] == "" || aliases[was] == is), is
			} else if m[2] != "" {
				right = strings.Trim(is, "xø") == ""
			}
			if !right {
				t.Errorf("%s: %q became %q in\n%s", path, m[0], is, got)
				break
			}
		}
	}
}

func TestGoStillCompiles(t *testing.T) {
	got := anonymous("a.go", `package depot
import "unicode/utf8"
type Größe struct{ Count, _n int; error }
func (g Größe) RuneLen() int { return utf8.RuneLen('é') + g.Count + len(g.Error()) }
var 倉庫 = map[int]Größe{1: {Count: 2}}[1].RuneLen()
`)
	files := gotoken.NewFileSet()
	file, err := parser.ParseFile(files, "a.go", got, 0)
	if err == nil {
		_, err = (&types.Config{Importer: importer.ForCompiler(files, "source", nil)}).Check("a", files, []*ast.File{file}, nil)
	}
	if err != nil || strings.Contains(got, "Count") || strings.ContainsAny(got, "ö倉") {
		t.Errorf("%v in\n%s", err, got)
	}
}

func TestAServersDataIsNotTheProtocols(t *testing.T) {
	const reply = `{"source":"typescript","data":{"entryNames":[{"source":"./acme/crate"}],"method":"tally"}}`
	got := string(newNamer([]byte("key"), nil).json([]byte(reply), false))
	if regexp.MustCompile("acme|crate|tally").MatchString(got) || !strings.HasPrefix(got, `{"source":"typescript"`) {
		t.Errorf("got %s", got)
	}
}

func TestAliasesDependOnTheKey(t *testing.T) {
	c := &testcase.Case{Files: []testcase.File{{Path: "depot/crate_linux_test.go", Text: "package depot"}}}
	a, b := Case(c, []byte("a")).Files[0], Case(c, []byte("b")).Files[0]
	if a == b || !strings.HasSuffix(a.Path, "_linux_test.go") || !strings.HasPrefix(a.Path, a.Text[len("package "):]+"/") {
		t.Errorf("got %v and %v", a, b)
	}
}

func TestAHalfTypedNameIsTheStartOfItsAlias(t *testing.T) {
	c := &testcase.Case{Files: []testcase.File{{Path: "a.c"}}, Steps: []testcase.Step{{Op: testcase.OpOpen, Path: "a.c"}}}
	for i, key := range "int intake;" {
		c.Append(testcase.Step{Op: testcase.OpEdit, Path: "a.c", Edits: []text.Edit{{Start: i, End: i, Text: string(key)}}})
	}
	keys := ""
	for _, step := range Case(c, []byte("key")).Steps[1:] {
		for _, e := range step.Edits {
			keys += e.Text
		}
	}
	if want := anonymous("a.c", "int intake;"); keys != want {
		t.Errorf("the keys are %q, want %q", keys, want)
	}
}

// TestAnyEditingStaysValidAndAnonymous edits with pieces that open and close strings and
// comments. No public word has the letters of its names.
func TestAnyEditingStaysValidAndAnonymous(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"λλ", "λ語", "🔑", "int", " ", "\n", "\r\n", `"`, "'", "`", `\`, "//", "/*", "*/", "#", "#include <", `R"(`, "[[", "--", "/", ".", "import ", "1",
	})
	rapid.Check(t, func(t *rapid.T) {
		path := rapid.SampledFrom(syntax.Languages()).Draw(t, "language").FileName
		s := strings.Join(rapid.SliceOf(pieces).Draw(t, "text"), "")
		c := &testcase.Case{Files: []testcase.File{{Path: path, Text: s}}, Steps: []testcase.Step{{Op: testcase.OpOpen, Path: path}}}
		for range rapid.IntRange(0, 10).Draw(t, "edits") {
			start := text.Floor(s, rapid.IntRange(0, len(s)).Draw(t, "start"))
			e := text.Edit{Start: start, End: text.Floor(s, start+rapid.IntRange(0, 4).Draw(t, "size")), Text: pieces.Draw(t, "piece")}
			c.Append(testcase.Step{Op: testcase.OpEdit, Path: path, Edits: []text.Edit{e}})
			s = e.Apply(s)
		}
		out := Case(c, []byte("key"))
		if err := out.Validate(); err != nil {
			t.Fatal(err)
		}
		got := out.StateAt(len(out.Steps)).Open[path].Text
		if len(got) != len(s) || text.UTF16.Len(got) != text.UTF16.Len(s) || strings.Count(got, "\n") != strings.Count(s, "\n") {
			t.Fatalf("%q became %q", s, got)
		}
		n := newNamer([]byte("key"), nil)
		src := source{path, syntax.ByPath(path), c.Files[0].Text}
		n.text(src, stage{})
		src.text = s
		remembered := n.text(src, stage{})
		if clear(n.passages); remembered != n.text(src, stage{}) {
			t.Fatalf("remembered passages turn %q into %q", s, remembered)
		}
		if all, _ := json.Marshal([]any{out.Files, out.Steps}); strings.Contains(string(all), "λ") {
			t.Fatalf("a name is left in %s", all)
		}
	})
}
