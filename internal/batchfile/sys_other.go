//go:build !windows

package batchfile

import "os/exec"

// Adapt does nothing on a system without batch files.
func Adapt(*exec.Cmd) {}
