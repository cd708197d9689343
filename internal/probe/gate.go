package probe

import (
	"bytes"
	"context"
	"sync"
	"sync/atomic"

	"github.com/lspproxy/lspproxy/proxy"
)

// maxHeld bounds what is kept of a server's output from before the first message.
const maxHeld = 1 << 20

// Run runs r. The caller of a shim may only want a version or a formatted file, so
// there Started and Tap hear nothing until an LSP message begins, and until then
// the command may run on after its input has closed.
func Run(ctx context.Context, r proxy.Relay, shimmed bool) (proxy.Exit, error) {
	if !shimmed {
		return r.Run(ctx)
	}
	g := &gate{started: r.Started, tap: r.Tap}
	r.Started, r.Tap = nil, g.pass
	r.Probing = func() bool { return !g.open.Load() }
	defer g.shut()
	return r.Run(ctx)
}

// A gate holds reads back until it knows what the client is.
type gate struct {
	started func()
	tap     func(proxy.Stream, []byte)
	open    atomic.Bool

	mu      sync.Mutex
	verdict verdict
	opening []byte
	held    []read
	size    int
}

type read struct {
	stream proxy.Stream
	data   []byte
}

func (g *gate) pass(stream proxy.Stream, data []byte) {
	if (g.open.Load() || g.opensFor(stream, data)) && g.tap != nil {
		g.tap(stream, data)
	}
}

// opensFor keeps data if it is too early to tell.
func (g *gate) opensFor(stream proxy.Stream, data []byte) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.verdict != undecided {
		return g.open.Load()
	}
	if stream == proxy.FromClient {
		g.opening = append(g.opening, data...)
		g.verdict = judge(g.opening)
	}
	if g.verdict != lsp {
		if g.size += len(data); g.size <= maxHeld || stream == proxy.FromClient {
			g.held = append(g.held, read{stream, bytes.Clone(data)})
		}
		return false
	}
	if g.started != nil {
		g.started()
	}
	for _, r := range g.held {
		if g.tap != nil {
			g.tap(r.stream, r.data)
		}
	}
	g.held, g.opening = nil, nil
	g.open.Store(true)
	return true
}

// shut keeps a read that comes after the server's end from starting a session.
func (g *gate) shut() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.verdict == undecided {
		g.verdict = other
	}
}
