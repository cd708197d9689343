package syntax

import (
	"hash/fnv"
	"strings"
	"sync"
)

// A kind is a type of node.
type kind struct {
	name       string
	hash       uint64
	named      bool
	identifier bool
	comment    bool
}

// Every table of kinds starts with the tokenizer's, so that tokens can be
// spliced into a parsed tree. A punctuation mark's kind is its ASCII code.
const (
	kindSource = 128 + iota
	kindIdentifier
	kindNumber
	kindString
	kindComment
	kindParentheses
	kindBrackets
	kindBraces
	kindError
	firstGrammarKind
)

var tokenKinds = sync.OnceValue(func() []kind {
	kinds := make([]kind, 0, firstGrammarKind)
	for c := range rune(kindSource) {
		kinds = append(kinds, newKind(string(c), false))
	}
	for name := range strings.FieldsSeq("source identifier number string comment parentheses brackets braces ERROR") {
		kinds = append(kinds, newKind(name, true))
	}
	return kinds
})

func newKind(name string, named bool) kind {
	h := fnv.New64a()
	h.Write([]byte(name))
	return kind{name, h.Sum64(), named, named && IsIdentifierKind(name), named && strings.HasSuffix(name, "comment")}
}

// IsIdentifierKind reports whether leaves of a named kind are names that a
// program chooses. Grammars agree on what to call them, with few exceptions.
func IsIdentifierKind(name string) bool {
	switch name {
	case "constant", "bare_key", "label_name", "shorthand_property_identifier_pattern":
		return true
	}
	return strings.HasSuffix(name, "identifier")
}
