// Package reduce shrinks a case for as long as a predicate holds. It knows
// nothing of servers or processes.
//
// Every candidate is a valid case, none is tried twice, and the same answers
// give the same result. The aim is a case that a person can read, so brackets
// stay balanced, syntax errors are added only to a text that is still long, and
// a document that is asked about stays open.
package reduce

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/lspproxy/lspproxy/internal/syntax"
	"github.com/lspproxy/lspproxy/testcase"
)

// smallEnough is the size, in bytes of text, that is read at a glance. Below
// it, well-formed code is worth more than fewer bytes.
const smallEnough = 150

// A Predicate reports whether a candidate still fails. It must not change it.
type Predicate func(context.Context, *testcase.Case) (bool, error)

// Rejected holds the candidates that did not fail, so that a later reduction of
// the same failure goes on where an earlier one stopped.
type Rejected map[[sha256.Size]byte]bool

// Options are hints. The zero value gives none.
type Options struct {
	// Reached is how many steps had been taken at the failure, if that is known.
	Reached int
	// Rejected, if not nil, is read and added to.
	Rejected Rejected
}

// A pass tries one kind of simplification on the best case so far.
type pass func(*reducer)

// Coarse passes come first and are repeated until they stall, because each of
// their tries can remove half of what is left. Fine ones cost a try for every
// token or member.
var (
	coarse = []pass{
		foldSteps, squashSteps, foldSteps, dropSteps, mergeEdits, dropFiles,
		eachText(dropNodes), eachText(hoistNodes), eachText(dropLines),
	}
	fine = []pass{
		inlineFiles, simplifySteps, eachText(dropTokens), shortenNames, eachText(trimWords), eachText(tidySpace),
		trimParams, trimRaw, trimProfile,
	}
)

// Case returns the smallest case that it finds for which fails holds, or c
// itself, which must be valid and is taken to fail. When ctx ends, it returns the
// best so far as unfinished, without an error. An error is the predicate's, and
// also comes with the best so far.
func Case(ctx context.Context, c *testcase.Case, fails Predicate, opts Options) (best *testcase.Case, finished bool, err error) {
	r := &reducer{ctx: ctx, fails: fails, best: c, rejected: opts.Rejected, parser: syntax.NewParser()}
	defer r.parser.Close()
	if r.rejected == nil {
		r.rejected = Rejected{}
	}
	r.accepted = map[[sha256.Size]byte]bool{fingerprint(repair(c)): true}
	if opts.Reached > 0 && opts.Reached < len(c.Steps) {
		r.try(withSteps(c, c.Steps[:opts.Reached]))
	}
	for _, r.rough = range []bool{false, true} {
		for progress := true; progress && (!r.rough || r.best.Bytes() > smallEnough); {
			for r.run(coarse) {
			}
			progress = r.run(fine)
		}
	}
	if ctx.Err() != nil {
		return r.best, false, nil
	}
	return r.best, r.err == nil, r.err
}

type reducer struct {
	ctx    context.Context
	fails  Predicate
	parser *syntax.Parser

	best     *testcase.Case
	accepted map[[sha256.Size]byte]bool
	rejected Rejected
	// rough allows new syntax errors.
	rough bool
	err   error
}

func (r *reducer) stopped() bool { return r.err != nil || r.ctx.Err() != nil }

// run reports whether any of the passes made progress.
func (r *reducer) run(passes []pass) bool {
	before := r.best
	for _, p := range passes {
		if !r.stopped() {
			p(r)
		}
	}
	return r.best != before
}

// try makes a candidate the best if it fails. Nil is no candidate.
func (r *reducer) try(c *testcase.Case) bool {
	if c == nil || r.stopped() {
		return false
	}
	c = repair(c)
	key := fingerprint(c)
	if r.accepted[key] || r.rejected[key] || c.Validate() != nil || unopened(c) > unopened(r.best) {
		return false
	}
	var failed bool
	if failed, r.err = r.fails(r.ctx, c); r.err != nil || !failed && r.stopped() {
		return false // A try that was cut short has shown nothing.
	}
	if failed {
		r.best, r.accepted[key] = c, true
	} else {
		r.rejected[key] = true
	}
	return failed
}

// bisect applies as many of the changes as it can: all at once, else each half
// in turn. Later ones go first, since they tend to depend on earlier ones. build
// is given all that have been accepted, with those to try.
func bisect[T any](r *reducer, changes []T, build func(chosen []T) *testcase.Case) {
	var applied []T
	var visit func(part []T)
	visit = func(part []T) {
		if len(part) == 0 || r.stopped() {
			return
		}
		if chosen := slices.Concat(part, applied); r.try(build(chosen)) {
			applied = chosen
		} else if len(part) > 1 {
			visit(part[len(part)/2:])
			visit(part[:len(part)/2])
		}
	}
	visit(changes)
}

func fingerprint(c *testcase.Case) (sum [sha256.Size]byte) {
	h := sha256.New()
	fmt.Fprintf(h, "%q %q", c.Profile.Initialize, c.Profile.Settings)
	_ = json.NewEncoder(h).Encode(c.Steps) // They hold only what JSON can.
	for _, f := range c.Files {
		fmt.Fprintf(h, "%q %d ", f.Path, len(f.Text))
		_, _ = io.WriteString(h, f.Text) // A hash never fails.
	}
	h.Sum(sum[:0])
	return sum
}
