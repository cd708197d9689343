package launch

import (
	"encoding/gob"
	"errors"
	"os"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// launcherName as the only argument makes the program a launcher. Unlike a
	// variable in the environment, it cannot be inherited by accident.
	launcherName = "lspproxy-launcher"
	// controlFD is the launcher's socket to its parent. order.Files follow it.
	controlFD = 3
)

// order is what a launcher is told to do. Without a command, it only reports
// on the fence.
type order struct {
	Command, Env, Writable []string
	Dir                    string
	Files                  []int // the server's numbers for the descriptors after controlFD
	Fence                  fence
}

// started is a launcher's first report.
type started struct {
	FenceError string
	Errno      syscall.Errno // why the server could not be executed
	Gaps       []string
}

// ended is a launcher's last report, sent when the whole tree is gone.
type ended struct {
	Status syscall.WaitStatus
	CPU    time.Duration
}

func init() {
	if len(os.Args) == 1 && os.Args[0] == launcherName {
		// Landlock, capabilities, tracing and the parent-death signal all
		// belong to the thread that forks.
		runtime.LockOSThread()
		runLauncher()
		// os.Exit would run the exit hooks of -race and -cover builds.
		syscall.Exit(0)
	}
}

// runLauncher ignores failures to report: they mean that the parent is gone,
// which the read of the control socket notices too.
func runLauncher() {
	// An inherited descriptor would be a way through the fence.
	for _, fd := range listIDs("/proc/self/fd") {
		if fd >= controlFD {
			syscall.CloseOnExec(fd)
		}
	}
	control := os.NewFile(controlFD, "control")
	reports := gob.NewEncoder(control)
	var o order
	if gob.NewDecoder(control).Decode(&o) != nil {
		return
	}
	server, report := o.carryOut()
	_ = reports.Encode(report)
	if server == 0 {
		return
	}
	go func() {
		_, _ = control.Read(make([]byte, 1))
		killDescendants()
	}()
	_ = reports.Encode(reap(server))
}

// carryOut builds the fence and starts the server. Its pid is 0 on failure.
func (o order) carryOut() (server int, report started) {
	gaps, err := o.Fence.build(o.Writable)
	if err != nil {
		return 0, started{FenceError: err.Error()}
	}
	report.Gaps = gaps
	if len(o.Command) == 0 {
		return 0, report
	}
	files := []uintptr{0, 1, 2}
	for i, number := range o.Files {
		for len(files) <= number {
			files = append(files, ^uintptr(0))
		}
		files[number] = uintptr(controlFD + 1 + i)
	}
	// os.StartProcess would fork once more, to test for pidfds, and mislead a tracer.
	server, err = syscall.ForkExec(o.Command[0], o.Command, &syscall.ProcAttr{
		Dir: o.Dir, Env: o.Env, Files: files,
		Sys: &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL},
	})
	if err != nil {
		report.Errno = syscall.EINVAL
		errors.As(err, &report.Errno)
		return 0, report
	}
	// The pipes must break when the server closes its ends.
	closeAll(os.Stdin, os.Stdout, os.Stderr)
	return server, report
}

// reap collects the server and every orphan. Once the server has ended, it
// kills what is left.
func reap(server int) ended {
	var e ended
	for serverEnded := false; ; {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, unix.WALL, nil)
		if err != nil && !errors.Is(err, syscall.EINTR) {
			break
		}
		if pid == server {
			e.Status, serverEnded = status, true
		}
		if serverEnded {
			killDescendants()
		}
	}
	var usage syscall.Rusage
	if syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage) == nil {
		e.CPU = time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return e
}

// killDescendants kills everything beneath the launcher. Without a PID
// namespace it can miss a fresh fork, which reap's next call then finds.
func killDescendants() {
	if os.Getpid() == 1 {
		_ = syscall.Kill(-1, syscall.SIGKILL) // Reaches this PID namespace only.
		return
	}
	for _, pid := range descendants(os.Getpid()) {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}
