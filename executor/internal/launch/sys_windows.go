package launch

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

func (p *Process) kill() {
	if exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(p.sys.pid)).Run() != nil {
		_ = p.sys.cmd.Process.Kill()
	}
}

// killOrphans does nothing: a tree cannot be found once its root has ended.
func (p *Process) killOrphans() {}

// abort kills, as Windows has no signal that makes a server print a stack.
func (p *Process) abort() { p.kill() }

func fatalSignal(*os.ProcessState) string { return "" }
