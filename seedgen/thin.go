package seedgen

import (
	"math"

	"github.com/lspproxy/lspproxy/testcase"
)

// A kind is a group of steps that an editor may repeat on every keystroke.
type kind struct{ method, about string }

func kindOf(s timedStep) (k kind, repeatable bool) {
	return kind{s.Method, s.about}, s.Op == testcase.OpRequest || s.Op == testcase.OpCancel
}

// quota returns how many of n steps of one kind an episode keeps: 2 of 2, 4 of
// 16, 10 of 100.
func quota(n int) int { return int(math.Ceil(math.Sqrt(float64(n)))) }

// usesReply reports whether a step needs an earlier one. A result id does not:
// any earlier one will do.
func usesReply(s timedStep) bool {
	uses := false
	mapRefs(s.Params, func(ref testcase.Ref) any {
		uses = uses || ref.Pick != pickResultID
		return ref
	})
	return uses
}

// thin keeps an evenly spread quota of each kind of step, with the requests
// that those depend on.
func thin(steps []timedStep) []timedStep {
	keep := chooseSteps(steps)
	var kept []timedStep
	// A chain of result ids skips its dropped links.
	previous := map[int]int{}
	for _, s := range steps {
		s.Params = mapRefs(s.Params, func(ref testcase.Ref) any {
			if ref.Pick == pickResultID {
				if !keep[ref.Step] {
					ref.Step = previous[ref.Step]
				}
				previous[s.ID] = ref.Step
			}
			return ref
		})
		if keep[s.ID] {
			kept = append(kept, s)
		}
	}
	return kept
}

func chooseSteps(steps []timedStep) map[int]bool {
	keep, groups := map[int]bool{}, map[kind][]int{}
	for _, s := range steps {
		if k, repeatable := kindOf(s); repeatable {
			groups[k] = append(groups[k], s.ID)
		} else {
			keep[s.ID] = true
		}
	}
	for _, ids := range groups {
		n := quota(len(ids))
		for i := range n {
			keep[ids[i*(len(ids)-1)/max(1, n-1)]] = true
		}
	}
	for i := len(steps) - 1; i >= 0; i-- {
		if s := steps[i]; keep[s.ID] {
			keep[s.Target] = true
			mapRefs(s.Params, func(ref testcase.Ref) any {
				keep[ref.Step] = keep[ref.Step] || ref.Pick != pickResultID
				return ref
			})
		}
	}
	return keep
}
