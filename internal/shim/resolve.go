package shim

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Ancestry is the environment variable that lists the commands that lspproxy is
// running above this process. Beneath any, a shim records nothing.
const Ancestry = "LSPPROXY_ANCESTRY"

// maxDepth is how often a shim may lead to a shim, or a program to itself.
const maxDepth = 8

// Resolve returns command with the real server in place of a shim, and whether
// there was one. Any other command is returned as it is, even if it is missing.
func Resolve(command []string) (resolved []string, shimmed bool, err error) {
	path, err := exec.LookPath(command[0])
	if err != nil || !Is(path) {
		return command, false, nil
	}
	for range maxDepth {
		s, err := Read(path)
		if errors.Is(err, ErrNotShim) {
			return slices.Concat([]string{path}, command[1:]), true, nil
		}
		if err != nil {
			return nil, true, err
		}
		next, found := s.next(command[1:])
		if !found {
			return nil, true, fmt.Errorf("the server %q behind the shim %s was not found: install it, or make the shim again with --server PATH", s.Server, path)
		}
		path = next
	}
	return nil, true, fmt.Errorf("the shim %s leads back to itself: make it again with --server PATH", path)
}

// LookPath is exec.LookPath for the real server.
func LookPath(program string) (string, error) {
	command, _, err := Resolve([]string{program})
	if err != nil {
		return "", &exec.Error{Name: program, Err: err}
	}
	return exec.LookPath(command[0])
}

func (s Shim) next(args []string) (path string, found bool) {
	if !isName(s.Server) {
		path, err := exec.LookPath(s.Server)
		return path, err == nil
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		// A relative folder would let a workspace choose the program.
		path, err := exec.LookPath(filepath.Join(dir, s.Server))
		if err == nil && filepath.IsAbs(dir) && !Is(path) && !cameBack(path, args) {
			return path, true
		}
	}
	return "", false
}

// cameBack reports whether path is a wrapper, such as a version manager's, that has
// looked for the server on PATH in its turn and found the shim.
func cameBack(path string, args []string) bool {
	above := os.Getenv(Ancestry)
	program, arguments := fingerprint(path, args)
	return strings.Contains(above, program+arguments) || strings.Count(above, program) >= maxDepth
}

// Descend adds command to the ancestry of this process's children, and reports
// whether there was any before.
func Descend(command []string) (nested bool) {
	above := os.Getenv(Ancestry)
	path, _ := exec.LookPath(command[0]) // A missing program is reported as it starts.
	program, arguments := fingerprint(path, command[1:])
	_ = os.Setenv(Ancestry, above+program+arguments) // The value is always valid.
	return above != ""
}

func fingerprint(path string, args []string) (program, arguments string) {
	return fmt.Sprintf(":%08x", crc32.ChecksumIEEE([]byte(path))), fmt.Sprintf("-%08x", crc32.ChecksumIEEE(fmt.Appendf(nil, "%q", args)))
}
