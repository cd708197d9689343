package hub

import (
	"os"
	"regexp"
	"strings"
)

// IsURL reports whether an address is not a folder's.
func IsURL(address string) bool { return strings.Contains(address, "://") }

// Is reports whether an argument names a hub: it is a URL, or a hub's folder.
func Is(address string) bool {
	if IsURL(address) {
		return true
	}
	root, err := os.OpenRoot(address)
	if err != nil {
		return false
	}
	defer root.Close()
	data, _ := readMarker(root)
	return strings.Contains(string(data), format.Name)
}

// Name returns an address without its credentials, fit for messages and files.
func Name(address string) string {
	if !IsURL(address) {
		return address
	}
	// A mistyped password may hold commas and slashes, so a URL ends only where the
	// next begins, and all before its last @ goes.
	starts := regexp.MustCompile(`(^|,)\s*(?i:nats|tls|wss?)://|^\w*://`)
	schemes, parts := append([]string{""}, starts.FindAllString(address, -1)...), starts.Split(address, -1)
	var name strings.Builder
	for i, part := range parts {
		name.WriteString(schemes[i] + part[strings.LastIndex(part, "@")+1:])
	}
	return name.String()
}
