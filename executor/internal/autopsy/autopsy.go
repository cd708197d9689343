// Package autopsy takes the stack of a native server that dies or hangs without
// printing one.
//
// It follows the server's threads with ptrace, passes every signal on, and sets
// no breakpoint, so a healthy server runs as it would alone. It works on Linux
// x86-64; elsewhere, or where ptrace is refused, it finds nothing.
package autopsy

import (
	"slices"
	"strings"
)

// environment returns env with the settings that make Python and Node print a
// script's stack when they are interrupted. Node's usual ten frames are too few
// for a turn of most recursions.
func environment(env []string) []string {
	const nodeOptions = "NODE_OPTIONS="
	options := nodeOptions
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		if strings.HasPrefix(entry, nodeOptions) {
			options = entry + " "
		}
		return strings.HasPrefix(entry, nodeOptions) || strings.HasPrefix(entry, "PYTHONFAULTHANDLER=")
	})
	return append(env, options+"--trace-sigint --stack-trace-limit=64", "PYTHONFAULTHANDLER=1")
}
