package v8

import (
	"fmt"
	"slices"

	"github.com/lspproxy/lspproxy/executor/internal/feature"
)

// A scriptReport is what an agent says of one script. A line holds a list of them.
type scriptReport struct {
	Path string `json:"path"`
	// Declared lists the functions that the agent has not named before. V8 names
	// a function no later than the first run of the one around it.
	Declared []function `json:"declared"`
	// Ran holds, for each function that ran, the number of its ranges, and then
	// each range's start, end, and 1 if it was reached. The first range is the
	// whole function, and each later one overrides those before it.
	Ran []uint32 `json:"ran"`
}

const rangeWords = 3

// A view is a script as one agent's V8 has compiled it.
type view struct {
	*script
	shift uint32 // 1 if V8 was given the byte order mark
}

// newView checks a script against its first report, which opens with the whole
// of the text that V8 compiled.
func newView(s *script, first scriptReport) (view, error) {
	if len(first.Declared) > 0 {
		switch whole := first.Declared[0].span; {
		case whole == span{0, s.length}:
			return view{s, 0}, nil
		case whole == span{0, s.length + 1} && s.marked:
			return view{s, 1}, nil
		}
	}
	return view{}, fmt.Errorf("%s does not run as it is on disk: build the server ahead of time, without a loader that rewrites it", s.path)
}

func (v view) span(start, end uint32) span {
	return span{start - min(start, v.shift), end - min(end, v.shift)}
}

// apply calls hit for each block that a report shows as reached.
func (v view) apply(r scriptReport, hit func(feature.Feature)) {
	for _, f := range r.Declared {
		v.declare(function{v.span(f.Start, f.End), f.Name})
	}
	var reached []bool
	for rest := r.Ran; len(rest) > 0 && rest[0] > 0 && uint64(rest[0])*rangeWords < uint64(len(rest)); {
		ranges := rest[1:][:rest[0]*rangeWords]
		rest = rest[1+len(ranges):]
		whole := v.span(ranges[0], ranges[1])
		first, last := v.within(whole)
		reached = slices.Grow(reached[:0], last-first)[:last-first]
		for words := range slices.Chunk(ranges, rangeWords) {
			from, to := v.within(v.span(words[0], words[1]))
			for i := max(from, first); i < min(to, last); i++ {
				reached[i-first] = words[2] != 0
			}
		}
		for i, owner := range v.owners[first:last] {
			if reached[i] && owner != nil && owner.span == whole {
				hit(v.feature(first + i))
			}
		}
	}
}
