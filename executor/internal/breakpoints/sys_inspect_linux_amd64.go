package breakpoints

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/lspproxy/lspproxy/executor/internal/image"
	"github.com/lspproxy/lspproxy/executor/internal/launch"
)

// Servers exit when their input ends. These bound the wait for one that does
// not: a native wrapper execs at once, while a script may take its time.
const (
	nativePatience = time.Second
	scriptPatience = 10 * time.Second
)

// Inspect runs the command once, fenced in and without input, to see which
// program its process ends up as, and which libraries that loads.
func Inspect(ctx context.Context, command []string) (Target, error) {
	scratch, err := os.MkdirTemp("", "lspproxy-inspect-")
	if err != nil {
		return Target{}, err
	}
	defer os.RemoveAll(scratch)
	// HOME stays, as version managers find their programs through it.
	env := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "TMPDIR=") })
	in := &inspection{progress: make(chan struct{}, 1)}
	p, err := launch.Start(launch.Spec{Command: command, Env: append(env, "TMPDIR="+scratch), Writable: []string{scratch}, Tracer: in})
	if err != nil {
		return Target{}, err
	}
	defer p.Close()
	p.Stdin.Close()
	limit := time.After(scriptPatience)
	for {
		var settled <-chan time.Time
		if target, begun := in.latest(); begun && !target.Interpreted() {
			settled = time.After(nativePatience)
		}
		select {
		case <-in.progress:
			continue
		case <-ctx.Done():
			return Target{}, ctx.Err()
		case <-p.Done():
		case <-settled:
		case <-limit:
		}
		target, _ := in.latest()
		if target.Program == "" {
			return target, fmt.Errorf("%s cannot be traced: check that it is readable", command[0])
		}
		return target, nil
	}
}

// inspection notes each program that a process executes.
type inspection struct {
	progress chan struct{}

	mu     sync.Mutex
	target Target
	begun  bool
}

func (in *inspection) Attach(launcher int) error        { return trace(launcher, in) }
func (in *inspection) RestoreMaps(text string) string   { return text }
func (in *inspection) absorbs(int, syscall.Signal) bool { return false }
func (in *inspection) trapped(int, uint64) bool         { return false }

func (in *inspection) executed(pid int) bool {
	program, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
	in.note(Target{Program: program}, false)
	return err == nil
}

func (in *inspection) entered(t *tracer) {
	target, _ := in.latest()
	for _, m := range image.CodeMappings(t.server) {
		if strings.HasPrefix(m.Path, "/") && m.Path != target.Program && !slices.Contains(target.Libraries, m.Path) {
			target.Libraries = append(target.Libraries, m.Path)
		}
	}
	in.note(target, true)
}

func (in *inspection) note(target Target, begun bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.target, in.begun = target, begun
	select {
	case in.progress <- struct{}{}:
	default:
	}
}

func (in *inspection) latest() (target Target, begun bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.target, in.begun
}
