// Lspproxy records how an editor uses a language server, and fuzzes the server
// from those recordings. Run lspproxy --help for the commands.
package main

import (
	"errors"
	"fmt"
	"os"
)

// An exitStatus is an error that ends the program with that status, in silence.
type exitStatus int

const (
	// errFindings is what a command returns once it has printed its findings.
	errFindings exitStatus = 1
	// errSetUp is the status of every error that is not an exitStatus.
	errSetUp exitStatus = 2
)

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

func main() {
	root := newRootCommand()
	err := root.Execute()
	if err == nil {
		return
	}
	status := errSetUp
	if !errors.As(err, &status) {
		warn(root, err.Error())
	}
	os.Exit(int(status))
}
