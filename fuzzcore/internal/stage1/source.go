package stage1

import (
	"math/rand/v2"
	"strings"

	"github.com/lspproxy/lspproxy/internal/grammar"
	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/internal/text"
)

// A Source is a text to mutate. It caches what it learns of the text, so reuse
// it for a batch of mutants, from one goroutine, and change none of Lang, Text
// and Tree after the first.
type Source struct {
	Lang *syntax.Language // nil if unknown
	Text string
	Tree *syntax.Tree
	Pool *Pool // nil for no fragments

	// From is the offset before which nothing changes.
	From int
	// FragmentRate is the chance that a node comes from the pool instead of
	// being expanded. The paper's is 0.2.
	FragmentRate float64
	// ReuseNames makes new code mostly use names that are in scope, and now and
	// then non-ASCII text. The paper does neither.
	ReuseNames bool

	// tail is how much of the text's end is left alone, as far as choosing places goes.
	tail int

	cached *index
	names  *nameIndex
	parts  map[int]*derivation
}

// End returns the offset after which no place is chosen.
func (s *Source) End() int { return len(s.Text) - s.tail }

// Passage returns the source narrowed to one to three lines around some node.
func (s *Source) Passage(r *rand.Rand) *Source {
	at := max(s.From, s.Tree.Nodes[s.anyNode(r)].Start)
	s.nameIndex() // to be shared
	p, end := *s, at
	p.From, p.cached = max(s.From, strings.LastIndexByte(s.Text[:at], '\n')+1), nil
	for range 1 + r.IntN(1+r.IntN(3)) {
		end += strings.IndexByte(s.Text[end:], '\n') + 1
	}
	if end > at {
		p.tail = len(s.Text) - end
	}
	return &p
}

// An index groups the nodes that may change. Empty nodes, errors, comments and
// the root are left out.
type index struct {
	from   int
	nodes  []int
	leaves []int
	// groups holds the named nodes by their kind and their parent's.
	groups [][]int
	// byKind holds named nodes to copy, those before From included.
	byKind map[uint64][]int
}

func (s *Source) index() *index {
	if s.cached != nil && s.cached.from == s.From {
		return s.cached
	}
	t := s.Tree
	x := &index{from: s.From, byKind: map[uint64][]int{}}
	groupOf := map[uint64]int{}
	for i, n := range t.Nodes {
		if i == 0 || n.Start == n.End || n.Error || t.IsComment(i) {
			continue
		}
		if n.Named {
			kind := t.Signature(i, 0)
			x.byKind[kind] = append(x.byKind[kind], i)
		}
		if n.Start < s.From || n.End > s.End() {
			continue
		}
		if t.IsLeaf(i) {
			x.leaves = append(x.leaves, i)
		}
		if n.Named {
			signature := t.Signature(i, 1)
			group, ok := groupOf[signature]
			if !ok {
				group, groupOf[signature] = len(x.groups), len(x.groups)
				x.groups = append(x.groups, nil)
			}
			x.nodes, x.groups[group] = append(x.nodes, i), append(x.groups[group], i)
		}
	}
	s.cached = x
	return x
}

func pick[T any](r *rand.Rand, list []T) (item T) {
	if len(list) == 0 {
		return item
	}
	return list[r.IntN(len(list))]
}

// anyNode returns a named node. Mostly it picks a syntactic signature first, so
// that a construct that occurs once is changed as often as a common one.
func (s *Source) anyNode(r *rand.Rand) int {
	if r.IntN(3) == 0 {
		return pick(r, s.index().nodes)
	}
	return pick(r, pick(r, s.index().groups))
}

// smallNode is anyNode with large nodes made rare.
func (s *Source) smallNode(r *rand.Rand) int {
	for {
		if i := s.anyNode(r); smallEnough(r, len(s.textOf(i))) {
			return i
		}
	}
}

// smallEnough mostly refuses to lose or copy more than a line or two, as the
// code around a change is what gives it meaning.
func smallEnough(r *rand.Rand, size int) bool {
	const line, rarest = 80, 20
	return r.IntN(min(size, line*rarest)+1) <= line
}

func (s *Source) textOf(i int) string { return s.Text[s.Tree.Nodes[i].Start:s.Tree.Nodes[i].End] }

// grammar returns the rules that the tree follows, or nil for a tree of tokens.
func (s *Source) grammar() *grammar.Grammar {
	if s.Lang == nil || !s.Tree.HasGrammar() {
		return nil
	}
	return grammar.For(s.Lang.Name)
}

// replace returns the edit that puts code in place of node i.
func (s *Source) replace(i int, code string) text.Edit {
	return s.splice(s.Tree.Nodes[i].Start, s.Tree.Nodes[i].End, code)
}

// splice returns an edit of [start, end) that joins no two words and adds no
// blank line. Code that ends a line is followed by that line's indentation.
func (s *Source) splice(start, end int, code string) text.Edit {
	before, after := s.Text[:start], s.Text[end:]
	if head := strings.TrimRight(before, " \t"); head == "" || strings.HasSuffix(head, "\n") {
		if rest, ok := strings.CutPrefix(code, "\n"); ok {
			code = strings.TrimPrefix(rest, before[len(head):])
		}
	}
	if strings.HasSuffix(code, "\n") && !strings.HasSuffix(s.Text[start:end], "\n") {
		if tail := strings.TrimLeft(after, " \t\r"); strings.HasPrefix(tail, "\n") {
			code = code[:len(code)-1]
		} else {
			code += indentAt(s.Text, start)
		}
	}
	if joins(code, after) || code == "" && joins(before, after) {
		code += " "
	}
	if joins(before, code) {
		code = " " + code
	}
	if strings.Contains(code, "\n") && usesCRLF(s.Text) {
		code = strings.ReplaceAll(strings.ReplaceAll(code, "\r\n", "\n"), "\n", "\r\n")
	}
	return text.Edit{Start: start, End: end, Text: code}
}

func joins(left, right string) bool {
	return left != "" && right != "" && syntax.IsWordByte(left[len(left)-1]) && syntax.IsWordByte(right[0])
}

func usesCRLF(s string) bool {
	i := strings.IndexByte(s, '\n')
	return i > 0 && s[i-1] == '\r'
}

// indentAt returns the indentation of the line that holds an offset.
func indentAt(s string, offset int) string {
	line := s[strings.LastIndexByte(s[:offset], '\n')+1 : offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// reindent moves every line but the first from one indentation to another.
func reindent(code, from, to string) string {
	if from == to {
		return code
	}
	body, ended := strings.CutSuffix(code, "\n")
	body = strings.ReplaceAll(body, "\n"+from, "\n"+to)
	if ended {
		body += "\n"
	}
	return body
}
