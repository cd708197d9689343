package config

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
)

// Dir returns the folder of the user's settings, or "" if there is no home.
func Dir() string { return userDir("XDG_CONFIG_HOME", "APPDATA", ".config") }

// StateDir returns the folder for what lspproxy keeps between runs, or "" if
// there is no home.
func StateDir() string { return userDir("XDG_STATE_HOME", "LOCALAPPDATA", ".local/state") }

// MeetingDir is [StateDir] without regard to XDG_STATE_HOME, which a shell often
// sets and a desktop does not. An editor and a terminal then agree on it.
func MeetingDir() string { return cmp.Or(userDir("", "LOCALAPPDATA", ".local/state"), StateDir()) }

// DataDir returns the folder for what editors' settings point to, or "" if there is
// no home.
func DataDir() string { return userDir("XDG_DATA_HOME", "LOCALAPPDATA", ".local/share") }

// userDir ignores relative paths, which would let a workspace stand in for the
// user.
func userDir(xdgVariable, windowsVariable, underHome string) string {
	candidates := []string{os.Getenv(xdgVariable)}
	if runtime.GOOS == "windows" {
		candidates = append(candidates, os.Getenv(windowsVariable))
	}
	home, _ := os.UserHomeDir()
	for _, dir := range append(candidates, filepath.Join(home, underHome)) {
		if filepath.IsAbs(dir) {
			return filepath.Join(dir, "lspproxy")
		}
	}
	return ""
}
