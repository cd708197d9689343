//go:build !linux

package launch

import (
	"os"
	"os/exec"
	"time"

	"github.com/lspproxy/lspproxy/internal/batchfile"
)

type sysProcess struct {
	pid int
	cmd *exec.Cmd
}

// Unenforced describes each part of the fence that this system cannot enforce
// in a short clause.
func Unenforced() []string { return []string{gapNetwork, gapWrites, gapMemory, gapSurvivors} }

func (p *Process) start(spec Spec, stdio [3]*os.File) error {
	cmd := &exec.Cmd{
		Path: spec.Command[0], Args: spec.Command, Dir: spec.Dir, Env: spec.Env,
		Stdin: stdio[0], Stdout: stdio[1], Stderr: stdio[2], SysProcAttr: ownGroup(),
	}
	batchfile.Adapt(cmd)
	if err := cmd.Start(); err != nil {
		return err
	}
	p.sys = sysProcess{pid: cmd.Process.Pid, cmd: cmd}
	go func() {
		_ = cmd.Wait() // ProcessState tells the same.
		p.killOrphans()
		p.exit = Exit{Code: cmd.ProcessState.ExitCode(), Signal: fatalSignal(cmd.ProcessState)}
		close(p.done)
	}()
	return nil
}

// cpu is known only once the server has ended.
func (p *Process) cpu() time.Duration {
	if !p.ended() {
		return 0
	}
	return p.sys.cmd.ProcessState.UserTime() + p.sys.cmd.ProcessState.SystemTime()
}

func (p *Process) runnable() bool { return false }

func (p *Process) maps() string { return "" }

func (p *Process) serving() int { return p.sys.pid }
