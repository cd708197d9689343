package autopsy

import (
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lspproxy/lspproxy/internal/stack"
)

const (
	// A frame's return address becomes firstPoison plus its depth. All of these lie
	// in the first page, which is never mapped.
	firstPoison = 16
	hangDepth   = 2048
	// A call that has not returned after this much of its thread's processor time
	// is taken never to. maxWatch bounds the wait on a busy machine.
	stuckAfter = 150 * time.Millisecond
	maxWatch   = 3 * time.Second
	// busyWindow spans several scheduler ticks, and busyMinimum is more than an
	// idle thread's timers use in it.
	busyWindow  = 50 * time.Millisecond
	busyMinimum = time.Millisecond
)

// A probe finds the call that never returns. Samples cannot: a loop that spends
// nearly all its time in one callee looks stuck there in some runs and not in
// others. So it spoils every return address on the stack, and sees which fault.
type probe struct {
	watcher  *Watcher
	tid      int
	frames   []frame
	sample   stack.Sample
	returned int // how many of the frames have
}

// Hang returns the calls of a native server that do not return. It leaves the
// server fit only to be killed, unless it returns none.
func (w *Watcher) Hang(pid int) stack.Sample {
	if kind := runtimeOf(pid); kind != native && kind != sanitized {
		return stack.Sample{}
	}
	tid, busy := stuckThread(pid)
	if tid == 0 {
		return stack.Sample{}
	}
	p := &probe{watcher: w, tid: tid}
	w.mu.Lock()
	following := w.following && (w.server == pid || w.host != nil)
	w.probe = p
	w.mu.Unlock()
	// No thread can block SIGSTOP, and the watcher does not pass it on.
	if !following && !w.follow(tid, 0) || unix.Tgkill(pid, tid, unix.SIGSTOP) != nil {
		return stack.Sample{}
	}
	return p.await(pid, busy)
}

// await returns the calls that are left once no more of them return.
func (p *probe) await(pid int, busy bool) (sample stack.Sample) {
	since := cpuTime(pid, p.tid)
	last, moved := since, time.Now()
	for deadline := time.Now().Add(maxWatch); time.Now().Before(deadline); {
		time.Sleep(busyWindow / 5)
		p.watcher.mu.Lock()
		left, now := p.sample, cpuTime(pid, p.tid)
		left.Calls = left.Calls[p.returned:]
		p.watcher.mu.Unlock()
		if len(left.Calls) != len(sample.Calls) {
			sample, since = left, now
		}
		if now != last || readTask(pid, p.tid, "syscall")[0] == "running" {
			last, moved = now, time.Now()
		}
		// A thread that has fallen idle was only slow.
		if now == 0 || len(sample.Calls) > 0 && (!busy || now-since >= stuckAfter || time.Since(moved) >= stuckAfter) {
			break
		}
	}
	return sample
}

// absorbs reports whether a signal is the probe's own.
func (p *probe) absorbs(tid int, signal unix.Signal) bool {
	if tid != p.tid {
		return false
	}
	if signal == unix.SIGSTOP && p.frames == nil {
		p.poison()
		return true
	}
	var regs unix.PtraceRegs
	if signal != unix.SIGSEGV || unix.PtraceGetRegs(tid, &regs) != nil || regs.Rip-firstPoison >= uint64(len(p.frames)) {
		return false
	}
	p.returned = int(regs.Rip - firstPoison)
	regs.Rip = p.frames[p.returned].pc
	return unix.PtraceSetRegs(tid, &regs) == nil
}

func (p *probe) poison() {
	process, regs, err := p.watcher.inspect(p.tid)
	if err != nil {
		return
	}
	defer process.close()
	p.frames, _ = process.unwind(regs, hangDepth)
	p.sample = process.sample(p.frames)
	for i, f := range p.frames {
		if f.slot != 0 {
			_, _ = unix.PtracePokeData(p.tid, uintptr(f.slot), binary.LittleEndian.AppendUint64(nil, uint64(firstPoison+i)))
		}
	}
}

func readTask(pid, tid int, name string) []string {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/%s", pid, tid, name))
	return append(strings.Fields(string(data)), "", "", "", "") // A thread can end at any time.
}

func cpuTime(pid, tid int) time.Duration {
	n, _ := strconv.ParseInt(readTask(pid, tid, "schedstat")[0], 10, 64)
	return time.Duration(n)
}

// waitsForInput lists the system calls of a server that has nothing to do.
var waitsForInput = []int{
	unix.SYS_READ, unix.SYS_READV, unix.SYS_POLL, unix.SYS_PPOLL, unix.SYS_SELECT, unix.SYS_PSELECT6,
	unix.SYS_EPOLL_WAIT, unix.SYS_EPOLL_PWAIT, unix.SYS_WAIT4,
}

// stuckThread returns the busiest thread, else one that waits for a lock, else the
// only one. It is 0 for a server that is idle, and has just not answered.
func stuckThread(pid int) (tid int, busy bool) {
	entries, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	threads, before := []int{}, map[int]time.Duration{}
	for _, entry := range entries {
		id, _ := strconv.Atoi(entry.Name())
		threads, before[id] = append(threads, id), cpuTime(pid, id)
	}
	time.Sleep(busyWindow)
	most := busyMinimum
	for _, id := range threads {
		spent := cpuTime(pid, id) - before[id]
		if readTask(pid, id, "syscall")[0] == "running" {
			spent += 2 * busyMinimum // On a busy machine it may not have had its turn.
		}
		if spent > most {
			tid, most = id, spent
		}
	}
	if tid != 0 {
		return tid, true
	}
	for _, id := range threads {
		call := readTask(pid, id, "syscall")
		number, _ := strconv.Atoi(call[0])
		// The C library and Rust both mark a contended lock with 2.
		if number == unix.SYS_FUTEX && call[3] == "0x2" || len(threads) == 1 && !slices.Contains(waitsForInput, number) {
			return id, false
		}
	}
	return 0, false
}
