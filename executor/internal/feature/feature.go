// Package feature holds what all coverage sources share: the unit of coverage,
// and the record of which units a campaign has seen.
package feature

import (
	"errors"
	"sync"
)

// ErrEmpty marks a build that was meant to count its coverage, and counts nothing.
var ErrEmpty = errors.New("its counters are empty")

// Feature names a block of the server's code. It is the same in every run of
// the same build.
type Feature = uint64

// Probe reads the coverage of one process.
type Probe interface {
	// Collect returns the features that the process hit since the last call
	// and that are new to the campaign. It is safe after the process ended.
	Collect() []Feature
}

// A Function is a named part of the server's code.
type Function struct {
	Name string `json:"name"`
	// Module is the base name of the program, library or script that holds it.
	Module string `json:"module"`
	// Reached counts those of its Blocks that the campaign has ever seen.
	Blocks  int `json:"blocks"`
	Reached int `json:"reached"`
}

// A Lister is a source that can name what it covers.
type Lister interface {
	// Functions returns those that have a symbol, reached or not.
	Functions() ([]Function, error)
}

type state uint8

const (
	unreached state = iota
	seen
	forgotten
)

// Ledger records which of a fixed number of blocks a campaign has seen.
// Changes to it need a lock.
type Ledger struct {
	states []state
	total  int
}

// NewLedger returns a ledger for the blocks 0 to n-1.
func NewLedger(n int) *Ledger { return &Ledger{states: make([]state, n)} }

// Seen reports whether a hit of the block would be old news.
func (l *Ledger) Seen(block int) bool { return l.states[block] == seen }

// Reached reports whether the block was ever seen.
func (l *Ledger) Reached(block int) bool { return l.states[block] != unreached }

// See records the block as seen, and reports whether that is news.
func (l *Ledger) See(block int) bool {
	was := l.states[block]
	if was == unreached {
		l.total++
	}
	l.states[block] = seen
	return was != seen
}

// Forget makes a seen block news again, and reports whether it was seen.
func (l *Ledger) Forget(block int) bool {
	if !l.Seen(block) {
		return false
	}
	l.states[block] = forgotten
	return true
}

// Total counts the blocks that were ever seen.
func (l *Ledger) Total() int { return l.total }

// A Set is a ledger for features that are not numbered in advance. A source embeds
// it, and its lock guards the rest of that source too.
type Set struct {
	sync.Mutex
	// Seen maps a forgotten feature to false, so that it still counts.
	Seen map[Feature]bool
}

// Total counts the features that were ever seen.
func (s *Set) Total() int {
	s.Lock()
	defer s.Unlock()
	return len(s.Seen)
}

// Mark records features as seen.
func (s *Set) Mark(features []Feature) {
	s.Lock()
	defer s.Unlock()
	for _, f := range features {
		s.Seen[f] = true
	}
}

// Forget makes seen features news again.
func (s *Set) Forget(features []Feature) {
	s.Lock()
	defer s.Unlock()
	for _, f := range features {
		if s.Seen[f] {
			s.Seen[f] = false
		}
	}
}
