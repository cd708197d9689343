package textual

import (
	"cmp"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"github.com/lspproxy/lspproxy/internal/text"
)

const (
	// maxFills is the paper's number of fragments in one splice.
	maxFills = 10
	// A fragment can be a function's body, and ten of them are still a small
	// file. Together with the templates, a Splicer holds at most 28 MB of text.
	maxFragmentBytes = 1 << 10
	maxFragments     = 4096 // for each kind of delimiter
	maxTemplateBytes = 32 << 10
	maxTemplates     = 512
	// One fill in foreignOdds comes from any kind of delimiter. The others
	// keep their kind, and so are likelier to parse.
	foreignOdds = 8
)

// A Splicer makes programs from parts of others. A template is a program whose
// holes, the insides of its balanced (), [] and {}, can be filled again, and a
// fragment is what one hole held. It is safe for concurrent use.
type Splicer struct {
	mu        sync.RWMutex
	templates pool
	fragments [len(openers)]pool
}

// NewSplicer returns a Splicer with no templates or fragments.
func NewSplicer() *Splicer { return new(Splicer) }

// Add takes a template and fragments from a program, leaving out those that are
// known or too long. Once the Splicer is full, new ones replace old ones.
func (sp *Splicer) Add(program string) {
	program = strings.ToValidUTF8(program, "\uFFFD")
	found := holes(program)
	sp.mu.Lock()
	defer sp.mu.Unlock()
	if len(found) > 0 && len(program) <= maxTemplateBytes {
		sp.templates.add(program, maxTemplates)
	}
	for _, h := range found {
		if fragment := program[h.start:h.end]; len(fragment) <= maxFragmentBytes && strings.TrimSpace(fragment) != "" {
			sp.fragments[h.kind].add(fragment, maxFragments)
		}
	}
}

// Splice fills up to ten holes of s with fragments, most often only a few.
func (sp *Splicer) Splice(r *rand.Rand, s string, from int) (text.Edit, bool) {
	// The text before from decides what is a string or a comment after it.
	found := slices.DeleteFunc(holes(s), func(h hole) bool { return h.start < from })
	sp.mu.RLock()
	defer sp.mu.RUnlock()
	if len(found) == 0 || sp.fragmentCount() == 0 {
		return text.Edit{}, false
	}
	return attempt(r, s, 0, func(r *rand.Rand, s string) text.Edit {
		return fill(s, choose(r, found, 1+r.IntN(1+r.IntN(maxFills))), func(h hole) string {
			if same := sp.fragments[h.kind].items; len(same) > 0 && r.IntN(foreignOdds) > 0 {
				return pick(r, same)
			}
			return sp.anyFragment(r)
		})
	})
}

// Compose returns a new program as the paper makes one: a uniformly chosen
// template with up to ten uniformly chosen fragments in its holes. It returns
// false until there is a template and a fragment.
func (sp *Splicer) Compose(r *rand.Rand) (string, bool) {
	sp.mu.RLock()
	defer sp.mu.RUnlock()
	if len(sp.templates.items) == 0 || sp.fragmentCount() == 0 {
		return "", false
	}
	template := pick(r, sp.templates.items)
	chosen := choose(r, holes(template), 1+r.IntN(maxFills))
	return fill(template, chosen, func(hole) string { return sp.anyFragment(r) }).Apply(template), true
}

func (sp *Splicer) fragmentCount() (n int) {
	for _, p := range sp.fragments {
		n += len(p.items)
	}
	return n
}

func (sp *Splicer) anyFragment(r *rand.Rand) string {
	kind, i := 0, r.IntN(sp.fragmentCount())
	for i >= len(sp.fragments[kind].items) {
		i -= len(sp.fragments[kind].items)
		kind++
	}
	return sp.fragments[kind].items[i]
}

// choose returns between 1 and n holes, in order and none inside another.
func choose(r *rand.Rand, found []hole, n int) (chosen []hole) {
	for range n {
		h := pick(r, found)
		if !slices.ContainsFunc(chosen, func(c hole) bool { return c.start <= h.end && h.start <= c.end }) {
			chosen = append(chosen, h)
		}
	}
	slices.SortFunc(chosen, func(a, b hole) int { return cmp.Compare(a.start, b.start) })
	return chosen
}

func fill(s string, chosen []hole, fragment func(hole) string) text.Edit {
	var b strings.Builder
	end := chosen[0].start
	for _, h := range chosen {
		b.WriteString(s[end:h.start])
		b.WriteString(fragment(h))
		end = h.end
	}
	return text.Edit{Start: chosen[0].start, End: end, Text: b.String()}
}

// A pool is a bounded set of strings.
type pool struct {
	items []string
	known map[string]bool
}

// add lets a checksum choose what a full pool forgets: that spares early
// entries more than a queue would, and needs no random source.
func (p *pool) add(s string, limit int) {
	if p.known[s] {
		return
	}
	if p.known == nil {
		p.known = map[string]bool{}
	}
	s = strings.Clone(s) // or a fragment would keep its whole program alive
	p.known[s] = true
	if len(p.items) < limit {
		p.items = append(p.items, s)
		return
	}
	slot := &p.items[crc32.ChecksumIEEE([]byte(s))%uint32(limit)]
	delete(p.known, *slot)
	*slot = s
}
