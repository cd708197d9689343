package launch

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A process can vanish between any two reads, so every function here answers
// with zero values for one that is gone.

func readProc(format string, args ...any) string {
	data, _ := os.ReadFile("/proc/" + fmt.Sprintf(format, args...))
	return string(data)
}

// number returns the i-th of fields as a number.
func number(fields []string, i int) int64 {
	if i >= len(fields) {
		return 0
	}
	n, _ := strconv.ParseInt(fields[i], 10, 64)
	return n
}

// ids returns the names that are numbers.
func ids(names []string) []int {
	var found []int
	for _, name := range names {
		if id, err := strconv.Atoi(name); err == nil {
			found = append(found, id)
		}
	}
	return found
}

func listIDs(dir string) []int {
	f, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer f.Close()
	names, _ := f.Readdirnames(0)
	return ids(names)
}

func threads(pid int) []int { return listIDs(fmt.Sprintf("/proc/%d/task", pid)) }

// Places in the result of stat.
const (
	statState        = 0
	statParent       = 1
	statReapedUser   = 13
	statReapedSystem = 14
)

// stat returns the fields of /proc/PID/stat that follow the program's name.
func stat(pid int) []string { return statFields(readProc("%d/stat", pid)) }

func statFields(text string) []string {
	return strings.Fields(text[strings.LastIndexByte(text, ')')+1:])
}

func hasRunnableThread(pid int) bool {
	return slices.ContainsFunc(threads(pid), func(tid int) bool {
		fields := statFields(readProc("%d/task/%d/stat", pid, tid))
		return len(fields) > statState && (fields[statState] == "R" || fields[statState] == "D")
	})
}

func children(pid int) []int {
	if unix.Access("/proc/thread-self/children", unix.F_OK) != nil {
		return childrenByScan(pid)
	}
	var found []int
	for _, tid := range threads(pid) {
		found = append(found, ids(strings.Fields(readProc("%d/task/%d/children", pid, tid)))...)
	}
	return found
}

// childrenByScan serves kernels that were built without lists of children.
func childrenByScan(parent int) []int {
	var found []int
	for _, pid := range listIDs("/proc") {
		if number(stat(pid), statParent) == int64(parent) {
			found = append(found, pid)
		}
	}
	return found
}

// descendants lists parents before their children.
func descendants(pid int) []int {
	found := children(pid)
	for i := 0; i < len(found); i++ {
		found = append(found, children(found[i])...)
	}
	return found
}

// shareFile reports whether a descriptor is the same file in two processes.
func shareFile(a, b, fd int) bool {
	first, errA := os.Stat(fmt.Sprintf("/proc/%d/fd/%d", a, fd))
	second, errB := os.Stat(fmt.Sprintf("/proc/%d/fd/%d", b, fd))
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// anonymousMemory returns the resident bytes that no file backs.
func anonymousMemory(pid int) int64 {
	const resident, shared = 1, 2
	pages := strings.Fields(readProc("%d/statm", pid))
	return (number(pages, resident) - number(pages, shared)) * int64(os.Getpagesize())
}

// ownCPU reads the clock that clock_getcpuclockid(3) names. It counts all the
// threads of a process, past and present, in nanoseconds.
func ownCPU(pid int) time.Duration {
	const schedulerClock = 2
	var t unix.Timespec
	if unix.ClockGettime(int32(^pid<<3|schedulerClock), &t) != nil {
		return 0
	}
	return time.Duration(t.Nano())
}

// reapedCPU returns the time used by the children that pid has waited for.
func reapedCPU(pid int) time.Duration {
	const tick = 10 * time.Millisecond // USER_HZ is 100 wherever Go runs.
	fields := stat(pid)
	return time.Duration(number(fields, statReapedUser)+number(fields, statReapedSystem)) * tick
}

// threadTimes returns how long each thread has run.
func threadTimes(pid int) map[int]time.Duration {
	times := map[int]time.Duration{}
	for _, tid := range threads(pid) {
		times[tid] = time.Duration(number(strings.Fields(readProc("%d/task/%d/schedstat", pid, tid)), 0))
	}
	return times
}

// blocks reports whether a thread has the signal blocked.
func blocks(pid, tid int, signal unix.Signal) bool {
	_, rest, _ := strings.Cut(readProc("%d/task/%d/status", pid, tid), "SigBlk:\t")
	hex, _, _ := strings.Cut(rest, "\n")
	mask, _ := strconv.ParseUint(hex, 16, 64)
	return mask>>(signal-1)&1 != 0
}
