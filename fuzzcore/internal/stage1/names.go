package stage1

import (
	"math"
	"math/rand/v2"
	"strings"

	"github.com/lspproxy/lspproxy/internal/text"
)

// A nameIndex estimates, from syntax alone, where each name of a text is in
// scope: from its first occurrence in a block to the end of that block.
type nameIndex struct {
	byKind map[string][]scopedName
	known  map[string]bool
}

// wholeFile is the end of the outermost scope.
const wholeFile = math.MaxInt

type scopedName struct {
	text       string
	start, end int
}

func (s *Source) nameIndex() *nameIndex {
	if s.names != nil {
		return s.names
	}
	s.names = &nameIndex{byKind: map[string][]scopedName{}, known: map[string]bool{}}
	t := s.Tree
	type key struct{ kind, text string }
	visibleTo := map[key]int{}
	scopeEnd := make([]int, len(t.Nodes))
	for i, n := range t.Nodes {
		scopeEnd[i] = s.scopeEnd(i, scopeEnd)
		if !t.IsIdentifier(i) {
			continue
		}
		k := key{t.Kind(i), s.textOf(i)}
		if n.Start < visibleTo[k] {
			continue
		}
		end := scopeEnd[i]
		if strings.HasPrefix(k.kind, "field") || strings.HasPrefix(k.kind, "property") {
			end = wholeFile // a member is reached through its object, from anywhere
		}
		visibleTo[k], s.names.known[k.text] = end, true
		s.names.byKind[k.kind] = append(s.names.byKind[k.kind], scopedName{k.text, n.Start, end})
	}
	return s.names
}

// scopeEnd returns where the names within node i go out of scope, given that for
// its ancestors. It goes by what grammars call their blocks and parameter lists.
func (s *Source) scopeEnd(i int, ends []int) int {
	t := s.Tree
	n := t.Nodes[i]
	if i == 0 {
		return wholeFile
	}
	switch kind := t.Kind(i); {
	case strings.HasSuffix(kind, "block"), kind == "compound_statement", kind == "body_statement", kind == "braces":
		return n.End
	case strings.HasSuffix(kind, "parameters"), strings.HasSuffix(kind, "parameter_list"):
		owner := n.Parent
		for owner > 0 && strings.HasSuffix(t.Kind(owner), "declarator") {
			owner = t.Nodes[owner].Parent
		}
		return t.Nodes[owner].End
	}
	return ends[n.Parent]
}

// nameAt returns a name of a kind that is likely in scope at an offset, or "".
func (s *Source) nameAt(r *rand.Rand, kind string, offset int) string {
	// A few locals are used as much as all the file's other names. Many
	// languages also allow a use before the declaration.
	const localWeight, globalWeight, laterWeight = 32, 8, 1
	chosen, total := "", 0
	for _, n := range s.nameIndex().byKind[kind] {
		weight := laterWeight
		switch {
		case n.end != wholeFile && (offset < n.start || offset > n.end):
			continue
		case n.end != wholeFile:
			weight = localWeight
		case n.start <= offset:
			weight = globalWeight
		}
		if total += weight; r.IntN(total) < weight {
			chosen = n.text
		}
	}
	return chosen
}

// newName returns a name for new code at an offset, or "" to leave the choice to
// the grammar or the fragment.
func (s *Source) newName(r *rand.Rand, kind string, offset int) string {
	switch n := r.IntN(100); {
	case !s.ReuseNames, n < 15: // a declaration needs a name of its own
		return ""
	case n < 17:
		return pick(r, wideNames)
	}
	return s.nameAt(r, kind, offset)
}

var undefinedNames = []string{"unknown", "Unknown"}

// wideNames have characters of every length in UTF-8 and UTF-16.
var wideNames = []string{"größe", "变量", "𝒳", "π"}

// adopt returns the text of a fragment for use at an offset, unindented. Each of
// its names that the file lacks is mostly replaced, in all its occurrences.
func (s *Source) adopt(r *rand.Rand, f fragment, offset int) string {
	if !s.ReuseNames {
		return reindent(f.text, f.indent, "")
	}
	var out strings.Builder
	renamed := map[string]string{}
	done := 0
	for _, n := range f.names {
		old := f.text[n.start:n.end]
		to, ok := renamed[old]
		if !ok {
			if !s.nameIndex().known[old] || r.IntN(2) == 0 { // a known name may be out of scope
				to = s.newName(r, n.kind, offset)
			}
			renamed[old] = to
		}
		if to != "" {
			out.WriteString(f.text[done:n.start])
			out.WriteString(to)
			done = n.end
		}
	}
	return reindent(out.String()+f.text[done:], f.indent, "")
}

// anyIdentifier returns an identifier within a random node, or 0.
func (s *Source) anyIdentifier(r *rand.Rand) int {
	top := s.anyNode(r)
	for i := top; i < s.Tree.After(top); i++ {
		if s.Tree.IsIdentifier(i) {
			return i
		}
	}
	return 0
}

// swapName replaces an identifier with another in scope. One that the enclosing
// code mentions is often the thing being declared, which makes it recursive.
func swapName(r *rand.Rand, s *Source) text.Edit {
	i := s.anyIdentifier(r)
	if i == 0 {
		return text.Edit{}
	}
	t := s.Tree
	other := s.anyIdentifier(r)
	switch r.IntN(4) {
	case 0: // any name: a type for a value, a field for a function
	case 1:
		for other = s.ancestor(r, i); !t.IsIdentifier(other); {
			other++
		}
	default:
		if name := s.nameAt(r, t.Kind(i), t.Nodes[i].Start); name != "" {
			return s.replace(i, name)
		}
	}
	if other == 0 {
		return text.Edit{}
	}
	return s.replace(i, s.textOf(other))
}

// ancestor returns a near ancestor of node i, at most the root.
func (s *Source) ancestor(r *rand.Rand, i int) int {
	const reach = 5 // from a use to its declaration's name
	for range 1 + r.IntN(reach) {
		i = max(s.Tree.Nodes[i].Parent, 0)
	}
	return i
}

// undefinedName makes a use refer to nothing, or orphans the uses of a declaration.
func undefinedName(r *rand.Rand, s *Source) text.Edit {
	i := s.anyIdentifier(r)
	if i == 0 {
		return text.Edit{}
	}
	old := s.textOf(i)
	// A near miss also brings out spelling corrections.
	return s.replace(i, pick(r, []string{old + "x", old + "2", pick(r, undefinedNames), pick(r, undefinedNames), "_", pick(r, wideNames)}))
}
