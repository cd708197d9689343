package batchfile

import (
	"cmp"
	"os"
	"os/exec"
)

// Adapt makes cmd, which must have a SysProcAttr, run a batch file correctly.
func Adapt(cmd *exec.Cmd) {
	if line, ok := commandLine(cmd.Path, cmd.Args[1:]); ok {
		cmd.Path = cmp.Or(os.Getenv("ComSpec"), `C:\Windows\System32\cmd.exe`)
		cmd.SysProcAttr.CmdLine = line
	}
}
