// Package replies is the coverage source for servers whose code cannot be seen:
// a feature is a shape that the server's messages have not had before.
package replies

import (
	"encoding/json"
	"hash/fnv"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/lspproxy/lspproxy/executor/internal/feature"
	"github.com/lspproxy/lspproxy/executor/internal/launch"
	"github.com/lspproxy/lspproxy/internal/frame"
	"github.com/lspproxy/lspproxy/internal/reply"
)

const (
	// The first items of a list show its shapes, and recursive replies repeat theirs.
	maxItems = 50
	maxDepth = 8
	// maxVariants keeps a member that echoes the input from being new every time.
	maxVariants = 512
	// maxMembers does that for an object keyed by ids. LSP's largest has under 40.
	maxMembers = 64
	// A message's first words say what kind it is; the later ones quote the input.
	maxWords = 4
)

// A Source holds the shapes that a campaign has seen.
type Source struct {
	feature.Set
	variants map[string]int
	members  map[string][]string
}

// New returns a source that has seen nothing.
func New() *Source {
	return &Source{Set: feature.Set{Seen: map[feature.Feature]bool{}}, variants: map[string]int{}, members: map[string][]string{}}
}

// Mode implements coverage.Source.
func (*Source) Mode() string { return "replies" }

// Build implements coverage.Source. Shapes mean the same in every build.
func (*Source) Build() string { return "replies" }

// Start implements coverage.Source.
func (s *Source) Start(spec launch.Spec) (*launch.Process, feature.Probe, error) {
	process, err := launch.Start(spec)
	return process, &Probe{source: s}, err
}

// Close implements coverage.Source.
func (*Source) Close() {}

// A Probe is shown one process's messages.
type Probe struct {
	source *Source
	fresh  []feature.Feature
}

// Collect implements coverage.Probe.
func (p *Probe) Collect() []feature.Feature {
	fresh := p.fresh
	p.fresh = nil
	return fresh
}

// Observe takes a message from the server, with the method that it names or answers.
func (p *Probe) Observe(method string, m frame.Message) {
	if method == "$/progress" || method == "$/logTrace" || method == "window/logMessage" {
		return // These follow the clock, not the input.
	}
	var value any
	switch {
	case m.Error != nil:
		value = map[string]any{"error": map[string]any{"code": strconv.Itoa(int(m.Error.Code)), "message": m.Error.Message}}
	case m.IsResponse():
		value = reply.Decode(m.Result)
	default:
		value = reply.Decode(m.Params)
	}
	p.source.Lock()
	defer p.source.Unlock()
	p.walk(method, "", value, 0)
}

func (p *Probe) walk(path, member string, v any, depth int) {
	if depth > maxDepth {
		return
	}
	switch v := v.(type) {
	case map[string]any:
		for key, inner := range v {
			key = p.source.member(path, key)
			p.walk(path+"."+key, key, inner, depth+1)
		}
	case []any:
		p.add(path, "list of 2^"+strconv.Itoa(bits.Len(uint(len(v)))))
		for _, item := range v[:min(len(v), maxItems)] {
			p.walk(path+"[]", member, item, depth+1)
		}
	case string:
		p.add(path, "string "+classify(member, v))
	case json.Number:
		p.add(path, "number "+classify(member, v.String()))
	case bool:
		p.add(path, strconv.FormatBool(v))
	default:
		p.add(path, "null")
	}
}

// member returns the name that stands for a key. The caller holds the lock.
func (s *Source) member(path, key string) string {
	known := s.members[path]
	switch {
	case strings.Contains(key, ":"):
		return "uri"
	case slices.Contains(known, key):
	case len(known) == maxMembers:
		return "other"
	default:
		s.members[path] = append(known, key)
	}
	return key
}

// classify keeps the part of a value that tells which code produced it.
func classify(member, value string) string {
	switch member {
	case "kind", "code", "severity", "source", "command", "tags", "insertTextFormat":
		return value
	case "message", "title":
		return gist(value)
	}
	return ""
}

// gist returns a message's first plain words, which leaves out quoted names.
func gist(message string) string {
	var words []string
	for word := range strings.FieldsSeq(message) {
		word = strings.TrimRight(word, ":,.")
		if !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) }) {
			if words = append(words, word); len(words) == maxWords {
				break
			}
		}
	}
	return strings.Join(words, " ")
}

func (p *Probe) add(path, shape string) {
	h := fnv.New64a()
	h.Write([]byte(path + "=" + shape))
	f, s := h.Sum64(), p.source
	seen, known := s.Seen[f]
	if seen || !known && s.variants[path] >= maxVariants {
		return
	}
	if !known {
		s.variants[path]++
	}
	s.Seen[f] = true
	p.fresh = append(p.fresh, f)
}
