package conn

import (
	"io"
	"sync"
	"time"
)

const (
	// A crash report starts the log of a quiet server and ends that of a chatty
	// one, so both ends are kept. Go's dump of all goroutines fits in either.
	keptEnd = 512 << 10
	// A report can begin while the previous case still runs.
	keptBetweenCases = 16 << 10
)

// A stderrLog keeps the start and the end of a stream.
type stderrLog struct {
	mu         sync.Mutex
	head, tail []byte
	recent     []byte // not yet taken
	cut        bool
	ended      chan struct{}
}

func drain(r io.Reader) *stderrLog {
	l := &stderrLog{ended: make(chan struct{})}
	go func() {
		defer close(l.ended)
		_, _ = io.Copy(l, r) // Any error ends the log.
	}()
	return l
}

func (l *stderrLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.recent = append(l.recent, p[:min(len(p), keptEnd-len(l.recent))]...)
	n := min(len(p), keptEnd-len(l.head))
	l.head, l.tail = append(l.head, p[:n]...), append(l.tail, p[n:]...)
	if len(l.tail) > 2*keptEnd {
		l.tail, l.cut = append(l.tail[:0], l.tail[len(l.tail)-keptEnd:]...), true
	}
	return len(p), nil
}

func (l *stderrLog) take() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	recent := string(l.recent)
	l.recent = l.recent[:0]
	return recent
}

func (l *stderrLog) forget() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.head) > 2*keptBetweenCases {
		all := append(l.head, l.tail...)
		l.head, l.tail, l.cut = append(l.head[:0], all[len(all)-keptBetweenCases:]...), nil, false
	}
}

// wait returns the log once it has ended. Without a fence, a surviving child
// can hold it open, so the wait is bounded.
func (l *stderrLog) wait() string {
	select {
	case <-l.ended:
	case <-time.After(2 * time.Second):
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cut {
		return string(l.head) + "\n[...]\n" + string(l.tail)
	}
	return string(l.head) + string(l.tail)
}
