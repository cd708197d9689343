package idioms

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/lspproxy/lspproxy/internal/realtool"
)

func TestCAndCPlusPlusIdiomsCompile(t *testing.T) {
	clang := realtool.Need(t, "clang-19")
	for language, standard := range map[string]string{"c": "gnu23", "cpp": "gnu++26"} {
		args := []string{"-fsyntax-only", "-w", "-fms-extensions", "-fblocks", "-fopenmp", "-std=" + standard}
		dir := t.TempDir()
		for i, idiom := range own(language) {
			args = append(args, filepath.Join(dir, strconv.Itoa(i)+"."+language))
			if err := os.WriteFile(args[len(args)-1], []byte(idiom), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if output, err := exec.CommandContext(t.Context(), clang, args...).CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, output)
		}
	}
}

func TestGoIdiomsTypeCheck(t *testing.T) {
	files := token.NewFileSet()
	config := types.Config{Importer: importer.Default()}
	for _, idiom := range own("go") {
		file, err := parser.ParseFile(files, "idiom.go", "package main\n"+idiom, 0)
		if err == nil {
			_, err = config.Check("main", files, []*ast.File{file}, nil)
		}
		if err != nil {
			t.Errorf("%v\n%s", err, idiom)
		}
	}
}

func TestALanguageHasItsRelativesIdioms(t *testing.T) {
	if c, cpp := len(Of("c")), len(Of("cpp")); c == 0 || cpp != c+len(own("cpp")) || Of("cobol") != nil {
		t.Errorf("C has %d idioms, C++ %d, and an unknown language %q", c, cpp, Of("cobol"))
	}
}
