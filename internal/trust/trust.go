// Package trust keeps the list of commands that this user's relay has run.
//
// A session's recorded command is data from anywhere. It may be run again only
// if this list, which no session can write to, has the very same words.
package trust

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspproxy/lspproxy/internal/config"
)

// Remember adds command to the list, with the absolute paths that its program
// and its file arguments have from the working directory.
func Remember(command []string) error {
	path, err := entry(command)
	if err != nil {
		return err
	}
	resolved, err := resolve(command)
	if err != nil {
		return err
	}
	if known, _ := Known(command); slices.Equal(known, resolved) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// Editors start several relays at once, so an entry appears whole or not at all.
	temp, err := os.CreateTemp(filepath.Dir(path), "new-")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	if err := errors.Join(json.NewEncoder(temp).Encode(resolved), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}

// Known reports whether the relay has run command and its program is still
// there, and returns the command with the paths that it had then.
func Known(command []string) (resolved []string, ok bool) {
	path, err := entry(command)
	if err != nil {
		return nil, false
	}
	data, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(data, &resolved) != nil || len(resolved) != len(command) {
		return nil, false
	}
	if _, err := exec.LookPath(resolved[0]); err != nil {
		return nil, false
	}
	return resolved, true
}

// entry returns the file that stands for command.
func entry(command []string) (string, error) {
	dir := config.StateDir()
	if dir == "" {
		return "", errors.New("there is no folder for the list of commands: set HOME or XDG_STATE_HOME")
	}
	if len(command) == 0 {
		return "", errors.New("the command is empty")
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", command))
	return filepath.Join(dir, "commands", fmt.Sprintf("%x.json", sum)), nil
}

// resolve also pins arguments such as server.js, which in a scratch workspace
// would name a file of the session's choosing.
func resolve(command []string) ([]string, error) {
	program, err := exec.LookPath(command[0])
	if err != nil {
		return nil, err
	}
	resolved := append([]string{program}, command[1:]...)
	for i, word := range resolved {
		info, err := os.Stat(word)
		if i > 0 && (err != nil || !info.Mode().IsRegular() || !strings.ContainsAny(word, `./\`)) {
			continue
		}
		if resolved[i], err = filepath.Abs(word); err != nil {
			return nil, err
		}
	}
	return resolved, nil
}
