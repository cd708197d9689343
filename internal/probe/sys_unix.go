//go:build unix

package probe

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// become returns only if the server cannot be started.
func become(command []string) error {
	err := syscall.Exec(command[0], command, os.Environ())
	if errors.Is(err, syscall.ENOEXEC) { // As a shell does for a script without a first line.
		err = syscall.Exec("/bin/sh", append([]string{"sh"}, command...), os.Environ())
	}
	return fmt.Errorf("cannot start the server %q: %w", command[0], err)
}

// peek returns what is waiting in a pipe or socket, if the system can show that
// without taking it, and whether nothing will ever come.
func peek(f *os.File) (waiting []byte, ended bool) {
	conn, err := f.SyscallConn()
	if err != nil {
		return nil, false
	}
	_ = conn.Control(func(fd uintptr) {
		if n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0); err != nil || n == 0 {
			return
		}
		buf := make([]byte, maxOpening)
		n, _, err := unix.Recvfrom(int(fd), buf, unix.MSG_PEEK|unix.MSG_DONTWAIT)
		if errors.Is(err, unix.ENOTSOCK) {
			n, err = peekPipe(int(fd), buf)
		}
		if err == nil {
			waiting, ended = buf[:n], n == 0
		}
	})
	return waiting, ended
}
