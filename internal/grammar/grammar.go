// Package grammar expands the rules of a language into random text, and matches
// the children of a syntax node against them.
//
// A language's rules are a table generated from its tree-sitter grammar, amended
// by a dialect file. The dialect spells the tokens that only a scanner knows,
// and narrows rules that allow more than the real language does. Expansion
// always ends. A Grammar is immutable and safe to share.
package grammar

//go:generate go run ./gen

import (
	"compress/gzip"
	"embed"
	"fmt"
	"io"
	"regexp/syntax"
	"strings"
	"sync"
)

//go:embed tables/*.gz dialects/*.txt
var files embed.FS

// A Grammar holds the rules of one language.
type Grammar struct {
	rules map[string]*rule
	// kinds holds the bodies that can make a node of each named kind, its own
	// rule before any aliases.
	kinds map[string][]*Expr
	// goals are the rules that a program can contain.
	goals []*rule
}

// Rules with these names mean something to the expander.
const (
	programRule = "_program" // one top-level item
	betweenRule = "_between" // follows a list item that ends in ";" or "}"
)

type rule struct {
	name     string
	visible  bool // whether it makes a node
	rare     bool
	body     *Expr
	original *Expr   // the table's body if the dialect changed it, else nil
	uses     []*Expr // the references that a program can reach, nearest the top first
}

type op uint8

const (
	opSequence op = iota
	opChoice
	opOptional
	opRepeat
	opRule
	opAlias
	opLiteral
	opPattern
	opNever
	// Layout makes no token.
	opNewline
	opGlue
	opIndent
	opDedent
)

// An Expr is a part of a rule.
type Expr struct {
	op      op
	text    string // of a literal, or the name of a rule or an alias
	named   bool   // an alias makes a named node
	once    bool   // a repetition may not be empty
	parts   []*Expr
	rule    *rule
	pattern *syntax.Regexp

	parent   *Expr
	owner    *rule
	size     int     // the fewest tokens that it can yield
	cheapest *Expr   // the alternative of a choice that yields them
	grows    bool    // whether it can yield a node or a list, not only tokens
	weight   float64 // among alternatives
}

// Weight tells how common e should be among alternatives. An ordinary rule
// weighs 1, and a rare one much less.
func (e *Expr) Weight() float64 { return e.weight }

// IsItem reports whether e is the item of a list.
func (e *Expr) IsItem() bool { return e.parent != nil && e.parent.op == opRepeat }

// StartsLine reports whether e begins with a line end.
func (e *Expr) StartsLine() bool { return e.edge(false) == opNewline }

// Glued reports whether no space may come before e.
func (e *Expr) Glued() bool { return e.edge(false) == opGlue }

var loaders = sync.OnceValue(func() map[string]func() *Grammar {
	all := map[string]func() *Grammar{}
	entries, _ := files.ReadDir("tables")
	for _, entry := range entries {
		name := strings.TrimSuffix(entry.Name(), ".gz")
		all[name] = sync.OnceValue(func() *Grammar {
			g, err := load(name)
			if err != nil {
				panic(fmt.Sprintf("the embedded grammar of %s is broken: %v", name, err))
			}
			return g
		})
	}
	return all
})

// For returns the grammar of the named language, or nil.
func For(language string) *Grammar {
	if get := loaders()[language]; get != nil {
		return get()
	}
	return nil
}

func load(language string) (*Grammar, error) {
	packed, err := files.Open("tables/" + language + ".gz")
	if err != nil {
		return nil, err
	}
	defer packed.Close()
	r, err := gzip.NewReader(packed)
	if err != nil {
		return nil, err
	}
	table, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	dialect, err := readDialect(language)
	if err != nil {
		return nil, err
	}
	return build(string(table), dialect)
}

// readDialect returns a dialect after the one that its first line may name.
func readDialect(name string) (string, error) {
	data, err := files.ReadFile("dialects/" + name + ".txt")
	first, rest, _ := strings.Cut(string(data), "\n")
	if shared, ok := strings.CutPrefix(first, "include "); ok {
		base, err := readDialect(strings.TrimSpace(shared))
		return base + rest, err
	}
	return string(data), err
}
