//go:build !linux

package experiment

import "os/exec"

// usableCores allows one trial at a time, because none can be held to a core.
func usableCores() []int { return []int{0} }

func runOn(_ int, cmd *exec.Cmd) error { return cmd.Run() }
