// Package steer learns what the cases that meet a known crash or hang have in
// common, so that a campaign can spend its time elsewhere.
//
// It knows no language. A failure in a request is put down to the method, and to
// the words that all its texts share. Any other is put down to the pairs of
// tokens that its mutant brought in, until a harmless mutant brings them in too.
package steer

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/internal/text"
	"github.com/lspproxy/lspproxy/testcase"
)

const (
	// A change with more new pairs than maxBlamed tells little about any of them.
	maxBlamed   = 64
	maxSuspects = 4096
	// margin is how far around a change its neighbours are looked for.
	margin = 48
)

// Hazards are the known failures of a campaign. The zero value knows none. They
// are safe for concurrent use.
type Hazards struct {
	mu       sync.Mutex
	requests map[string]*hazard // by signature
	suspects map[pair]bool
}

type hazard struct {
	methods []string
	words   []string
}

type pair [2]string

// Request notes that a method brought the server down on a text.
func (h *Hazards) Request(signature, method, content string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	known := h.requests[signature]
	if known == nil {
		if h.requests == nil {
			h.requests = map[string]*hazard{}
		}
		known = &hazard{words: slices.Compact(slices.Sorted(tokens(content)))}
		h.requests[signature] = known
	}
	known.words = slices.DeleteFunc(known.words, func(word string) bool { return !strings.Contains(content, word) })
	if !slices.Contains(known.methods, method) {
		known.methods = append(known.methods, method)
	}
}

// Disarm drops the requests of c that are likely to fail on its text.
func (h *Hazards) Disarm(c *testcase.Case, content string) {
	h.mu.Lock()
	var methods []string
	for _, known := range h.requests {
		if !slices.ContainsFunc(known.words, func(word string) bool { return !strings.Contains(content, word) }) {
			methods = append(methods, known.methods...)
		}
	}
	h.mu.Unlock()
	if len(methods) > 0 {
		steps := slices.Clone(c.Steps)
		c.DropRequests(func(i int) bool { return slices.Contains(methods, steps[i].Method) })
	}
}

// Blame notes that a change of text brought the server down.
func (h *Hazards) Blame(before, after string) {
	pairs := newPairs(before, after)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.suspects == nil || len(h.suspects) > maxSuspects {
		h.suspects = map[pair]bool{}
	}
	if len(pairs) <= maxBlamed {
		maps.Copy(h.suspects, pairs)
	}
}

// Acquit notes that the server survived a change of text.
func (h *Hazards) Acquit(before, after string) {
	h.withSuspects(before, after, func(p pair) { delete(h.suspects, p) })
}

// Suspect reports whether a change of text is like one that was blamed.
func (h *Hazards) Suspect(before, after string) (suspect bool) {
	h.withSuspects(before, after, func(pair) { suspect = true })
	return suspect
}

func (h *Hazards) withSuspects(before, after string, visit func(pair)) {
	h.mu.Lock()
	none := len(h.suspects) == 0
	h.mu.Unlock()
	if none {
		return
	}
	pairs := newPairs(before, after)
	h.mu.Lock()
	defer h.mu.Unlock()
	for p := range pairs {
		if h.suspects[p] {
			visit(p)
		}
	}
}

// newPairs returns the tokens, alone and as neighbours, that the changed part of a
// text did not have before.
func newPairs(before, after string) map[pair]bool {
	e := text.Diff(before, after)
	start, tail := max(0, e.Start-margin), max(0, len(before)-e.End-margin)
	old, pairs := pairsOf(before[start:len(before)-tail]), pairsOf(after[start:len(after)-tail])
	maps.DeleteFunc(pairs, func(p pair, _ bool) bool { return old[p] })
	return pairs
}

func pairsOf(content string) map[pair]bool {
	pairs, previous := map[pair]bool{}, ""
	for t := range tokens(content) {
		pairs[pair{"", t}], pairs[pair{previous, t}], previous = true, true, t
	}
	return pairs
}

// tokens yields the words of a text, and each other byte but white space.
func tokens(content string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for start, end := 0, 1; start < len(content); start, end = end, end+1 {
			for syntax.IsWordByte(content[start]) && end < len(content) && syntax.IsWordByte(content[end]) {
				end++
			}
			if content[start] > ' ' && !yield(content[start:end]) {
				return
			}
		}
	}
}
