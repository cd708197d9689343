package breakpoints

import (
	"bytes"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/lspproxy/lspproxy/executor/internal/image"
)

const (
	syscallInstruction = "\x0f\x05"
	returnInstruction  = "\xc3"
)

// borrow returns the address of an instruction in the vDSO, which is the one
// piece of code that arming never replaces, or 0 if there is none.
func borrow(instruction string, memory *os.File, mappings []image.Mapping) uint64 {
	for _, m := range mappings {
		if m.Path != "[vdso]" {
			continue
		}
		code := make([]byte, m.End-m.Start)
		n, _ := memory.ReadAt(code, int64(m.Start))
		if i := bytes.Index(code[:n], []byte(instruction)); i >= 0 {
			return m.Start + uint64(i)
		}
	}
	return 0
}

// mapShared has a stopped thread map the shared code over its own, by way of
// the syscall instruction at gadget.
func (th thread) mapShared(gadget uint64, place placement) error {
	var saved unix.PtraceRegs
	if err := unix.PtraceGetRegs(th.tid, &saved); err != nil {
		return err
	}
	// Signals stay pending, with their senders' details, until this is over.
	mask := maskSignals(th.tid, func(uint64) uint64 { return ^uint64(trapBit) })
	defer func() {
		maskSignals(th.tid, func(uint64) uint64 { return mask })
		if !th.tracer.overtaken(th.tid) {
			_ = unix.PtraceSetRegs(th.tid, &saved)
		}
	}()
	regs := saved
	regs.Rip, regs.Rax = gadget, unix.SYS_MMAP
	regs.Rdi, regs.Rsi, regs.Rdx = place.start, uint64(place.size), unix.PROT_READ|unix.PROT_EXEC
	// A private mapping follows the shared pages until the server writes to
	// them, and then keeps that write from other processes.
	regs.R10, regs.R8, regs.R9 = unix.MAP_PRIVATE|unix.MAP_FIXED, memoryFD, uint64(place.at)
	if err := unix.PtraceSetRegs(th.tid, &regs); err != nil {
		return err
	}
	if err := th.step(&regs); err != nil {
		return err
	}
	if regs.Rax != place.start {
		return fmt.Errorf("mmap in the server: %w", unix.Errno(-regs.Rax))
	}
	return nil
}

// step runs one instruction and updates regs. A signal that cannot be blocked
// and arrives first is sent again afterwards.
func (th thread) step(regs *unix.PtraceRegs) error {
	for from := regs.Rip; ; {
		if err := ptrace(unix.PTRACE_SINGLESTEP, th.tid, 0, 0); err != nil {
			return err
		}
		status, ok := th.await()
		if !ok || unix.PtraceGetRegs(th.tid, regs) != nil {
			return unix.ESRCH
		}
		switch signal, _ := stopSignal(status); {
		case signal != unix.SIGTRAP, event(status) == 0 && regs.Rip == from:
			defer func() { _ = unix.Tgkill(th.pid, th.tid, signal) }()
		case event(status) == 0:
			return nil
		}
	}
}

// await returns the thread's next stop, unless its program ends first. It takes
// the reports of others too, as that of a process waits for those of its threads.
func (th thread) await() (unix.WaitStatus, bool) {
	for {
		tid, status, ok := wait()
		if _, stopped := stopSignal(status); !ok || tid == th.tid && stopped && event(status) != unix.PTRACE_EVENT_EXEC {
			return status, ok
		}
		th.tracer.backlog = append(th.tracer.backlog, report{tid, status})
		if tid == th.tid {
			return status, false
		}
	}
}
