package breakpoints

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

const (
	memoryName = "lspproxy-code"
	// memoryPath opens the shared code's name in a maps file.
	memoryPath = "/memfd:" + memoryName
	// memoryFD is the shared code's descriptor in a server. It is above those
	// that scripts use, and within a process's first table of 64.
	memoryFD = 61
)

// sharedMemory is a file in memory that grows by a piece for each segment.
type sharedMemory struct {
	writable *os.File
	readOnly *os.File // for servers to map
	size     int
	pieces   [][]byte
}

func newSharedMemory() (*sharedMemory, error) {
	fd, err := unix.MemfdCreate(memoryName, unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	m := &sharedMemory{writable: os.NewFile(uintptr(fd), memoryName)}
	if m.readOnly, err = os.Open(fmt.Sprintf("/proc/self/fd/%d", fd)); err != nil {
		m.writable.Close()
		return nil, err
	}
	return m, nil
}

// grow returns a new piece and its offset. It fails after close.
func (m *sharedMemory) grow(size int) (piece []byte, at int, err error) {
	if err := m.writable.Truncate(int64(m.size + size)); err != nil {
		return nil, 0, err
	}
	if piece, err = unix.Mmap(int(m.writable.Fd()), int64(m.size), size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED); err != nil {
		return nil, 0, err
	}
	at, m.size, m.pieces = m.size, m.size+size, append(m.pieces, piece)
	return piece, at, nil
}

// heldBy reports whether a thread still has the descriptor that it inherited.
func (m *sharedMemory) heldBy(tid int) bool {
	ours, err := m.readOnly.Stat()
	if err != nil {
		return false
	}
	theirs, err := os.Stat(fmt.Sprintf("/proc/%d/fd/%d", tid, memoryFD))
	return err == nil && os.SameFile(ours, theirs)
}

func (m *sharedMemory) close() {
	for _, piece := range m.pieces {
		_ = unix.Munmap(piece)
	}
	m.pieces = nil
	m.writable.Close()
	m.readOnly.Close()
}
