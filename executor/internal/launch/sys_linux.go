package launch

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// killGrace is how long a launcher gets to clear its tree before it is killed
// itself. Freeing many gigabytes takes about a second.
const killGrace = 5 * time.Second

type sysProcess struct {
	pid      int
	launcher *launcher
	tracer   Tracer

	mu          sync.Mutex
	tree        []int // the launcher's descendants when last listed
	serving     int   // 0 until first asked for
	cpu         time.Duration
	maps        string
	outOfMemory bool
}

// launcher is the caller's handle on a launcher process.
type launcher struct {
	cmd     *exec.Cmd
	control *os.File
	reports *gob.Decoder
	gaps    []string
}

// Unenforced tries the fence, and describes each part of it that this system
// cannot enforce in a short clause.
func Unenforced() []string {
	l, err := startLauncher(Spec{}, [3]*os.File{}, bestFences())
	if err != nil {
		return []string{gapNetwork, gapWrites, gapMemory, gapSurvivors}
	}
	l.finish()
	return l.gaps
}

func (p *Process) start(spec Spec, stdio [3]*os.File) error {
	return p.startWithin(spec, stdio, bestFences())
}

func (p *Process) startWithin(spec Spec, stdio [3]*os.File, fences []fence) error {
	l, err := startLauncher(spec, stdio, fences)
	if err != nil {
		return err
	}
	p.sys.launcher, p.sys.tracer = l, spec.Tracer
	if p.sys.tree = children(l.cmd.Process.Pid); len(p.sys.tree) > 0 {
		p.sys.pid = p.sys.tree[0]
	}
	spec.Log.Debug("server started", "program", spec.Command[0], "pid", p.sys.pid, "unenforced", l.gaps)
	go p.wait()
	go p.watch(spec.MemoryLimit, spec.AtLimit)
	return nil
}

// errFence marks a fence that this system refuses, where a weaker one may work.
var errFence = errors.New("cannot build the fence")

// startLauncher starts the server within the first of fences that works.
func startLauncher(spec Spec, stdio [3]*os.File, fences []fence) (l *launcher, err error) {
	for _, f := range fences {
		if l, err = tryLauncher(spec, stdio, f); !errors.Is(err, errFence) {
			break
		}
	}
	return l, err
}

func tryLauncher(spec Spec, stdio [3]*os.File, f fence) (*launcher, error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return nil, os.NewSyscallError("socketpair", err)
	}
	control, remote := os.NewFile(uintptr(fds[0]), "launcher"), os.NewFile(uintptr(fds[1]), "control")
	o := order{Command: spec.Command, Dir: spec.Dir, Env: spec.Env, Writable: spec.Writable, Fence: f}
	cmd := &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{launcherName}, Env: append(os.Environ(), "GOMAXPROCS=1"),
		ExtraFiles: []*os.File{remote}, SysProcAttr: f.attributes(),
	}
	if stdio[0] != nil {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = stdio[0], stdio[1], stdio[2]
	}
	for number, file := range spec.Files {
		o.Files = append(o.Files, number)
		cmd.ExtraFiles = append(cmd.ExtraFiles, file)
	}
	err = cmd.Start()
	remote.Close()
	if err != nil {
		control.Close()
		return nil, fmt.Errorf("%w: %w", errFence, err)
	}
	l := &launcher{cmd: cmd, control: control, reports: gob.NewDecoder(control)}
	if err := l.send(o, spec.Tracer); err != nil {
		_ = cmd.Process.Kill() // It may have ended already.
		l.finish()
		return nil, err
	}
	return l, nil
}

// send hands the launcher its order and waits until the server runs. Nothing
// may wait for the launcher until then, as that would take the tracer's stops.
func (l *launcher) send(o order, tracer Tracer) error {
	if tracer != nil {
		if err := tracer.Attach(l.cmd.Process.Pid); err != nil {
			return err
		}
	}
	var s started
	err := gob.NewEncoder(l.control).Encode(o)
	if err == nil {
		err = l.reports.Decode(&s)
	}
	switch {
	case err != nil:
		return fmt.Errorf("its launcher ended early: %w", err)
	case s.FenceError != "":
		return fmt.Errorf("%w: %s", errFence, s.FenceError)
	case s.Errno == syscall.ENOENT:
		return fmt.Errorf("%w: install the interpreter or loader that it names", s.Errno)
	case s.Errno != 0:
		return fmt.Errorf("%w: check that it is a program for this machine", s.Errno)
	}
	l.gaps = s.Gaps
	return nil
}

// finish reaps the launcher. Its own exit status says nothing of the server.
func (l *launcher) finish() {
	l.control.Close()
	_ = l.cmd.Wait()
}

func (p *Process) wait() {
	var e ended
	if err := p.sys.launcher.reports.Decode(&e); err != nil {
		// The launcher was killed, and the server's parent-death signal follows.
		e.Status = syscall.WaitStatus(syscall.SIGKILL)
	}
	p.sys.launcher.finish()
	p.sys.mu.Lock()
	defer p.sys.mu.Unlock()
	p.sys.tree, p.sys.cpu = nil, max(p.sys.cpu, e.CPU)
	p.exit = Exit{Code: e.Status.ExitStatus(), OutOfMemory: p.sys.outOfMemory}
	if e.Status.Signaled() {
		p.exit.Signal = signalName(e.Status.Signal())
	}
	close(p.done)
}

func signalName(s syscall.Signal) string {
	if name := unix.SignalName(s); name != "" {
		return name
	}
	return fmt.Sprintf("SIG%d", s)
}

func (p *Process) kill() {
	// Any byte tells the launcher to end. The write fails only if it has.
	_, _ = p.sys.launcher.control.Write([]byte{0})
	select {
	case <-p.done:
	case <-time.After(killGrace):
		_ = p.sys.launcher.cmd.Process.Kill()
	}
}
