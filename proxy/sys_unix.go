//go:build unix

package proxy

import (
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// NotifySignals returns the signals that this process gets and that are meant
// for its server. From then on they no longer end the process, and neither does
// a write to a closed stdout.
func NotifySignals() <-chan os.Signal {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 8)
	for _, sig := range []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2} {
		if !signal.Ignored(sig) { // The server inherits an ignored one, as under nohup.
			signal.Notify(signals, sig)
		}
	}
	return signals
}

// A family is a process group: the server, what it starts, and a guard.
//
// The guard kills the group when its input closes, which happens even if the
// relay gets SIGKILL. It is a shell because that takes a millisecond to start.
type family struct {
	group    int
	server   *os.Process
	guard    *exec.Cmd
	lifeline io.Closer
}

const guardScript = `trap '' HUP INT QUIT TERM USR1 USR2; read _; kill -s KILL 0`

func startFamily(cmd *exec.Cmd) (family, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
	guard := exec.Command("/bin/sh", "-c", guardScript)
	guard.SysProcAttr, guard.Env, guard.Dir = &syscall.SysProcAttr{Setpgid: true}, []string{}, "/"
	var f family
	// Without a shell, the server leads the group and there is no guard.
	if lifeline, err := guard.StdinPipe(); err == nil && guard.Start() == nil {
		f = family{group: guard.Process.Pid, guard: guard, lifeline: lifeline}
		cmd.SysProcAttr.Pgid = f.group
	}
	if err := cmd.Start(); err != nil {
		f.release()
		return family{}, err
	}
	if f.server = cmd.Process; f.guard == nil {
		f.group = f.server.Pid
	}
	return f, nil
}

// signal reaches only the server, as it would without the relay.
func (f family) signal(sig os.Signal) { _ = f.server.Signal(sig) }

func (f family) terminate() { f.signal(syscall.SIGTERM) }

func (f family) kill() { f.signal(syscall.SIGKILL) }

// release kills whatever is left of the family.
func (f family) release() {
	if f.group != 0 {
		_ = syscall.Kill(-f.group, syscall.SIGKILL)
	}
	if f.guard != nil {
		f.lifeline.Close()
		_ = f.guard.Wait()
	}
}

func exitOf(state *os.ProcessState) Exit {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return Exit{Status: 128 + int(status.Signal()), Signal: status.Signal()}
	}
	return Exit{Status: state.ExitCode()}
}

// blockingPipe returns a pipe that bypasses Go's poller, which would add a
// wake-up to every message.
func blockingPipe() (r, w *os.File, err error) {
	var fds [2]int
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := syscall.Pipe(fds[:]); err != nil {
		return nil, nil, os.NewSyscallError("pipe", err)
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "|0"), os.NewFile(uintptr(fds[1]), "|1"), nil
}

// hungUp reports whether the other end of stdin has closed, however much is
// still unread.
func hungUp(stdin io.Reader) (closed bool) {
	file, ok := stdin.(syscall.Conn)
	if !ok {
		return false
	}
	if conn, err := file.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) {
			fds := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
			_, err := unix.Poll(fds, 0)
			closed = err == nil && fds[0].Revents&unix.POLLHUP != 0
		})
	}
	return closed
}
