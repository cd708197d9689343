package conn

import (
	"errors"
	"testing"
	"time"
)

func TestAStallIsJudgedByWhatTheServerGotAndWanted(t *testing.T) {
	const limit = checksPerLimit * time.Second
	for name, tt := range map[string]struct {
		share      time.Duration // of each second
		runnableTo int
		checks     int
		idle       bool
	}{
		"asleep":               {0, 0, checksPerLimit, true},
		"spinning":             {time.Second, 99, checksPerLimit, false},
		"spinning on a half":   {time.Second / 2, 99, 14, false},
		"starved, then asleep": {0, 20, 20 + idleChecks, true},
		"starved throughout":   {0, 99, checksPerLimit * patienceFactor, true},
	} {
		var w stallWatch
		var err error
		for err == nil {
			err = w.stalled(time.Duration(w.checks+1)*tt.share, limit, w.checks < tt.runnableTo)
		}
		if w.checks != tt.checks || errors.Is(err, ErrIdle) != tt.idle {
			t.Errorf("%s: got %q after %d checks, want %d", name, err, w.checks, tt.checks)
		}
	}
}
