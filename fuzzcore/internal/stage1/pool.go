package stage1

import (
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"github.com/lspproxy/lspproxy/internal/syntax"
)

const (
	// maxFragment is a function of some twenty lines. Longer code swamps the
	// file that receives it.
	maxFragment = 600
	// maxPerKind bounds a language's pool to a few megabytes.
	maxPerKind = 256
)

// A Pool holds fragments of real code by language and kind of node. It is safe
// for concurrent use, and the same additions give the same pool.
type Pool struct {
	mu      sync.RWMutex
	shelves map[shelfKey]*shelf
	// kinds lists the shelves of each language in the order of their making.
	kinds map[*syntax.Language][]*shelf
}

type shelfKey struct {
	lang *syntax.Language
	kind string
}

// A shelf keeps the fragments with the lowest hashes, which is a uniform sample
// of the distinct ones however many were added.
type shelf struct {
	kind      string
	hashes    []uint32 // sorted
	fragments []fragment
}

// A fragment is the text of a node. It never changes.
type fragment struct {
	text   string
	indent string // of its first line, where it came from
	names  []name
}

// A name is an identifier within a fragment.
type name struct {
	start, end int
	kind       string
}

// NewPool returns an empty pool.
func NewPool() *Pool {
	return &Pool{shelves: map[shelfKey]*shelf{}, kinds: map[*syntax.Language][]*shelf{}}
}

// Add takes the named nodes of a text that hold no syntax error. Lang may be nil.
func (p *Pool) Add(lang *syntax.Language, text string, tree *syntax.Tree) {
	p.mu.Lock()
	defer p.mu.Unlock()
	data := []byte(text)
	nextError := len(tree.Nodes)
	for i, n := range slices.Backward(tree.Nodes) {
		if n.Error {
			nextError = i
		}
		if i == 0 || !n.Named || n.Start == n.End || n.End-n.Start > maxFragment || nextError < tree.After(i) {
			continue
		}
		if strings.Contains(tree.Kind(n.Parent), "string") && tree.IsLeaf(i) {
			continue // a piece of a string suits only its own kind of quotes
		}
		s, hash := p.shelf(lang, tree.Kind(i)), crc32.ChecksumIEEE(data[n.Start:n.End])
		at, known := slices.BinarySearch(s.hashes, hash)
		if known || at == maxPerKind {
			continue
		}
		f := cutFragment(text, tree, i)
		f.text, f.indent = strings.Clone(f.text), strings.Clone(f.indent) // let go of the file
		keep := min(len(s.hashes), maxPerKind-1)
		s.hashes, s.fragments = slices.Insert(s.hashes[:keep], at, hash), slices.Insert(s.fragments[:keep], at, f)
	}
}

func (p *Pool) shelf(lang *syntax.Language, kind string) *shelf {
	s := p.shelves[shelfKey{lang, kind}]
	if s == nil {
		s = &shelf{kind: kind}
		p.shelves[shelfKey{lang, kind}], p.kinds[lang] = s, append(p.kinds[lang], s)
	}
	return s
}

// pick returns a fragment of a kind. The pool may be nil.
func (p *Pool) pick(r *rand.Rand, lang *syntax.Language, kind string) (fragment, bool) {
	if p == nil {
		return fragment{}, false
	}
	p.mu.RLock()
	defer p.mu.RUnlock()
	if s := p.shelves[shelfKey{lang, kind}]; s != nil {
		return pick(r, s.fragments), true
	}
	return fragment{}, false
}

// anyKind returns a kind that the pool has, or "". The pool may be nil.
func (p *Pool) anyKind(r *rand.Rand, lang *syntax.Language) string {
	if p == nil {
		return ""
	}
	p.mu.RLock()
	defer p.mu.RUnlock()
	if s := pick(r, p.kinds[lang]); s != nil {
		return s.kind
	}
	return ""
}

func cutFragment(text string, tree *syntax.Tree, i int) fragment {
	n := tree.Nodes[i]
	f := fragment{text: text[n.Start:n.End]}
	if strings.Contains(f.text, "\n") {
		f.indent = indentAt(text, n.Start)
	}
	for j := i; j < tree.After(i); j++ {
		if tree.IsIdentifier(j) {
			f.names = append(f.names, name{tree.Nodes[j].Start - n.Start, tree.Nodes[j].End - n.Start, tree.Kind(j)})
		}
	}
	return f
}
