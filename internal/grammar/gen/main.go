// Gen writes the tables of package grammar from the grammar.json files of the
// tree-sitter modules. It keeps only what expansion needs: no precedence,
// fields or conflicts, and one regular expression for each token.
package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
)

// The versions must be those of the parsers that internal/syntax links.
var sources = []struct{ language, module, folder string }{
	{"c", "github.com/tree-sitter/tree-sitter-c@v0.23.4", ""},
	{"cpp", "github.com/tree-sitter/tree-sitter-cpp@v0.23.4", ""},
	{"go", "github.com/tree-sitter/tree-sitter-go@v0.23.4", ""},
	{"python", "github.com/tree-sitter/tree-sitter-python@v0.23.6", ""},
	{"javascript", "github.com/tree-sitter/tree-sitter-javascript@v0.23.1", ""},
	{"typescript", "github.com/tree-sitter/tree-sitter-typescript@v0.23.2", "typescript"},
	{"rust", "github.com/tree-sitter/tree-sitter-rust@v0.23.2", ""},
	{"ruby", "github.com/tree-sitter/tree-sitter-ruby@v0.23.1", ""},
	{"lua", "github.com/tree-sitter-grammars/tree-sitter-lua@v0.2.0", ""},
	{"toml", "github.com/tree-sitter-grammars/tree-sitter-toml@v0.7.0", ""},
	{"solidity", "github.com/JoranHonig/tree-sitter-solidity@v1.2.11", ""},
	{"systemverilog", "github.com/tree-sitter/tree-sitter-verilog@v1.0.3", ""},
}

func main() {
	notice := "These tables are derived from the following grammars, each under the MIT licence.\n"
	for _, s := range sources {
		dir, err := download(s.module)
		if err == nil {
			err = writeTable(filepath.Join(dir, s.folder, "src", "grammar.json"), filepath.Join("tables", s.language+".gz"))
		}
		if err != nil {
			log.Fatalf("%s: %v", s.module, err)
		}
		notice += fmt.Sprintf("\n%s\n%s\n", s.module, copyright(dir))
	}
	if err := os.WriteFile(filepath.Join("tables", "NOTICE"), []byte(notice), 0o644); err != nil {
		log.Fatal(err)
	}
}

// download returns the folder of a module.
func download(module string) (string, error) {
	cmd := exec.Command("go", "mod", "download", "-json", module)
	cmd.Dir = os.TempDir() // outside the main module, whose go.sum must not change
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go mod download: %w: %s", err, out)
	}
	var info struct{ Dir string }
	err = json.Unmarshal(out, &info)
	return info.Dir, err
}

// copyright returns the copyright line of a module's licence, if it has one.
func copyright(dir string) []byte {
	paths, _ := filepath.Glob(filepath.Join(dir, "LICENSE*"))
	for _, path := range paths {
		if data, err := os.ReadFile(path); err == nil {
			return regexp.MustCompile(`Copyright[^\r\n]*`).Find(data)
		}
	}
	return nil
}

func writeTable(from, to string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	table, err := convert(data)
	if err != nil {
		return err
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := w.Write([]byte(table)); err != nil {
		return err
	}
	if err := w.Close(); err != nil {
		return err
	}
	return os.WriteFile(to, packed.Bytes(), 0o644)
}
