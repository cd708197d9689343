// Package launch starts a server under test inside a fence: no network, no
// writes outside given folders, a memory limit, and no process that outlives
// the server or the program that started it.
//
// On Linux the running program re-executes itself, through an init hook, as a
// launcher. The launcher builds the fence, starts the server as its child, and
// kills the whole tree when the server ends or its own control socket closes.
// Other systems get a plain child process. Unenforced tells what is missing.
package launch

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/lspproxy/lspproxy/internal/shim"
)

// Spec describes a server to start.
type Spec struct {
	// Command is the program and its arguments. The program is found through
	// the caller's own PATH and working directory, not through Env and Dir.
	Command []string
	// Dir is the working directory. Empty means the caller's.
	Dir string
	// Env is the whole environment. Nil means the caller's.
	Env []string
	// Writable lists the existing folders that the server may change.
	Writable []string
	// MemoryLimit bounds, in bytes, the resident memory of the server and its
	// children, not counting mapped files. Zero means no limit.
	MemoryLimit int64
	// AtLimit, if set, gets a moment with a server that is about to be killed for that.
	AtLimit func(*Process)
	// Log receives details for debugging. Nil discards them.
	Log *slog.Logger

	// Files are extra descriptors for the server, by their number there.
	// They and Tracer are for coverage sources, and work on Linux only.
	Files map[int]*os.File
	// Tracer, if set, follows the server from before its first instruction.
	Tracer Tracer
}

// A Tracer follows a server with ptrace.
type Tracer interface {
	// Attach seizes the launcher's main thread, whose next fork is the server,
	// and must let go of the launcher at that fork. It is called again if a
	// launcher exits without forking and another takes its place.
	Attach(launcher int) error
	// RestoreMaps undoes, in the text of a maps file, what tracing changed.
	RestoreMaps(maps string) string
}

// Exit is how a server ended.
type Exit struct {
	Code        int    // -1 after a signal
	Signal      string // such as "SIGSEGV"; empty after a normal exit
	OutOfMemory bool   // ended for passing Spec.MemoryLimit
}

// Process is a running server. Its methods are safe for concurrent use.
type Process struct {
	// Stdin, Stdout and Stderr are the caller's ends of the server's pipes.
	// They support deadlines, except on Windows, and stay open until Close.
	Stdin, Stdout, Stderr *os.File

	done chan struct{}
	exit Exit // set before done closes
	sys  sysProcess
}

// Start starts the server and returns once its program has been executed.
func Start(spec Spec) (*Process, error) {
	spec, err := spec.resolved()
	if err != nil {
		return nil, err
	}
	p := &Process{done: make(chan struct{})}
	stdio, err := p.openPipes()
	defer closeAll(stdio[:]...)
	if err == nil {
		err = p.start(spec, stdio)
	}
	if err != nil {
		closeAll(p.Stdin, p.Stdout, p.Stderr)
		return nil, fmt.Errorf("cannot start the server %s: %w", spec.Command[0], err)
	}
	return p, nil
}

// openPipes returns the server's ends.
func (p *Process) openPipes() (stdio [3]*os.File, err error) {
	var errs [3]error
	stdio[0], p.Stdin, errs[0] = os.Pipe()
	p.Stdout, stdio[1], errs[1] = os.Pipe()
	p.Stderr, stdio[2], errs[2] = os.Pipe()
	return stdio, errors.Join(errs[:]...)
}

// Program returns the absolute path of the program that command names, which is
// never a shim.
func Program(command []string) (string, error) {
	if len(command) == 0 {
		return "", errors.New("no server to start: name one after --")
	}
	command, _, err := shim.Resolve(command)
	if err != nil {
		return "", err
	}
	path, err := exec.LookPath(command[0])
	if err != nil {
		return "", fmt.Errorf("cannot start the server %s: %w: install it, or give the path of an executable file",
			command[0], errors.Unwrap(err))
	}
	return filepath.Abs(path)
}

// resolved returns s with its defaults filled in and its paths absolute.
func (s Spec) resolved() (Spec, error) {
	program, err := Program(s.Command)
	if err != nil {
		return s, err
	}
	s.Command = append([]string{program}, s.Command[1:]...)
	if s.Env == nil {
		s.Env = os.Environ()
	}
	if s.Log == nil {
		s.Log = slog.New(slog.DiscardHandler)
	}
	dirs := append([]string{s.Dir}, s.Writable...)
	for i, dir := range dirs {
		if dirs[i], err = filepath.Abs(dir); err == nil {
			_, err = os.Stat(dirs[i])
		}
		if err != nil {
			return s, fmt.Errorf("cannot start the server %s: one of its folders is unusable: %w", program, err)
		}
	}
	s.Dir, s.Writable = dirs[0], dirs[1:]
	return s, nil
}

// Done is closed once the server and all its children are gone.
func (p *Process) Done() <-chan struct{} { return p.done }

// Exit waits for Done and tells how the server ended.
func (p *Process) Exit() Exit {
	<-p.done
	return p.exit
}

// Kill ends the server and all its children, and waits until they are gone.
// What they wrote can still be read. It may be called any number of times.
func (p *Process) Kill() {
	if !p.ended() {
		p.kill()
	}
	<-p.done
}

// Close kills the server and closes its pipes.
func (p *Process) Close() {
	p.Kill()
	closeAll(p.Stdin, p.Stdout, p.Stderr)
}

// Abort sends SIGABRT to the server's busiest thread, so that a server that
// hangs prints the stack that matters. It does not wait, and some servers, such
// as clangd, carry on after printing: give them a moment, and then Kill.
func (p *Process) Abort() {
	if !p.ended() {
		p.abort()
	}
}

// CPU returns the processor time that the server and its children have used.
// It never decreases, and stays valid after the server ends.
func (p *Process) CPU() time.Duration { return p.cpu() }

// Runnable reports whether a thread of the server or its children wants a processor
// or waits for the disk. Without procfs it is false.
func (p *Process) Runnable() bool { return !p.ended() && p.runnable() }

// Maps returns the server's memory map in the format of /proc/PID/maps. After
// the server ends it is the map last seen, and without procfs it is empty.
func (p *Process) Maps() string { return p.maps() }

// PID returns the server's process id as the caller sees it, or 0 if the
// server ended before it was seen.
func (p *Process) PID() int { return p.sys.pid }

// Serving returns the process that Maps and Abort mean: the server's own, also
// where a wrapper stays as its parent. Ask only once the server has answered.
func (p *Process) Serving() int { return p.serving() }

func (p *Process) ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		f.Close()
	}
}

// The parts of the fence, as Unenforced names them.
const (
	gapNetwork   = "servers can use the network"
	gapWrites    = "servers can write outside their scratch folders"
	gapMemory    = "servers have no memory limit"
	gapSurvivors = "servers can outlive a killed lspproxy"
)
