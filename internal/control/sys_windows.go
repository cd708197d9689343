package control

import (
	"fmt"

	"golang.org/x/sys/windows"
)

// shortTempDir is the usual folder, as there is no shorter one.
const shortTempDir = ""

func inspect(pid int) process {
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return process{}
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	var created, exited, kernel, user windows.Filetime
	if windows.GetProcessTimes(handle, &created, &exited, &kernel, &user) != nil {
		return process{}
	}
	return process{birth: fmt.Sprint(created.Nanoseconds())}
}
