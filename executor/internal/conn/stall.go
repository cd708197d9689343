package conn

import "time"

const (
	checksPerLimit = 8
	// patienceFactor bounds the wait for a server that is working but, on a busy
	// machine, has not had its limit's worth of processor time.
	patienceFactor = 6
	// idleChecks in a row leave time to read what a server wrote before it fell idle.
	idleChecks = 2
)

// A stallWatch tells a server that hangs from one that waits for a processor.
type stallWatch struct {
	checks, idle int
	first, last  time.Duration
}

// stalled takes the server's processor time so far, checksPerLimit times in each limit.
func (w *stallWatch) stalled(cpu, limit time.Duration, runnable bool) error {
	interval := limit / checksPerLimit
	if w.checks++; w.checks == 1 {
		w.first = cpu
	}
	resting := cpu-w.last < interval/20
	if w.idle++; runnable || !resting {
		w.idle = 0
	}
	w.last = cpu
	spent, late := cpu-w.first+interval >= limit*9/10, w.checks >= checksPerLimit*patienceFactor
	switch {
	case w.checks < checksPerLimit:
		return nil
	case w.idle >= idleChecks, late && resting:
		return ErrIdle
	case spent, late:
		return ErrTimeout
	}
	return nil
}
