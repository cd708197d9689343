// Package exitcode reads the exit status of a server that an editor was running.
package exitcode

// These are 128 plus SIGKILL and SIGTERM, with which editors end a slow server.
const killed, terminated = 137, 143

// Failed reports whether a server ended by a fault of its own.
func Failed(status int) bool { return status != 0 && status != killed && status != terminated }
