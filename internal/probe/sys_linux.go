package probe

import "golang.org/x/sys/unix"

// peekPipe reads a copy of the pipe's first bytes.
func peekPipe(fd int, buf []byte) (int, error) {
	var spare [2]int
	if err := unix.Pipe2(spare[:], unix.O_CLOEXEC); err != nil {
		return 0, err
	}
	defer unix.Close(spare[0])
	defer unix.Close(spare[1])
	if n, err := unix.Tee(fd, spare[1], len(buf), unix.SPLICE_F_NONBLOCK); err != nil || n == 0 {
		return 0, err
	}
	return unix.Read(spare[0], buf)
}
