package afl

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/lspproxy/lspproxy/executor/internal/launch"
	"github.com/lspproxy/lspproxy/executor/internal/proctree"
)

// A segment is System V shared memory.
type segment struct {
	id   int
	data []byte
}

// newSegment marks the segment as removed at once. Linux still lets a server
// attach it, and frees it with its last user, however that ends.
func newSegment(size int) (*segment, error) {
	const noReserve = 0o10000
	var data []byte
	id, err := unix.SysvShmGet(unix.IPC_PRIVATE, size, unix.IPC_CREAT|noReserve|0o600)
	if err == nil {
		data, err = unix.SysvShmAttach(id, 0, 0)
		_, _ = unix.SysvShmCtl(id, unix.IPC_RMID, nil) // Its creator may always.
	}
	if err != nil {
		return nil, fmt.Errorf("cannot get %d bytes of shared memory for AFL++: %w: check kernel.shmmax and kernel.shmmni", size, err)
	}
	return &segment{id, data}, nil
}

func (s *segment) close() {
	if s != nil {
		_ = unix.SysvShmDetach(s.data) // Fails only for an address that is no segment.
	}
}

func newMemoryFile() (*os.File, error) {
	fd, err := unix.MemfdCreate("input", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	return os.NewFile(uintptr(fd), "input"), nil
}

// control lends a descriptor without making it block, as Fd would.
func control(f *os.File, use func(fd int)) {
	if raw, err := f.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { use(int(fd)) }) // Fails only if f is closed.
	}
}

// widen lets a pipe hold size bytes, where the system allows that.
func widen(pipe *os.File, size int) {
	control(pipe, func(fd int) { _, _ = unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, size) })
}

// readReady reads what a pipe holds, without waiting.
func readReady(pipe *os.File, buffer []byte) []byte {
	var n int
	control(pipe, func(fd int) { n, _ = unix.Read(fd, buffer) })
	return buffer[:max(n, 0)]
}

func procText(pid int, name string) string {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name)) // It may have ended.
	return string(data)
}

// forkServerMaps returns the memory map that a fork server's children inherit.
// It is that of the first process to have attached shared memory.
func forkServerMaps(p *launch.Process) string {
	for _, pid := range proctree.From(p.PID()) {
		if maps := procText(pid, "maps"); strings.Contains(maps, " /SYSV") {
			return maps
		}
	}
	return p.Maps()
}

// signalChild takes the process id as it is known inside the fence.
func signalChild(p *launch.Process, child uint32, abort bool) {
	signal := unix.SIGKILL
	if abort {
		signal = unix.SIGABRT
	}
	for _, pid := range proctree.From(p.PID()) {
		_, ids, _ := strings.Cut(procText(pid, "status"), "\nNSpid:")
		if ids, _, _ = strings.Cut(ids, "\n"); strings.HasSuffix(ids, fmt.Sprint("\t", child)) {
			_ = unix.Kill(pid, signal) // It may have just ended.
		}
	}
}

// decodeStatus reads a wait status. A persistent child stops itself after a case.
func decodeStatus(word uint32) (exit launch.Exit, stopped bool) {
	switch status := unix.WaitStatus(word); {
	case status.Stopped():
		return launch.Exit{}, true
	case status.Signaled():
		return launch.Exit{Code: -1, Signal: cmp.Or(unix.SignalName(status.Signal()), fmt.Sprintf("SIG%d", status.Signal()))}, false
	default:
		return launch.Exit{Code: status.ExitStatus()}, false
	}
}
