//go:build cgo

package syntax

import (
	"slices"
	"sync"
	"unsafe"

	solidity "github.com/alexaandru/go-sitter-forest/solidity"
	sitter "github.com/smacker/go-tree-sitter"
	lua "github.com/tree-sitter-grammars/tree-sitter-lua/bindings/go"
	toml "github.com/tree-sitter-grammars/tree-sitter-toml/bindings/go"
	c "github.com/tree-sitter/tree-sitter-c/bindings/go"
	cpp "github.com/tree-sitter/tree-sitter-cpp/bindings/go"
	golang "github.com/tree-sitter/tree-sitter-go/bindings/go"
	javascript "github.com/tree-sitter/tree-sitter-javascript/bindings/go"
	python "github.com/tree-sitter/tree-sitter-python/bindings/go"
	ruby "github.com/tree-sitter/tree-sitter-ruby/bindings/go"
	rust "github.com/tree-sitter/tree-sitter-rust/bindings/go"
	typescript "github.com/tree-sitter/tree-sitter-typescript/bindings/go"
	verilog "github.com/tree-sitter/tree-sitter-verilog/bindings/go"
)

// grammars links each language to its parser. It stands apart from the table of
// languages only because that table must also build without cgo.
var grammars = map[string]grammar{
	"c":             link(c.Language),
	"cpp":           link(cpp.Language),
	"go":            link(golang.Language),
	"python":        link(python.Language),
	"javascript":    link(javascript.Language),
	"typescript":    link(typescript.LanguageTypescript),
	"rust":          link(rust.Language),
	"ruby":          link(ruby.Language),
	"lua":           link(lua.Language),
	"toml":          link(toml.Language),
	"solidity":      link(solidity.GetLanguage),
	"systemverilog": link(verilog.Language),
}

type grammar struct {
	load  func() unsafe.Pointer
	kinds func() []kind
}

func link(load func() unsafe.Pointer) grammar {
	return grammar{load, sync.OnceValue(func() []kind {
		lang := sitter.NewLanguage(load())
		kinds := slices.Clone(tokenKinds())
		for s := range sitter.Symbol(lang.SymbolCount()) {
			kinds = append(kinds, newKind(lang.SymbolName(s), lang.SymbolType(s) == sitter.SymbolTypeRegular))
		}
		return kinds
	})}
}

// grammarKinds returns the kinds of a language's nodes, or nil with no grammar.
func grammarKinds(l *Language) []kind {
	if g, ok := grammars[l.Name]; ok {
		return g.kinds()
	}
	return nil
}
