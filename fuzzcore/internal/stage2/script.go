package stage2

import (
	"math/rand/v2"

	"github.com/lspproxy/lspproxy/fuzzcore/internal/choose"
	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/testcase"
)

// A Script is a case's operations, each with the signature that it was aimed at.
type Script []scripted

type scripted struct {
	method    string
	signature uint64 // zero if it had no place
}

// ScriptOf lifts up to limit of a case's last requests off its code.
func ScriptOf(c *testcase.Case, limit int, parse func(path, text string) *syntax.Tree) Script {
	first := len(c.Steps)
	for n := 0; first > 0 && n < limit; first-- {
		if c.Steps[first-1].Op == testcase.OpRequest {
			n++
		}
	}
	var script Script
	var tree *syntax.Tree
	var parsed string
	state := c.StateAt(first)
	for i := first; i < len(c.Steps); i++ {
		step := &c.Steps[i]
		if state.Apply(step) != nil || step.Op != testcase.OpRequest {
			continue
		}
		line := scripted{method: step.Method}
		if place, ok := firstPlace(step.Params); ok {
			if content, _ := state.Text(place.Path); tree == nil || content != parsed {
				tree, parsed = parse(place.Path, content), content
			}
			line.signature = tree.Signature(tree.At(place.Offset), signatureLevel)
		}
		script = append(script, line)
	}
	return script
}

func firstPlace(params any) (first testcase.Place, found bool) {
	testcase.MapHoles(params, func(hole any) any {
		if p, ok := hole.(testcase.Place); ok && (!found || p.Offset < first.Offset) {
			first, found = p, true
		}
		return hole
	})
	return first, found
}

// Perform appends a script's operations, each at a node with the same signature
// where the scene has one.
func (d *Dispatcher) Perform(r *rand.Rand, s *Scene, script Script) {
	for _, line := range script {
		m := d.byName[line.method]
		if m == nil || m.lasting {
			continue
		}
		if nodes := s.group(line.signature); len(nodes) > 0 {
			d.dispatch(r, s, m, s.target(r, choose.One(r, nodes)))
		} else {
			d.dispatch(r, s, m, d.aim(r, s, m))
		}
	}
}
