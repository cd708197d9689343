package autopsy

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/lspproxy/lspproxy/executor/internal/launch"
)

// A runtimeKind says who is best placed to tell where a process is.
type runtimeKind int

// The runtimes.
const (
	native    runtimeKind = iota
	sanitized             // native, and prints its own crashes; LeakSanitizer fails under ptrace
	managed               // prints its own stacks, or has native ones that say nothing
	node                  // managed, and prints its stack on SIGINT
)

var (
	nodeProgram    = regexp.MustCompile(`^node(js)?[\d.]*$`)
	managedProgram = regexp.MustCompile(`^(python|pypy|ruby|perl|php|lua|luajit|java|dotnet|mono|beam\.smp|deno|bun|(ba|da|z)?sh)[\d.]*$`)
)

// runtimeOf looks at the program that a process is running.
func runtimeOf(pid int) runtimeKind {
	exe := fmt.Sprintf("/proc/%d/exe", pid)
	path, _ := os.Readlink(exe) // Without it, the file cannot be opened either.
	if nodeProgram.MatchString(filepath.Base(path)) {
		return node
	}
	file, err := elf.Open(exe)
	if err != nil {
		return managed
	}
	defer file.Close()
	if managedProgram.MatchString(filepath.Base(path)) || file.Section(".go.buildinfo") != nil {
		return managed
	}
	if names := file.Section(".dynstr"); names != nil {
		if data, _ := names.Data(); bytes.Contains(data, []byte("san_init\x00")) || bytes.Contains(data, []byte("liblsan")) {
			return sanitized
		}
	}
	return native
}

func isShell(pid int) bool {
	path, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
	return slices.Contains([]string{"sh", "bash", "dash", "zsh"}, filepath.Base(path))
}

// Interrupt asks a server to print its stack and end.
func Interrupt(p *launch.Process) {
	if runtimeOf(p.Serving()) == node {
		_ = unix.Kill(p.Serving(), unix.SIGINT) // It may just have ended.
	} else {
		p.Abort()
	}
}
