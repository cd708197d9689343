package executor

import "testing"

func TestAHangCostsAsLittleWithoutReuse(t *testing.T) {
	for restartEvery, cases := range map[int]int{1: 1, 0: 2} {
		r := open(t, Options{RestartEvery: restartEvery}).NewRunner()
		defer r.Close()
		if got := r.limit(restartEvery == 1); got != coldFactor*DefaultHangTimeout {
			t.Errorf("restarting every %d, the first case gets %v", restartEvery, got)
		}
		for range cases {
			mustRun(t, r.Run, editing("fine"))
		}
		if got := r.limit(true); r.slowest == 0 || got != min(DefaultHangTimeout, max(minSuspicion, suspicionFactor*r.slowest)) {
			t.Errorf("restarting every %d, a case after one of %v gets %v", restartEvery, r.slowest, got)
		}
	}
}
