package stack

import (
	"cmp"
	"regexp"
	"strings"
)

// recovered lists what servers say, in error replies and log messages, of faults
// that they survive. Few have a stack, and then the message is the signature.
var recovered = []format{
	goStack,
	{`File "`, pythonFrame, readPythonFrames},
	{"panicked", regexp.MustCompile(`(?:handler|task(?: \d+)?|thread|query) panicked(?:(?::| with message) (.*)|$)`), readRustMessage},
	{"runtime error: ", regexp.MustCompile(`runtime error: ((?:invalid memory|index out|slice bounds|integer divide|makeslice).*)`), readGoMessage},
	{"interface conversion: ", regexp.MustCompile(`(interface conversion: .* is .*)`), readGoMessage},
	{" failed with message: ", regexp.MustCompile(`Request (\S+) failed with message: ` +
		`((?:Cannot (?:read|set|destructure) propert|Maximum call stack|Debug Failure|.* is not (?:a function|iterable|defined)).*)`), readNodeMessage},
}

func readRustMessage(_ []string, _ int, match []string) (trace, bool) {
	message, _, _ := strings.Cut(strings.Trim(match[1], `"`), ": ")
	return trace{what: strings.TrimSuffix("panic: "+summary(message), ": ")}, true
}

func readGoMessage(_ []string, _ int, match []string) (trace, bool) {
	return trace{what: goWhat(match[1])}, true
}

// readNodeMessage keeps the name of the property, which is the server's own.
func readNodeMessage(_ []string, _ int, match []string) (trace, bool) {
	return trace{what: "exception in " + match[1] + ": " + summary(strings.ReplaceAll(match[2], "'", ""))}, true
}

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

var (
	luaFrame = regexp.MustCompile(`^\s+(?:\[C\]|(.*?):(\d+)): in (?:(?:\w+ )?'(.*)'|.*)`)
	luaError = regexp.MustCompile(`\S:\d+: (.*)`)
	// The logger that a server hands to xpcall is on top of every stack.
	luaReporter = regexp.MustCompile(`(^|/)log(ger)?\.lua$`)
)

func readLua(lines []string, at int, _ []string) (trace, bool) {
	var t trace
	for _, line := range from(lines, at+1) {
		if m := luaFrame.FindStringSubmatch(line); m != nil {
			f := Frame{Function: m[3], File: m[1], Line: decimal(m[2])}
			// Lua names a function by the variable that its caller used, so the line is surer.
			f.name, f.skip = scriptName(f, ""), f.Line == 0 || luaReporter.MatchString(f.File)
			t.frames = append(t.frames, f)
		} else if line[0] != '\t' && line[0] != ' ' {
			break
		}
	}
	if near := before(lines, at); len(near) > 0 {
		if m := luaError.FindStringSubmatch(near[0]); m != nil {
			message, _, _ := strings.Cut(m[1], " (")
			t.what = summary(message)
		}
	}
	if t.what = cmp.Or(t.what, "error"); strings.Contains(t.what, overflow) {
		t.what = overflow
	}
	return t, len(own(t.frames)) > 0
}
