package realtool

import (
	"os"
	"runtime"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"
)

// Confine keeps this process, and those that it starts, on so many cores until
// release is called.
func Confine(tb testing.TB, cores int) (release func()) {
	tb.Helper()
	var all, some unix.CPUSet
	if err := unix.SchedGetaffinity(0, &all); err != nil || all.Count() < cores {
		tb.Skipf("this needs %d cores", cores)
	}
	for core := 0; some.Count() < cores; core++ {
		if all.IsSet(core) {
			some.Set(core)
		}
	}
	apply := func(set *unix.CPUSet) {
		threads, _ := os.ReadDir("/proc/self/task")
		for _, thread := range threads {
			id, _ := strconv.Atoi(thread.Name())
			_ = unix.SchedSetaffinity(id, set) // A thread may have ended.
		}
		runtime.GOMAXPROCS(set.Count())
	}
	apply(&some)
	return func() { apply(&all) }
}
