package stack

import (
	"slices"
	"strings"
)

// readGoRace reads a report of Go's race detector: the stacks of two accesses,
// each under a heading. Either can be first, so the one that sorts first counts.
func readGoRace(lines []string, at int, _ []string) (trace, bool) {
	var accesses [][]Frame
	call := ""
	for _, line := range from(lines, at+1) {
		if strings.HasPrefix(line, "Goroutine ") || strings.HasPrefix(line, "======") {
			break
		}
		switch last := len(accesses) - 1; {
		case strings.Contains(line, " at 0x") && strings.HasSuffix(line, ":"):
			accesses = append(accesses, nil)
		case strings.HasPrefix(line, "      ") && call != "" && last >= 0:
			accesses[last], call = append(accesses[last], goFrame(call, strings.TrimSpace(line))), ""
		case strings.HasPrefix(line, "  ") && strings.HasSuffix(line, "()"):
			call = strings.TrimSuffix(line[2:], "()")
		}
	}
	accesses = slices.DeleteFunc(accesses, func(frames []Frame) bool { return len(own(frames)) == 0 })
	if len(accesses) == 0 {
		return trace{}, false
	}
	first := slices.MinFunc(accesses, func(a, b []Frame) int { return slices.Compare(keys(own(a)), keys(own(b))) })
	return trace{what: "data race", frames: first}, true
}
