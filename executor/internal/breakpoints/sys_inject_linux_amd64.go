package breakpoints

import (
	"bytes"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/lspproxy/lspproxy/executor/internal/image"
)

const syscallInstruction = "\x0f\x05"

// findSyscall returns the address of a syscall instruction in the vDSO, which
// is the one piece of code that arming never replaces.
func findSyscall(memory *os.File, mappings []image.Mapping) (uint64, error) {
	for _, m := range mappings {
		if m.Path != "[vdso]" {
			continue
		}
		code := make([]byte, m.End-m.Start)
		if _, err := memory.ReadAt(code, int64(m.Start)); err != nil {
			return 0, err
		}
		if i := bytes.Index(code, []byte(syscallInstruction)); i >= 0 {
			return m.Start + uint64(i), nil
		}
	}
	return 0, errors.New("the server has no vDSO")
}

// mapCode has the stopped server map size bytes of its descriptor fd over the
// code at start, by way of the syscall instruction at gadget.
func (t *tracer) mapCode(gadget, start uint64, size, fd, offset int) error {
	var saved unix.PtraceRegs
	if err := unix.PtraceGetRegs(t.server, &saved); err != nil {
		return err
	}
	defer func() { _ = unix.PtraceSetRegs(t.server, &saved) }()
	regs := saved
	regs.Rip, regs.Rax = gadget, unix.SYS_MMAP
	regs.Rdi, regs.Rsi, regs.Rdx = start, uint64(size), unix.PROT_READ|unix.PROT_EXEC
	// A private mapping follows the shared pages until the server writes to
	// them, and then keeps that write from other processes.
	regs.R10, regs.R8, regs.R9 = unix.MAP_PRIVATE|unix.MAP_FIXED, uint64(fd), uint64(offset)
	if err := unix.PtraceSetRegs(t.server, &regs); err != nil {
		return err
	}
	if err := t.step(); err != nil {
		return err
	}
	if err := unix.PtraceGetRegs(t.server, &regs); err != nil {
		return err
	}
	if regs.Rax != start {
		return fmt.Errorf("mmap in the server: %w", unix.Errno(-regs.Rax))
	}
	return nil
}

// step runs one instruction of the server's main thread. Signals that arrive
// first are sent again afterwards.
func (t *tracer) step() error {
	for {
		if err := ptrace(unix.PTRACE_SINGLESTEP, t.server, 0, 0); err != nil {
			return err
		}
		tid, status, ok := wait()
		for ; ok && tid != t.server; tid, status, ok = wait() {
			t.handle(tid, status)
		}
		signal, stopped := stopSignal(status)
		switch {
		case !ok || !stopped:
			return unix.ESRCH
		case event(status) != 0:
		case signal == unix.SIGTRAP:
			return nil
		default:
			defer func() { _ = unix.Tgkill(t.server, t.server, signal) }()
		}
	}
}
