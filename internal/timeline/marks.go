package timeline

import (
	"fmt"
	"time"

	"github.com/lspproxy/lspproxy/recorder"
)

func markPlace(e recorder.Event) string {
	if e.Line > 0 {
		return fmt.Sprintf("%s:%d:%d", e.Path, e.Line, max(1, e.Column))
	}
	return e.Path
}

// pause keeps the replies that it hides from counting as missing.
func (r *reading) pause(at time.Duration) {
	r.pausedAt = at
	for key, asked := range r.pending {
		if !asked.excused {
			asked.excused = true
			r.pending[key] = asked
			r.Methods[asked.method].Unanswered--
		}
	}
}
