package realtool

import (
	"os"
	"strconv"
	"strings"
	"time"
)

// CPU returns the processor time that this process has used. It is zero but on Linux.
func CPU() time.Duration {
	const tick, user, system = 10 * time.Millisecond, 11, 12
	stat, _ := os.ReadFile("/proc/self/stat")
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) <= system {
		return 0
	}
	a, _ := strconv.Atoi(fields[user])
	b, _ := strconv.Atoi(fields[system])
	return time.Duration(a+b) * tick
}
