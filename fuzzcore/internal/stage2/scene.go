package stage2

import (
	"math/rand/v2"

	"github.com/lspproxy/lspproxy/fuzzcore/internal/choose"
	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/testcase"
)

// signatureLevel is the number of ancestors in a signature. One tells a
// function's name from a variable's, and two tell where the call or declaration is.
const signatureLevel = 2

// A Scene is an open document as it is at the end of a case.
type Scene struct {
	Case *testcase.Case
	Path string
	Text string
	// Tree may be nil for AskAt and for the Blind style.
	Tree *syntax.Tree
	// Changed lists the byte ranges that have just changed.
	Changed [][2]int
	// Pairs receives the aim of each added request, by its step's ID.
	Pairs map[int]Pair

	asked      []*method
	signatures []uint64
	groups     map[uint64][]int // nodes by signature
	nextID     int
}

// add appends an operation, and labels it if it is a request.
func (s *Scene) add(step testcase.Step, pair Pair) {
	if step.Op == testcase.OpRequest {
		step.ID = s.newID()
		s.Pairs[step.ID] = pair
	}
	s.Case.Append(step)
}

func (s *Scene) newID() int {
	if s.nextID == 0 {
		s.nextID = s.Case.NextID()
	}
	s.nextID++
	return s.nextID - 1
}

// lastChange returns the label of the step that gave the document its text.
func (s *Scene) lastChange() int {
	for i := len(s.Case.Steps) - 1; i >= 0; i-- {
		if step := &s.Case.Steps[i]; step.Path == s.Path && (step.Op == testcase.OpOpen || step.Op == testcase.OpEdit) {
			if step.ID == 0 {
				step.ID = s.newID()
			}
			return step.ID
		}
	}
	return 0
}

// group returns the nodes that have a signature.
func (s *Scene) group(signature uint64) []int {
	if s.groups == nil {
		s.groups = map[uint64][]int{}
		for i := range s.Tree.Nodes {
			own := s.Tree.Signature(i, signatureLevel)
			if s.groups[own] == nil {
				s.signatures = append(s.signatures, own)
			}
			s.groups[own] = append(s.groups[own], i)
		}
	}
	return s.groups[signature]
}

// anyCategory picks a signature uniformly, then one of its nodes.
func (s *Scene) anyCategory(r *rand.Rand) int {
	s.group(0)
	return choose.One(r, s.groups[choose.One(r, s.signatures)])
}

// observed returns the start of a span that the server pointed at.
func (s *Scene) observed(r *rand.Rand, kind testcase.ObservationKind) (offset int, ok bool) {
	seen := 0
	for _, o := range s.Case.Observed {
		if o.Kind == kind && o.Spans[0].Path == s.Path {
			if seen++; r.IntN(seen) == 0 {
				offset = o.Spans[0].Start
			}
		}
	}
	return offset, seen > 0
}

// nodeText returns the text of node i.
func (s *Scene) nodeText(i int) string { return s.Text[s.Tree.Nodes[i].Start:s.Tree.Nodes[i].End] }

// identifierFrom returns the first identifier from node i on, or else i.
func (s *Scene) identifierFrom(i int) int {
	const reach = 12 // nodes: about an expression
	for j := i; j < min(i+reach, len(s.Tree.Nodes)); j++ {
		if s.Tree.IsIdentifier(j) {
			return j
		}
	}
	return i
}

// within returns a node in the subtree of i.
func (s *Scene) within(r *rand.Rand, i int) int { return i + r.IntN(s.Tree.After(i)-i) }

// ancestor returns the node up to levels above i, stopping below the root.
func (s *Scene) ancestor(i, levels int) int {
	for ; levels > 0 && s.Tree.Nodes[i].Parent > 0; levels-- {
		i = s.Tree.Nodes[i].Parent
	}
	return i
}

// namesake returns another use of the name at node i, or else i.
func (s *Scene) namesake(r *rand.Rand, i int) int {
	name, n := s.nodeText(i), len(s.Tree.Nodes)
	for k, from := 0, r.IntN(n); k < n; k++ {
		if j := (from + k) % n; j != i && s.Tree.IsLeaf(j) && s.nodeText(j) == name {
			return j
		}
	}
	return i
}
