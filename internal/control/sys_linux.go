package control

import (
	"bytes"
	"fmt"
	"os"
	"strings"
)

const shortTempDir = "/tmp"

func inspect(pid int) process {
	const state, startTime = 0, 19 // The fields after the name, which can hold anything.
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= startTime {
		return process{}
	}
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return process{birth: fields[startTime] + " " + string(bytes.TrimSpace(boot)), suspended: fields[state] == "T"}
}
