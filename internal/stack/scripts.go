package stack

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	uncaughtException = "uncaught exception"
	// nodeDepth is the number of frames that V8 keeps by default.
	nodeDepth = 10
)

var (
	nodeFrame = regexp.MustCompile(`^    at (?:async )?(?:(.*?) \()?(.*?)(?::(\d+):\d+)?\)?(?: \{)?$`)
	nodeError = regexp.MustCompile(`^(?:.*?[\]:] |Uncaught )??(\w*(?:Error|Exception|Failure))(:.*| \[.*|\..*|$)`)
	// What V8 adds to a name depends on how the function was called.
	nodeCallStyle = regexp.MustCompile(`^(new |Object\.|Module\.|Function\.)| \[as .*|<anonymous>`)

	pythonFrame     = regexp.MustCompile(`^[ |]*File "(.*)", line (\d+),? in (.*)`)
	pythonException = regexp.MustCompile(`^(?:\w+\.)*([A-Za-z_]\w*)(?::|$)`)
	pythonLibrary   = regexp.MustCompile(`(?i)[/\\]lib[/\\](python[\d.]+[/\\])|^<frozen `)
)

func readNode(lines []string, at int, _ []string) (trace, bool) {
	// The scan meets a stack's last frame first.
	for at > 0 && strings.HasPrefix(lines[at-1], "    at ") {
		at--
	}
	t := trace{what: uncaughtException}
	for _, line := range before(lines, at) {
		if t.signalled = strings.HasPrefix(line, "KEYBOARD_INTERRUPT"); t.signalled {
			break
		}
		if m := nodeError.FindStringSubmatch(line); m != nil {
			t.what = m[1]
			if strings.Contains(m[2], "Maximum call stack") {
				t.what = overflow
			}
			break
		}
	}
	for _, line := range from(lines, at) {
		m := nodeFrame.FindStringSubmatch(line)
		if m == nil {
			break
		}
		f := Frame{Function: m[1], File: m[2], Line: decimal(m[3])}
		f.skip = f.Line == 0 || strings.HasPrefix(f.File, "node:")
		f.name = scriptName(f, nodeCallStyle.ReplaceAllString(f.Function, ""))
		t.frames = append(t.frames, f)
	}
	t.truncated = len(t.frames) >= nodeDepth && !t.frames[len(t.frames)-1].skip
	return t, slices.ContainsFunc(t.frames, func(f Frame) bool { return f.Line > 0 })
}

func readPython(lines []string, at int, _ []string) (trace, bool) {
	// "raise … from" wraps the exception printed above, which is the fault.
	if at > 0 && strings.HasPrefix(lines[at-1], "The above exception was the direct cause") &&
		slices.ContainsFunc(before(lines, at), pythonFrame.MatchString) {
		return trace{}, false
	}
	t := trace{what: uncaughtException}
	for _, line := range from(lines, at+1) {
		if f, ok := readPythonFrame(line); ok {
			t.frames = append(t.frames, f)
		} else if m := pythonException.FindStringSubmatch(line); m != nil {
			t.what = strings.Replace(m[1], "RecursionError", overflow, 1)
			break
		}
	}
	slices.Reverse(t.frames)
	return t, len(t.frames) > 0
}

// readPythonFault reads the output of faulthandler, which lists every thread.
func readPythonFault(lines []string, at int, match []string) (trace, bool) {
	t := trace{what: strings.ToLower(summary(match[1])), signalled: true}
	lines = from(lines, at)
	current := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "Current thread ") })
	for _, line := range lines[current+1:] {
		if f, ok := readPythonFrame(line); ok {
			t.frames = append(t.frames, f)
		} else if len(t.frames) > 0 && strings.HasPrefix(line, "Thread ") {
			break
		}
	}
	return t, true
}

func readPythonFrame(line string) (Frame, bool) {
	m := pythonFrame.FindStringSubmatch(line)
	if m == nil {
		return Frame{}, false
	}
	f := Frame{Function: m[3], File: m[1], Line: decimal(m[2])}
	f.skip = pythonLibrary.MatchString(f.File) && !strings.Contains(f.File, "-packages")
	f.name = scriptName(f, f.Function)
	return f, true
}

// scriptName includes the file, because a script's function names are not
// qualified. An anonymous function goes by its line.
func scriptName(f Frame, function string) string {
	if function == "" || function == "<lambda>" {
		return fmt.Sprintf("%s:%d", base(f.File), f.Line)
	}
	return base(f.File) + ":" + function
}
