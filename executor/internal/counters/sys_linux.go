package counters

import (
	"os"

	"golang.org/x/sys/unix"
)

// readMemory copies once where the memory file would copy twice. The file still
// reads the last byte, because only it fails once the process runs other code.
func readMemory(pid int, memory *os.File, data []byte, address uint64) error {
	local := []unix.Iovec{{Base: &data[0]}}
	local[0].SetLen(len(data))
	n, _ := unix.ProcessVMReadv(pid, local, []unix.RemoteIovec{{Base: uintptr(address), Len: len(data)}}, 0) // The file reads what this did not.
	n = min(max(n, 0), len(data)-1)
	_, err := memory.ReadAt(data[n:], int64(address)+int64(n))
	return err
}
