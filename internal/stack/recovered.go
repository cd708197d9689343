package stack

import "strings"

// recovered lists the stacks without a heading that servers put in error replies
// and log messages.
var recovered = []format{goStack, {`File "`, pythonFrame, readPythonFrames}}

// readPythonFrames reads a traceback without its heading, from its last frame.
func readPythonFrames(lines []string, at int, _ []string) (trace, bool) {
	for at > 0 && strings.HasPrefix(lines[at-1], "  ") {
		at--
	}
	t, ok := readPython(lines, at-1, nil)
	if at > 0 && t.what == uncaughtException {
		if m := pythonException.FindStringSubmatch(lines[at-1]); m != nil {
			t.what = m[1]
		}
	}
	return t, ok
}
