package blocks

import (
	"slices"
	"strings"
)

// isGoRuntime reports whether a function belongs to the parts of Go that run
// on timers, on contention, or with signals blocked, whatever the input.
func isGoRuntime(name string) bool {
	// Names without a package are assembly or C.
	return !strings.Contains(name, ".") || hasAnyPrefix(name,
		"runtime.", "runtime/", "internal/", "crypto/internal/", "syscall.", "golang.org/x/sys/",
		"sync.", "sync/", "time.", "context.", "os.", "os/", "unique.", "weak.", "go:")
}

// isGoHousekeeping reports whether the compiler calls a function only when a
// stack must grow or the collector happens to be running.
func isGoHousekeeping(name string) bool {
	return hasAnyPrefix(name, "runtime.morestack", "runtime.gcWriteBarrier", "gcWriteBarrier", "runtime.wbMove", "runtime.wbZero")
}

func hasAnyPrefix(name string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
