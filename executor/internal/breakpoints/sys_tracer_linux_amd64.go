package breakpoints

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/lspproxy/lspproxy/executor/internal/image"
)

// An observer is told what a traced server does. Its methods run on the
// tracer's thread, while the thread that they name is stopped.
type observer interface {
	// executed reports whether the observer wants entered called for the
	// program that the server's process has just executed.
	executed(pid int) bool
	// entered is called when the libraries are loaded and the program begins.
	entered(t *tracer)
	// trapped reports whether the breakpoint at address was the observer's,
	// and is now gone.
	trapped(tid int, address uint64) bool
	// absorbs is told of any other signal, and reports whether to drop it.
	absorbs(tid int, signal unix.Signal) bool
}

// A tracer follows one server: its process through every exec, and its
// threads and forks, which share its breakpoints, until they exec.
//
// A request fails only if its thread has just been killed, which the next wait
// reports. So most errors are ignored.
type tracer struct {
	observer observer
	launcher int
	server   int

	entry     uint64 // where a breakpoint waits for the program to begin, or 0
	entryByte [1]byte

	entering map[int]bool // threads on their way into the server's SIGTRAP handler
}

const (
	launcherOptions = unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK
	serverOptions   = launcherOptions | unix.PTRACE_O_TRACECLONE | unix.PTRACE_O_TRACEEXEC | unix.PTRACE_O_EXITKILL
	ripOffset       = unsafe.Offsetof(unix.PtraceRegs{}.Rip)
)

// trace follows the server that the launcher is about to start, on a thread of
// its own, until nothing is left to follow.
func trace(launcher int, o observer) error {
	attached := make(chan error)
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		if err := ptrace(unix.PTRACE_SEIZE, launcher, 0, launcherOptions); err != nil {
			attached <- fmt.Errorf("ptrace is refused (%w): allow it, or use --coverage replies", err)
			return
		}
		attached <- nil
		t := tracer{observer: o, launcher: launcher, entering: map[int]bool{}}
		for tid, status, ok := wait(); ok; tid, status, ok = wait() {
			t.handle(tid, status)
		}
	}()
	return <-attached
}

// wait returns the next event of the calling thread's own tracees. WNOTHREAD
// keeps other tracers' events out, and WCLONE the children that os/exec once
// started from this thread: tracees qualify whatever their kind.
func wait() (tid int, status unix.WaitStatus, ok bool) {
	for {
		tid, err := unix.Wait4(-1, &status, unix.WCLONE|unix.WNOTHREAD, nil)
		if !errors.Is(err, unix.EINTR) {
			return tid, status, err == nil
		}
	}
}

// ptrace makes a request without pointers. None blocks, so the scheduler need
// not hear of it.
func ptrace(request, tid int, address, data uintptr) error {
	if _, _, errno := unix.RawSyscall6(unix.SYS_PTRACE, uintptr(request), uintptr(tid), address, data, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// ptraceInto makes a request that reads or fills data, and reports success.
func ptraceInto[T any](request, tid int, address uintptr, data *T) bool {
	_, _, errno := unix.RawSyscall6(unix.SYS_PTRACE, uintptr(request), uintptr(tid), address, uintptr(unsafe.Pointer(data)), 0, 0)
	return errno == 0
}

// event is the PTRACE_EVENT of a stop, or 0 for the delivery of a signal.
func event(status unix.WaitStatus) int { return int(status >> 16) }

// stopSignal is the signal of a stop, and false for a thread that has ended.
func stopSignal(status unix.WaitStatus) (unix.Signal, bool) {
	const stopped = 0x7f
	return unix.Signal(status >> 8 & 0xff), status&0xff == stopped
}

func (t *tracer) handle(tid int, status unix.WaitStatus) {
	entering := t.entering[tid]
	delete(t.entering, tid)
	signal, stopped := stopSignal(status)
	if !stopped {
		return
	}
	if t.server == 0 && tid != t.launcher {
		t.server = tid
		_ = ptrace(unix.PTRACE_SETOPTIONS, tid, 0, serverOptions)
	}
	request, deliver := unix.PTRACE_CONT, unix.Signal(0)
	switch event(status) {
	case 0:
		switch {
		case signal == unix.SIGTRAP && t.absorbTrap(tid):
		case signal == unix.SIGTRAP && entering:
			unblockTrap(tid)
		case t.observer.absorbs(tid, signal):
		case signal != unix.SIGTRAP:
			deliver = signal
		default: // The server's own. A step stops at the start of its handler.
			request, deliver, t.entering[tid] = unix.PTRACE_SINGLESTEP, signal, true
		}
	case unix.PTRACE_EVENT_STOP:
		if signal != unix.SIGTRAP { // Job control, and not a new thread.
			request = unix.PTRACE_LISTEN
		}
	case unix.PTRACE_EVENT_FORK, unix.PTRACE_EVENT_VFORK:
		if tid == t.launcher {
			request, t.launcher = unix.PTRACE_DETACH, 0
		}
	case unix.PTRACE_EVENT_EXEC:
		if tid == t.server {
			t.awaitEntry()
		} else {
			request = unix.PTRACE_DETACH
		}
	}
	_ = ptrace(request, tid, 0, uintptr(deliver))
}

func (t *tracer) awaitEntry() {
	t.entry = 0
	if !t.observer.executed(t.server) {
		return
	}
	entry := image.EntryPoint(t.server)
	if _, err := unix.PtracePeekText(t.server, uintptr(entry), t.entryByte[:]); err != nil {
		return
	}
	if _, err := unix.PtracePokeText(t.server, uintptr(entry), []byte{int3}); err == nil {
		t.entry = entry
	}
}

// absorbTrap reports whether a SIGTRAP came from one of our breakpoints, and
// if so sets the thread back to the instruction that it replaced.
func (t *tracer) absorbTrap(tid int) bool {
	address, ok := breakpointAddress(tid)
	if !ok {
		return false
	}
	if t.entry == 0 || address != t.entry {
		return t.observer.trapped(tid, address) && ptrace(unix.PTRACE_POKEUSR, tid, ripOffset, uintptr(address)) == nil
	}
	_, _ = unix.PtracePokeText(tid, uintptr(address), t.entryByte[:])
	_ = ptrace(unix.PTRACE_POKEUSR, tid, ripOffset, uintptr(address))
	if tid == t.server {
		t.entry = 0
		t.observer.entered(t)
	}
	return true
}

// breakpointAddress returns where a thread executed int3, and false if its
// SIGTRAP had another cause, such as kill.
func breakpointAddress(tid int) (uint64, bool) {
	const sentByKernel = 0x80
	var info unix.Siginfo
	if !ptraceInto(unix.PTRACE_GETSIGINFO, tid, 0, &info) || info.Code != sentByKernel {
		return 0, false
	}
	var rip uint64
	ok := ptraceInto(unix.PTRACE_PEEKUSR, tid, ripOffset, &rip)
	return rip - 1, ok
}

// unblockTrap lets a SIGTRAP handler hit breakpoints. The kernel removes the
// handler of a thread that traps while it has the signal blocked.
func unblockTrap(tid int) {
	var mask uint64
	if ptraceInto(unix.PTRACE_GETSIGMASK, tid, unsafe.Sizeof(mask), &mask) {
		mask &^= 1 << (unix.SIGTRAP - 1)
		ptraceInto(unix.PTRACE_SETSIGMASK, tid, unsafe.Sizeof(mask), &mask)
	}
}
