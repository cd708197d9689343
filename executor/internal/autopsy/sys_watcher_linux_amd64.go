package autopsy

import (
	"cmp"
	"errors"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/lspproxy/lspproxy/executor/internal/launch"
	"github.com/lspproxy/lspproxy/internal/stack"
)

const (
	// crashDepth holds many turns of any recursion.
	crashDepth = 256
	// A fault this near the stack pointer is at the stack's end. It allows for a
	// large frame.
	stackReach = 64 << 10
)

var fatalSignals = []unix.Signal{unix.SIGSEGV, unix.SIGBUS, unix.SIGILL, unix.SIGFPE, unix.SIGABRT, unix.SIGTRAP, unix.SIGSYS}

// A Watcher follows one server.
//
// A ptrace request fails only if its thread has just been killed, which the next
// wait reports, so most errors are ignored.
type Watcher struct {
	mu               sync.Mutex
	launcher, server int
	host             launch.Tracer // the tracer that reports the stops, if another does
	following        bool
	native           bool
	death            stack.Sample
	probe            *probe
	atExit           func()
}

// Watch returns spec with a watcher for the server that it will start.
func Watch(spec launch.Spec) (launch.Spec, *Watcher) {
	w := new(Watcher)
	spec.Env, spec.Tracer = environment(spec.Env), w
	return spec, w
}

// AtExit has f called as the server ends, while its memory can still be read. Call
// it before the server starts. A build with a sanitizer is not followed that far.
func (w *Watcher) AtExit(f func()) { w.atExit = f }

// Executed is for a tracer that takes the watcher's place, since a thread can
// have only one. It says that the server's process has begun a program.
func (w *Watcher) Executed(host launch.Tracer, pid int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.host, w.server, w.following, w.native = host, pid, true, runtimeOf(pid) == native
}

// Absorbs is for that tracer too. It tells of a signal that a stopped thread is
// about to get, and reports whether that must be dropped.
func (w *Watcher) Absorbs(tid int, signal unix.Signal) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.absorbs(tid, signal)
}

func (w *Watcher) absorbs(tid int, signal unix.Signal) bool {
	if w.probe != nil && w.probe.absorbs(tid, signal) {
		return true
	}
	// The thread may be a child's, whose death is not the server's.
	if w.native && slices.Contains(fatalSignals, signal) && unix.Tgkill(w.server, tid, 0) == nil {
		// Where a handler finds no room on the stack, a second signal has no address.
		if death := w.deathOf(tid, signal); !w.death.Overflow || !slices.Equal(death.Calls, w.death.Calls) {
			w.death = death
		} else {
			w.death.Signal = death.Signal
		}
	}
	return false
}

// Attach is for [launch.Tracer]. A server that cannot be followed runs alone.
func (w *Watcher) Attach(launcher int) error {
	w.mu.Lock()
	w.launcher, w.server = launcher, 0
	w.mu.Unlock()
	w.follow(launcher, unix.PTRACE_O_TRACEFORK|unix.PTRACE_O_TRACEVFORK)
	return nil
}

// RestoreMaps is for [launch.Tracer]. A watcher changes no map.
func (*Watcher) RestoreMaps(maps string) string { return maps }

// Death returns the stack at the last fatal signal that the server received.
func (w *Watcher) Death() stack.Sample {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.death
}

// follow seizes a thread and serves its stops until nothing is left to follow.
func (w *Watcher) follow(tid int, options uintptr) bool {
	seized := make(chan bool)
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := ptrace(unix.PTRACE_SEIZE, tid, options)
		seized <- err == nil
		for err == nil || errors.Is(err, unix.EINTR) {
			// These flags select this thread's tracees, and no child of os/exec.
			var status unix.WaitStatus
			if tid, err = unix.Wait4(-1, &status, unix.WCLONE|unix.WNOTHREAD, nil); err == nil && status&0xff == 0x7f {
				w.stopped(tid, unix.Signal(status>>8&0xff), int(status>>16))
			}
		}
	}()
	return <-seized
}

func ptrace(request, tid int, data uintptr) error {
	if _, _, errno := unix.Syscall6(unix.SYS_PTRACE, uintptr(request), uintptr(tid), 0, data, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

func (w *Watcher) stopped(tid int, signal unix.Signal, event int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.server == 0 && tid != w.launcher {
		w.server = tid
		_ = ptrace(unix.PTRACE_SETOPTIONS, tid, unix.PTRACE_O_TRACECLONE|unix.PTRACE_O_TRACEEXEC)
	}
	request, deliver := unix.PTRACE_CONT, unix.Signal(0)
	switch event {
	case 0:
		if !w.absorbs(tid, signal) {
			deliver = signal
		}
	case unix.PTRACE_EVENT_STOP:
		if signal != unix.SIGTRAP { // Job control, and not a new thread.
			request = unix.PTRACE_LISTEN
		}
	case unix.PTRACE_EVENT_FORK, unix.PTRACE_EVENT_VFORK:
		request = unix.PTRACE_DETACH // Only the launcher reports these.
	case unix.PTRACE_EVENT_EXEC:
		// A shell is followed for the sake of the program that it may become.
		w.native = runtimeOf(tid) == native
		w.following = w.native || isShell(tid)
		switch {
		case w.atExit != nil && w.native:
			_ = ptrace(unix.PTRACE_SETOPTIONS, tid, unix.PTRACE_O_TRACECLONE|unix.PTRACE_O_TRACEEXEC|unix.PTRACE_O_TRACEEXIT)
		case w.following:
		case w.atExit != nil && runtimeOf(tid) == managed:
			_ = ptrace(unix.PTRACE_SETOPTIONS, tid, unix.PTRACE_O_TRACEEXEC|unix.PTRACE_O_TRACEEXIT) // One thread keeps the memory.
		default:
			request = unix.PTRACE_DETACH
		}
	case unix.PTRACE_EVENT_EXIT:
		if tid == w.server {
			w.atExit()
		}
	}
	_ = ptrace(request, tid, uintptr(deliver))
}

func (w *Watcher) deathOf(tid int, signal unix.Signal) stack.Sample {
	var info struct {
		_       [16]byte
		address uint64
		_       [104]byte
	}
	_, _, _ = unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GETSIGINFO, uintptr(tid), 0, uintptr(unsafe.Pointer(&info)), 0, 0)
	p, regs, err := w.inspect(tid)
	if err != nil {
		return stack.Sample{}
	}
	defer p.close()
	frames, fault := p.unwind(regs, crashDepth)
	if fault == 0 && signal == unix.SIGSEGV {
		fault = info.address
	}
	sample := p.sample(frames)
	sample.Signal = unix.SignalName(signal)
	sample.Overflow = len(frames) > 1 && fault-frames[0].sp+stackReach < 2*stackReach
	return sample
}

// inspect opens the process of a stopped thread.
func (w *Watcher) inspect(tid int) (*process, registers, error) {
	var r unix.PtraceRegs
	if err := unix.PtraceGetRegs(tid, &r); err != nil {
		return nil, registers{}, err
	}
	p, err := openProcess(tid, cmp.Or[launch.Tracer](w.host, w).RestoreMaps)
	return p, registers{r.Rax, r.Rdx, r.Rcx, r.Rbx, r.Rsi, r.Rdi, r.Rbp, r.Rsp, r.R8, r.R9, r.R10, r.R11, r.R12, r.R13, r.R14, r.R15, r.Rip}, err
}
