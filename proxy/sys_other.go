//go:build unix && !linux

package proxy

import "syscall"

// dieWithParent has nothing to add to the guard on these systems.
func dieWithParent(*syscall.SysProcAttr) {}
