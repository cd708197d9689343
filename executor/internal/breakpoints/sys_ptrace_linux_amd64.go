package breakpoints

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/unix"
)

const ripOffset = unsafe.Offsetof(unix.PtraceRegs{}.Rip)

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

// maskSignals changes the signals that a thread blocks, and returns the old set.
func maskSignals(tid int, change func(mask uint64) uint64) (old uint64) {
	if ptraceInto(unix.PTRACE_GETSIGMASK, tid, unsafe.Sizeof(old), &old) {
		mask := change(old)
		ptraceInto(unix.PTRACE_SETSIGMASK, tid, unsafe.Sizeof(mask), &mask)
	}
	return old
}

// trapBit is SIGTRAP in a set of signals. The kernel removes the handler of a
// thread that traps while it has this one blocked.
const trapBit = 1 << (unix.SIGTRAP - 1)

// setBreakpoint returns the byte that it replaced.
func setBreakpoint(tid int, address uint64) (replaced byte, ok bool) {
	var current [1]byte
	_, err := unix.PtracePeekText(tid, uintptr(address), current[:])
	return current[0], err == nil && poke(tid, address, int3)
}

// poke writes to a thread's code, which gives its process its own copy of the page.
func poke(tid int, address uint64, b byte) bool {
	_, err := unix.PtracePokeText(tid, uintptr(address), []byte{b})
	return err == nil
}
