//go:build !linux && !darwin && !windows

package control

import "syscall"

const shortTempDir = "/tmp"

func inspect(pid int) process {
	if syscall.Kill(pid, 0) != nil {
		return process{}
	}
	return process{birth: "unknown"}
}
