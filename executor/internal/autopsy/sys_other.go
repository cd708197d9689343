//go:build !(linux && amd64)

package autopsy

import (
	"github.com/lspproxy/lspproxy/executor/internal/launch"
	"github.com/lspproxy/lspproxy/internal/stack"
)

// Watch returns spec for a server, which this system cannot follow.
func Watch(spec launch.Spec) (launch.Spec, *Watcher) {
	spec.Env = environment(spec.Env)
	return spec, new(Watcher)
}

// A Watcher follows one server.
type Watcher struct{}

// AtExit does nothing.
func (*Watcher) AtExit(func()) {}

// Death returns no stack.
func (*Watcher) Death() stack.Sample { return stack.Sample{} }

// Hang returns no stack.
func (*Watcher) Hang(int) stack.Sample { return stack.Sample{} }

// Interrupt asks a server to print its stack and end.
func Interrupt(p *launch.Process) { p.Abort() }
