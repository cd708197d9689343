package hub

import (
	"os"
	"path/filepath"
	"strings"
)

func isURL(address string) bool { return strings.Contains(address, "://") }

// Is reports whether an argument names a hub: it is a URL, or a hub's folder.
func Is(address string) bool {
	if isURL(address) {
		return true
	}
	data, err := os.ReadFile(filepath.Join(address, markerFile))
	return err == nil && strings.Contains(string(data), format.Name)
}

// Name returns an address without its credentials, fit for messages and files.
func Name(address string) string {
	if !isURL(address) {
		return address
	}
	// A mistyped password may hold commas and slashes, so a URL ends only where the
	// next begins, and all before its last @ goes.
	parts := strings.Split(address, "://")
	for i, part := range parts {
		parts[i] = part[strings.LastIndex(part, "@")+1:]
	}
	return strings.Join(parts, "://")
}
