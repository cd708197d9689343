package proxy

import (
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/lspproxy/lspproxy/internal/batchfile"
)

// NotifySignals returns the signals that this process gets and that are meant
// for its server. From then on they no longer end the process.
func NotifySignals() <-chan os.Signal {
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	return signals
}

// A family is a job object, whose processes Windows ends when the relay's
// handle to it closes.
type family struct {
	server *os.Process
	job    windows.Handle
}

func startFamily(cmd *exec.Cmd) (family, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{HideWindow: true}
	batchfile.Adapt(cmd)
	if err := cmd.Start(); err != nil {
		return family{}, err
	}
	f := family{server: cmd.Process}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return f, nil // The server is still of use without one.
	}
	f.job = job
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, _ = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	_ = cmd.Process.WithHandle(func(process uintptr) { _ = windows.AssignProcessToJobObject(job, windows.Handle(process)) })
	return f, nil
}

// signal does nothing: the console has sent the same event to the server.
func (family) signal(os.Signal) {}

func (f family) terminate() { f.kill() }

func (f family) kill() { _ = f.server.Kill() }

// release kills whatever is left of the family.
func (f family) release() {
	if f.job != 0 {
		_ = windows.CloseHandle(f.job)
	}
}

func exitOf(state *os.ProcessState) Exit { return Exit{Status: state.ExitCode()} }

func blockingPipe() (r, w *os.File, err error) { return os.Pipe() }

// hungUp cannot be told apart from unread input on Windows.
func hungUp(io.Reader) bool { return false }
