package breakpoints

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/lspproxy/lspproxy/executor/internal/image"
)

// An interest is how closely an observer follows a program.
type interest int

const (
	letGo  interest = iota // neither it nor its children
	follow                 // only to see what it executes
	enter                  // from its entry point on
)

// An observer is told what a traced server does. Its methods run on the
// tracer's thread, while the thread that they name is stopped.
type observer interface {
	// executed is called when a process has a new program.
	executed(th thread) interest
	// entered is called when the libraries are loaded and the program begins.
	entered(th thread)
	// trapped reports whether the breakpoint at address was the observer's,
	// and where the thread goes on.
	trapped(th thread, address uint64) (next uint64, ok bool)
	// absorbs is told of any other signal, and reports whether to drop it.
	absorbs(tid int, signal unix.Signal) bool
	// called is told of system calls, if the tracer resumes with PTRACE_SYSCALL.
	called(th thread)
	// left is called when a process has ended or given up its program.
	left(p *process)
}

// A process is one program in one traced process. A fork starts as a copy.
type process struct {
	pid  int
	root bool // it is the launcher's child
	// inside is set from the first program of interest on, and helper in all
	// that such a process has started.
	inside, helper bool

	entry     uint64 // where a breakpoint waits for the program to begin, or 0
	entryByte byte

	// These belong to the observer.
	target Target
	placed []placement // never changed in place, as forks share it
	loader loaderHook
}

type thread struct {
	*process
	tracer *tracer
	tid    int
}

// A tracer follows one server: its wrappers, and its threads and forks, which
// share its breakpoints.
//
// A request fails only if its thread has just been killed, which the next wait
// reports. So most errors are ignored.
type tracer struct {
	observer observer
	resume   int // the request that lets a thread run
	launcher int
	begun    bool // the launcher's child has been seen

	processes map[int]*process // by thread
	entering  map[int]bool     // threads on their way into the server's SIGTRAP handler
	backlog   []report         // what came while one thread was being stepped
}

type report struct {
	tid    int
	status unix.WaitStatus
}

const (
	launcherOptions = unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK
	serverOptions   = launcherOptions | unix.PTRACE_O_TRACECLONE | unix.PTRACE_O_TRACEEXEC | unix.PTRACE_O_TRACESYSGOOD | unix.PTRACE_O_EXITKILL
	syscallStop     = unix.SIGTRAP | 0x80
)

// trace follows the server that the launcher is about to start, on a thread of
// its own, until nothing is left to follow.
func trace(launcher int, o observer, resume int) error {
	attached := make(chan error)
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		if err := ptrace(unix.PTRACE_SEIZE, launcher, 0, launcherOptions); err != nil {
			attached <- fmt.Errorf("ptrace is refused (%w): allow it, or use --coverage replies", err)
			return
		}
		attached <- nil
		t := tracer{observer: o, resume: resume, launcher: launcher, processes: map[int]*process{}, entering: map[int]bool{}}
		for tid, status, ok := wait(); ok; tid, status, ok = wait() {
			for t.handle(tid, status); len(t.backlog) > 0; {
				next := t.backlog[0]
				t.backlog = t.backlog[1:]
				t.handle(next.tid, next.status)
			}
		}
	}()
	return <-attached
}

func (t *tracer) handle(tid int, status unix.WaitStatus) {
	entering := t.entering[tid]
	delete(t.entering, tid)
	signal, stopped := stopSignal(status)
	switch {
	case !stopped:
		t.drop(tid)
		return
	case tid == t.launcher:
		t.handleLauncher(signal, event(status))
		return
	}
	th := thread{t.processOf(tid), t, tid}
	request, deliver := t.resume, unix.Signal(0)
	switch event(status) {
	case 0:
		switch {
		case signal == syscallStop:
			t.observer.called(th)
		case signal == unix.SIGTRAP && th.absorbTrap():
		case signal == unix.SIGTRAP && entering: // The handler may hit breakpoints.
			maskSignals(tid, func(mask uint64) uint64 { return mask &^ trapBit })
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
		// Once its parent runs on, nothing may be left to tell whose the child is.
		if child, err := unix.PtraceGetEventMsg(tid); err == nil {
			t.processOf(int(child))
		}
	case unix.PTRACE_EVENT_EXEC:
		if t.executed(th) == letGo {
			request = unix.PTRACE_DETACH
		}
	}
	if !t.overtaken(tid) {
		_ = ptrace(request, tid, 0, uintptr(deliver))
	}
}

func (t *tracer) handleLauncher(signal unix.Signal, event int) {
	switch event {
	case 0:
		_ = ptrace(unix.PTRACE_CONT, t.launcher, 0, uintptr(signal))
	case unix.PTRACE_EVENT_FORK, unix.PTRACE_EVENT_VFORK:
		_ = ptrace(unix.PTRACE_DETACH, t.launcher, 0, 0)
		t.launcher = 0
	default:
		_ = ptrace(unix.PTRACE_CONT, t.launcher, 0, 0)
	}
}

// overtaken reports whether a thread has a later report than the one in hand.
func (t *tracer) overtaken(tid int) bool {
	return slices.ContainsFunc(t.backlog, func(r report) bool { return r.tid == tid })
}

// processOf also takes in new threads, which may stop before their parent does.
func (t *tracer) processOf(tid int) *process {
	if p := t.processes[tid]; p != nil {
		return p
	}
	if !t.begun {
		_ = ptrace(unix.PTRACE_SETOPTIONS, tid, 0, serverOptions)
		t.begun, t.processes[tid] = true, &process{pid: tid, root: true}
		return t.processes[tid]
	}
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", tid))
	field := func(name string) int {
		_, rest, _ := strings.Cut(string(status), "\n"+name+":\t")
		text, _, _ := strings.Cut(rest, "\n")
		n, _ := strconv.Atoi(text)
		return n
	}
	p := t.processes[field("Tgid")]
	if p == nil {
		p = new(process)
		if parent := t.processes[field("PPid")]; parent != nil {
			*p = *parent
		}
		p.pid, p.root, p.helper = tid, false, p.inside
	}
	if field("TracerPid") != 0 { // Else it has ended or been let go already.
		t.processes[tid] = p
	}
	return p
}

// drop forgets a thread. That of the process itself is reported last.
func (t *tracer) drop(tid int) {
	if p := t.processes[tid]; p != nil && p.pid == tid {
		t.observer.left(p)
	}
	delete(t.processes, tid)
}

func (t *tracer) executed(th thread) interest {
	// Whichever thread executes takes on the id of its process.
	if former, err := unix.PtraceGetEventMsg(th.tid); err == nil {
		t.drop(int(former))
	}
	t.drop(th.tid)
	th.process = &process{pid: th.tid, root: th.root, inside: th.inside, helper: th.helper}
	level := t.observer.executed(th)
	if level != letGo {
		t.processes[th.tid] = th.process
	}
	if level == enter {
		entry := image.EntryPoint(th.tid)
		if replaced, ok := setBreakpoint(th.tid, entry); ok {
			th.entry, th.entryByte, th.inside = entry, replaced, true
		}
	}
	return level
}

// absorbTrap reports whether a SIGTRAP came from one of our breakpoints, and
// if so readies the thread to go on as if it had not been there.
func (th thread) absorbTrap() bool {
	address, ok := breakpointAddress(th.tid)
	switch {
	case !ok:
	case address == th.entry:
		th.entry = 0
		poke(th.tid, address, th.entryByte)
		th.tracer.observer.entered(th)
	default:
		address, ok = th.tracer.observer.trapped(th, address)
	}
	if ok && !th.tracer.overtaken(th.tid) {
		_ = ptrace(unix.PTRACE_POKEUSR, th.tid, ripOffset, uintptr(address))
	}
	return ok
}
