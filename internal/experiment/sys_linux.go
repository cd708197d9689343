package experiment

import (
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

func usableCores() (cores []int) {
	var set unix.CPUSet
	if unix.SchedGetaffinity(0, &set) != nil {
		return []int{0}
	}
	for core := 0; len(cores) < set.Count(); core++ {
		if set.IsSet(core) {
			cores = append(cores, core)
		}
	}
	return cores
}

// runOn holds a command and all its children to one core, which it inherits from
// the thread that starts it.
func runOn(core int, cmd *exec.Cmd) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // Never unlocked, so that the thread ends and its core with it.
		var set unix.CPUSet
		set.Set(core)
		cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
		err := unix.SchedSetaffinity(0, &set)
		if err == nil {
			err = cmd.Run()
		}
		done <- err
	}()
	return <-done
}
