package fuzzcore

import (
	"context"
	"slices"

	"github.com/lspproxy/lspproxy/executor"
	"github.com/lspproxy/lspproxy/fuzzcore/internal/mutate"
	"github.com/lspproxy/lspproxy/testcase"
)

const (
	// A check costs a case, so the share of finds that get one follows the share
	// that fail it: from leastChecked, to all once a third do.
	leastChecked, checkFactor = 0.05, 3
	// noiseMemory is how many checks the estimate of noise goes back.
	noiseMemory = 16
	// A timer or a collector does not reach this much new code at once.
	beyondNoise = 64
)

// checkDue decides whether to run a case again before it is kept.
func (w *worker) checkDue(m *mutate.Mutant, features int) bool {
	if !w.engine.Strategy.Adapts() || w.engine.Strategy.Unguided || w.runner.Journal().Len() < 2 && !w.target.Harness() || w.engine.Disturbs(m) {
		return false // What a process does only once cannot recur.
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	chance := leastChecked
	if features < beyondNoise {
		chance = max(chance, checkFactor*w.noise)
	}
	return w.r.Float64() < chance
}

// recheck runs a case again, and returns the result and how many of its features
// did not recur. Those stay marked, so that they never count again.
func (w *worker) recheck(ctx context.Context, c *testcase.Case, features []uint64) (again *executor.Result, unstable int, err error) {
	coverage := w.target.Coverage()
	coverage.Forget(features)
	defer coverage.Mark(features)
	if again, err = w.run(ctx, retouched(c)); again == nil || again.Outcome.Fatal() {
		return again, 0, err
	}
	slices.Sort(features)
	reached := len(again.Features)
	again.Features = slices.DeleteFunc(again.Features, func(f uint64) bool { _, found := slices.BinarySearch(features, f); return found })
	recurred := reached - len(again.Features)

	w.mu.Lock()
	defer w.mu.Unlock()
	w.status.Stability.Checked += len(features)
	w.status.Stability.Recurred += recurred
	if w.noise -= w.noise / noiseMemory; recurred == 0 {
		w.noise += 1.0 / noiseMemory
	}
	return again, len(features) - recurred, nil
}

// retouched returns c with a line end more in its first document, or the server
// would answer from its caches.
func retouched(c *testcase.Case) *testcase.Case {
	c = c.Clone()
	if i := slices.IndexFunc(c.Files, func(f testcase.File) bool { return len(c.Steps) > 0 && f.Path == c.Steps[0].Path }); i >= 0 {
		end := len(c.Files[i].Text)
		c.EditFile(c.Files[i].Path, testcase.Edit{Start: end, End: end, Text: "\n"})
	}
	return c
}
