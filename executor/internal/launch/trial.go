package launch

import (
	"io"
	"os"
)

// Trial describes a run of a command whose only purpose is to see what it
// starts. Call cleanUp once the process has ended.
func Trial(command []string) (spec Spec, cleanUp func(), err error) {
	scratch, err := os.MkdirTemp("", "lspproxy-trial-")
	if err != nil {
		return Spec{}, nil, err
	}
	// HOME stays, as version managers find their programs through it.
	spec = Spec{Command: command, Writable: []string{scratch}}
	spec.Setenv("TMPDIR", scratch)
	return spec, func() { os.RemoveAll(scratch) }, nil
}

// Starve ends the server's input, at which servers exit, and discards its
// output, so that it cannot block on the way there.
func (p *Process) Starve() {
	p.Stdin.Close()
	for _, output := range []*os.File{p.Stdout, p.Stderr} {
		go func() { _, _ = io.Copy(io.Discard, output) }()
	}
}
