// Package syntax knows the supported languages and turns text into flat syntax
// trees.
//
// Parsing never fails. Grammars run in a child process, because their scanners
// can abort or stall on mutated text, and whatever they cannot parse becomes a
// tree of tokens. Trees and languages are immutable and safe to share.
package syntax

import (
	"path/filepath"
	"slices"
	"strings"
)

// A Language is one entry of the table of languages.
type Language struct {
	Name       string            // as on the command line
	ID         string            // the protocol's languageId
	OtherIDs   []string          // what editors and people also call it
	Extensions []string          // with the dot, in lower case
	FileName   string            // for a generated program
	Project    map[string]string // the files that a server needs beside FileName
	Prelude    string            // what a generated program starts with

	HeaderKinds []string // kinds of the import and package nodes
	GuardKinds  []string // kinds that may enclose the header, such as #ifndef

	LineComments  []string    // what starts a comment that runs to the line's end
	BlockComments [][2]string // opening and closing delimiters
	Quotes        []string    // string delimiters, longest first
}

var (
	slashes   = []string{"//"}
	hash      = []string{"#"}
	slashStar = [][2]string{{"/*", "*/"}}
	quotes    = []string{`"`, `'`}
	backticks = []string{`"`, `'`, "`"}
	triples   = []string{`"""`, `'''`, `"`, `'`}
	// Every leading directive is part of a C compiler's precompiled preamble.
	directives = []string{"preproc_include", "preproc_def", "preproc_function_def", "preproc_call"}
	guards     = []string{"preproc_ifdef", "preproc_if", "preproc_else", "preproc_elif"}
)

var languages = []*Language{
	{
		Name: "c", ID: "c", Extensions: []string{".c"}, FileName: "main.c",
		Project:     map[string]string{"compile_flags.txt": "-std=gnu2x\n"},
		HeaderKinds: directives, GuardKinds: guards,
		LineComments: slashes, BlockComments: slashStar, Quotes: quotes,
	},
	{
		Name: "cpp", ID: "cpp", OtherIDs: []string{"c++", "cuda", "cuda-cpp"}, FileName: "main.cpp",
		// A .h file may hold either language, and this grammar reads both.
		Extensions:  []string{".cpp", ".cc", ".cxx", ".c++", ".h", ".hpp", ".hh", ".hxx", ".ipp", ".cu"},
		Project:     map[string]string{"compile_flags.txt": "-std=gnu++20\n"},
		HeaderKinds: directives, GuardKinds: guards,
		LineComments: slashes, BlockComments: slashStar, Quotes: quotes,
	},
	{
		Name: "go", ID: "go", OtherIDs: []string{"golang"}, Extensions: []string{".go"}, FileName: "main.go",
		Project: map[string]string{"go.mod": "module example.com/main\n\ngo 1.23\n"}, Prelude: "package main\n",
		HeaderKinds:  []string{"package_clause", "import_declaration"},
		LineComments: slashes, BlockComments: slashStar, Quotes: backticks,
	},
	{
		Name: "python", ID: "python", Extensions: []string{".py", ".pyi"}, FileName: "main.py",
		Project:      map[string]string{"pyproject.toml": "[project]\nname = \"main\"\nversion = \"0.1.0\"\n"},
		HeaderKinds:  []string{"import_statement", "import_from_statement", "future_import_statement"},
		LineComments: hash, Quotes: triples,
	},
	{
		Name: "javascript", ID: "javascript", OtherIDs: []string{"js", "javascriptreact"}, FileName: "main.js",
		Extensions:   []string{".js", ".mjs", ".cjs", ".jsx"},
		Project:      map[string]string{"jsconfig.json": `{"compilerOptions": {"target": "esnext", "lib": ["esnext"], "checkJs": true}}` + "\n"},
		HeaderKinds:  []string{"import_statement", "hash_bang_line"},
		LineComments: slashes, BlockComments: slashStar, Quotes: backticks,
	},
	{
		Name: "typescript", ID: "typescript", OtherIDs: []string{"ts", "typescriptreact"}, FileName: "main.ts",
		Extensions:   []string{".ts", ".mts", ".cts"},
		Project:      map[string]string{"tsconfig.json": `{"compilerOptions": {"target": "esnext", "lib": ["esnext"], "strict": true}}` + "\n"},
		HeaderKinds:  []string{"import_statement", "hash_bang_line"},
		LineComments: slashes, BlockComments: slashStar, Quotes: backticks,
	},
	{
		Name: "rust", ID: "rust", Extensions: []string{".rs"}, FileName: "src/main.rs",
		Project:      map[string]string{"Cargo.toml": "[package]\nname = \"main\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"},
		HeaderKinds:  []string{"use_declaration", "extern_crate_declaration", "inner_attribute_item"},
		LineComments: slashes, BlockComments: slashStar, Quotes: []string{`"`}, // ' also starts a lifetime
	},
	{
		Name: "ruby", ID: "ruby", Extensions: []string{".rb", ".rake", ".gemspec"}, FileName: "main.rb",
		LineComments: hash, BlockComments: [][2]string{{"=begin", "=end"}}, Quotes: backticks,
	},
	{
		Name: "lua", ID: "lua", Extensions: []string{".lua"}, FileName: "main.lua",
		LineComments: []string{"--"}, BlockComments: [][2]string{{"--[[", "]]"}}, Quotes: quotes,
	},
	{
		Name: "toml", ID: "toml", Extensions: []string{".toml"}, FileName: "main.toml",
		LineComments: hash, Quotes: triples,
	},
	{
		Name: "solidity", ID: "solidity", Extensions: []string{".sol"}, FileName: "main.sol",
		HeaderKinds:  []string{"pragma_directive", "import_directive"},
		LineComments: slashes, BlockComments: slashStar, Quotes: quotes,
	},
	{
		Name: "systemverilog", ID: "systemverilog", OtherIDs: []string{"verilog"}, FileName: "main.sv",
		Extensions:   []string{".sv", ".svh", ".v", ".vh"},
		HeaderKinds:  []string{"include_compiler_directive"},
		LineComments: slashes, BlockComments: slashStar, Quotes: []string{`"`},
	},
}

// Languages returns every known language.
func Languages() []*Language { return slices.Clone(languages) }

// ByName returns the language with the given name or id, in any letter case,
// or nil.
func ByName(name string) *Language {
	name = strings.ToLower(name)
	return find(func(l *Language) bool { return l.Name == name || l.hasID(name) })
}

// ByID returns the language with the given languageId, or nil.
func ByID(id string) *Language {
	return find(func(l *Language) bool { return l.hasID(id) })
}

// ByPath returns the language of a file path or URI by its extension, or nil.
func ByPath(path string) *Language {
	ext := strings.ToLower(filepath.Ext(path))
	return find(func(l *Language) bool { return slices.Contains(l.Extensions, ext) })
}

// HasGrammar reports whether this build can parse the language, which may be
// nil. Builds without cgo can parse none.
func (l *Language) HasGrammar() bool { return l != nil && grammarKinds(l) != nil }

// Kinds returns the names of the named kinds of node that the language's parser
// can make, sorted.
func (l *Language) Kinds() []string {
	var names []string
	for i, k := range grammarKinds(l) {
		if i >= firstGrammarKind && k.named {
			names = append(names, k.name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (l *Language) hasID(id string) bool { return l.ID == id || slices.Contains(l.OtherIDs, id) }

func find(match func(*Language) bool) *Language {
	if i := slices.IndexFunc(languages, match); i >= 0 {
		return languages[i]
	}
	return nil
}
