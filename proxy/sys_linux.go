package proxy

import "syscall"

// dieWithParent covers a server that leaves its process group.
func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGKILL }
