//go:build !linux

package realtool

import "testing"

// Confine skips a benchmark that needs to choose its cores.
func Confine(tb testing.TB, _ int) (release func()) {
	tb.Helper()
	tb.Skip("cores are chosen only on Linux")
	return nil
}
