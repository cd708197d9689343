// Package atomicfile writes files that a killed process never leaves half done.
package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
)

// Write replaces the file at path with data, creating its folder if need be.
// Both are private to the user, because they hold source code.
func Write(path string, data []byte) error { return write(path, data, 0) }

// WriteProgram is Write for a file that anyone may read and run.
func WriteProgram(path string, data []byte) error { return write(path, data, 0o755) }

// write leaves the file private if mode is zero.
func write(path string, data []byte, mode os.FileMode) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(dir, ".partial-*")
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if mode != 0 {
		err = errors.Join(err, f.Chmod(mode))
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		os.Remove(f.Name())
	}
	return err
}
