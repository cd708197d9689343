//go:build unix && !linux

package launch

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func (p *Process) kill()        { _ = syscall.Kill(-p.sys.pid, syscall.SIGKILL) }
func (p *Process) killOrphans() { p.kill() }
func (p *Process) abort()       { _ = p.sys.cmd.Process.Signal(syscall.SIGABRT) }

func fatalSignal(state *os.ProcessState) string {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return unix.SignalName(status.Signal())
	}
	return ""
}
