package proxy

import (
	"io"
	"sync/atomic"
	"time"
)

// A pump copies one stream.
type pump struct {
	from   io.Reader
	to     io.Writer
	stream Stream
	done   chan struct{}
	// steps counts finished reads and writes, so it is odd during a write.
	steps atomic.Uint64
	// delivered counts the writes that succeeded.
	delivered atomic.Uint64
}

// run copies until the source ends. It goes on reading after a failed write, so
// that the source never blocks and the tap sees everything.
func (p *pump) run(tap func(Stream, []byte), editorLeft func()) {
	defer close(p.done)
	buf := make([]byte, 64<<10) // A Linux pipe's capacity.
	for broken := false; ; {
		n, err := p.from.Read(buf)
		p.steps.Add(1)
		if n > 0 && tap != nil {
			tap(p.stream, buf[:n])
		}
		if n > 0 && !broken {
			_, writeErr := p.to.Write(buf[:n])
			if broken = writeErr != nil; !broken {
				p.delivered.Add(1)
			}
		}
		p.steps.Add(1)
		if broken && p.stream == FromServer || err != nil && p.stream == FromClient {
			editorLeft()
		}
		if err != nil {
			return
		}
	}
}

// drain waits for the last output of a server that has ended. A daemon of the
// server's may hold its pipes open for ever, and an editor may never read, so it
// gives up on a pipe that stays quiet, and unless patient, on everything after a while.
func drain(outputs []*pump, patient bool) {
	const (
		quiet    = 250 * time.Millisecond // The output is already in the pipe: this only covers a busy machine.
		patience = 5 * grace
	)
	deadline := time.After(patience)
	if patient {
		deadline = nil
	}
	for _, p := range outputs {
		for waiting := true; waiting; {
			before := p.steps.Load()
			select {
			case <-p.done:
				waiting = false
			case <-time.After(quiet):
				waiting = before%2 == 1 || p.steps.Load() != before
			case <-deadline:
				return
			}
		}
	}
}
