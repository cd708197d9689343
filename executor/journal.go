package executor

import (
	"github.com/lspproxy/lspproxy/testcase"
)

// A Journal is what one process was really sent, case by case.
type Journal struct{ entries []journalEntry }

type journalEntry struct {
	c *testcase.Case
	// played is the transition, the case's steps, and from index barriers on the
	// requests that ended it.
	played   []testcase.Step
	barriers int
	// failedLate is set if the server got through the case, and failed on those.
	failedLate bool
}

// Len returns the number of cases in the journal.
func (j Journal) Len() int { return len(j.entries) }

// Last returns the last n cases as one, for a fresh process. Last(1) is the
// last case itself, and Last(Len()) repeats every message.
func (j Journal) Last(n int) *testcase.Case {
	entries := j.entries[len(j.entries)-n:]
	joined := entries[0].c.Clone()
	joined.Observed = nil
	if n == 1 && !entries[0].failedLate {
		return joined
	}
	joined.Steps = append(joined.Steps, entries[0].played[entries[0].barriers:]...)
	base := entries[0].c.NextID()
	for _, entry := range entries[1:] {
		for _, step := range entry.played {
			joined.Steps = append(joined.Steps, relabel(step, base))
		}
		base += entry.c.NextID()
	}
	return joined
}

func relabel(step testcase.Step, base int) testcase.Step {
	if step.ID != 0 {
		step.ID += base
	}
	if step.Target != 0 {
		step.Target += base
	}
	step.Params = testcase.MapHoles(step.Params, func(hole any) any {
		if ref, ok := hole.(testcase.Ref); ok {
			ref.Step += base
			return ref
		}
		return hole
	})
	return step
}
