// Package apitest holds the list of exported names that every later release keeps.
package apitest

import (
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "add new names to testdata/api.txt")

const root, module, listPath = "../..", "github.com/lspproxy/lspproxy/", "testdata/api.txt"

func TestExportedNamesAreThoseListed(t *testing.T) {
	var have []string
	err := filepath.WalkDir(root, func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || dir == root {
			return err
		}
		if name := entry.Name(); name[0] == '.' || slices.Contains([]string{"internal", "testdata", "cmd", "node_modules"}, name) {
			return filepath.SkipDir
		}
		for _, line := range declarations(t, dir) {
			have = append(have, entry.Name()+"."+line)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	slices.Sort(have)
	have = slices.Compact(have)
	data, err := os.ReadFile(listPath)
	if err != nil {
		t.Fatal(err)
	}
	promised := strings.FieldsFunc(string(data), func(c rune) bool { return c == '\n' || c == '\r' })
	for _, line := range promised {
		if !slices.Contains(have, line) {
			t.Errorf("gone or changed, which breaks users: %s", line)
		}
	}
	if *update && !t.Failed() {
		if err := os.WriteFile(listPath, []byte(strings.Join(have, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, line := range have {
		if !slices.Contains(promised, line) {
			t.Errorf("new: %s: unexport it, or promise it with -update", line)
		}
	}
}

// declarations returns a line for each exported name, field and method in dir.
func declarations(t *testing.T, dir string) (lines []string) {
	names, _ := filepath.Glob(filepath.Join(dir, "*.go"))
	for _, name := range names {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, decl := range file.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				lines = append(lines, function(decl)...)
			case *ast.GenDecl:
				for _, spec := range decl.Specs {
					lines = append(lines, specification(t, file, decl.Tok, spec)...)
				}
			}
		}
	}
	return lines
}

func function(decl *ast.FuncDecl) []string {
	name := decl.Name.Name
	if decl.Recv != nil {
		name = strings.TrimPrefix(types.ExprString(decl.Recv.List[0].Type), "*") + "." + name
	}
	if !ast.IsExported(name) || !decl.Name.IsExported() {
		return nil
	}
	return []string{name + " func(" + typesOf(decl.Type.Params) + ") (" + typesOf(decl.Type.Results) + ")"}
}

// typesOf leaves out the names, which a caller does not depend on.
func typesOf(fields *ast.FieldList) string {
	if fields == nil {
		return ""
	}
	var list []string
	for _, f := range fields.List {
		list = append(list, slices.Repeat([]string{types.ExprString(f.Type)}, max(1, len(f.Names)))...)
	}
	return strings.Join(list, ", ")
}

func specification(t *testing.T, file *ast.File, kind token.Token, spec ast.Spec) (lines []string) {
	switch spec := spec.(type) {
	case *ast.ValueSpec:
		for _, name := range spec.Names {
			if name.IsExported() {
				lines = append(lines, name.Name+" "+kind.String())
			}
		}
	case *ast.TypeSpec:
		if !spec.Name.IsExported() {
			return nil
		}
		if spec.Assign.IsValid() {
			return aliased(t, file, spec)
		}
		return members(spec.Name.Name, spec.Type)
	}
	return lines
}

func members(name string, typ ast.Expr) []string {
	record, ok := typ.(*ast.StructType)
	if !ok {
		return []string{name + " " + types.ExprString(typ)}
	}
	lines := []string{name + " struct"}
	for _, f := range record.Fields.List {
		if len(f.Names) == 0 {
			lines = append(lines, name+" embeds "+types.ExprString(f.Type))
		}
		for _, field := range f.Names {
			if field.IsExported() {
				lines = append(lines, members(name+"."+field.Name, f.Type)...)
			}
		}
	}
	return lines
}

// aliased lists an internal type under its public name, as all of it is promised.
func aliased(t *testing.T, file *ast.File, spec *ast.TypeSpec) (lines []string) {
	pkg, target, _ := strings.Cut(types.ExprString(spec.Type), ".")
	for _, imported := range file.Imports {
		if from, _ := strconv.Unquote(imported.Path.Value); path.Base(from) == pkg {
			for _, line := range declarations(t, filepath.Join(root, strings.TrimPrefix(from, module))) {
				if rest, ok := strings.CutPrefix(line, target); ok && (rest[0] == '.' || rest[0] == ' ') {
					lines = append(lines, spec.Name.Name+rest)
				}
			}
		}
	}
	return lines
}
