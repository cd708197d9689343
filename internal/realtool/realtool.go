// Package realtool finds the real editors, servers and compilers that tests run.
package realtool

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// Need returns the path of the first of names that is installed. If none is,
// the test is skipped, or fails when CI is set.
func Need(tb testing.TB, names ...string) string {
	tb.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	Missing(tb, strings.Join(names, " or ")+" is not on PATH")
	return ""
}

// Missing skips the test for the given reason, or fails it when CI is set.
func Missing(tb testing.TB, reason string) {
	tb.Helper()
	if os.Getenv("CI") != "" {
		tb.Fatal(reason)
	}
	tb.Skip(reason)
}
