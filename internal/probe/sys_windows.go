package probe

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/lspproxy/lspproxy/internal/batchfile"
)

// become returns only if the server cannot be started. Windows cannot replace a
// process, so this one waits, and ends as the server did.
func become(command []string) error {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = os.Stdin, os.Stdout, os.Stderr, &syscall.SysProcAttr{}
	batchfile.Adapt(cmd)
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // The console tells the server too.
	err := cmd.Run()
	if cmd.ProcessState != nil {
		os.Exit(cmd.ProcessState.ExitCode())
	}
	return fmt.Errorf("cannot start the server %q: %w", command[0], err)
}

func peek(*os.File) (waiting []byte, ended bool) { return nil, false }
