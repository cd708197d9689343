package control

import (
	"fmt"

	"golang.org/x/sys/unix"
)

const shortTempDir = "/tmp"

func inspect(pid int) process {
	const stopped = 4 // SSTOP in sys/proc.h
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return process{}
	}
	return process{birth: fmt.Sprint(info.Proc.P_starttime.Nano()), suspended: info.Proc.P_stat == stopped}
}
