// Package filelock takes locks that the system releases when their holder dies.
package filelock

import (
	"errors"
	"os"
)

// ErrHeld means that somebody else has the lock.
var ErrHeld = errors.New("the lock is held")

// Try locks the file at path, creating it if need be. Closing the file unlocks it.
func Try(path string) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := tryLock(f); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Hold locks a file that is open, until it is closed. Others can still read it.
func Hold(f *os.File) error { return tryLock(f) }
