package stack

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Limits on the work done for one log. A Go server prints every goroutine after
// the one that matters, so the part read must hold thousands of them.
const (
	maxBytes = 16 << 20
	maxLines = 200_000
	// maxLine is ample for all but the longest C++ template names, which
	// lose their middle.
	maxLine = 4096
	// maxReport is the number of lines read for one stack: Python's 1,000
	// frames take three each.
	maxReport = 4096
	// maxAttempts bounds the lines that look like a report's start and are not.
	maxAttempts = 32
	// nearby is how far a message can lie from its stack, with notes and other
	// threads' lines between.
	nearby = 40
)

// A trace is what a format reads from a log.
type trace struct {
	what   string  // the kind of failure, in a few words
	frames []Frame // innermost first
	// place is the location by the message's word. The message stands in for
	// missing frames, and if exact is preferred to them.
	place string
	exact bool
	// during is the task that the server says it was doing.
	during string
	// elided is the number of frames before a gap in the stack, or 0.
	elided int
	// truncated is set if the outer frames may be missing.
	truncated bool
	// native frames are named after their addresses have been looked up.
	native bool
	// signalled is set if a signal can have produced the trace.
	signalled bool
	// busiest picks the likeliest hung thread, where the log has them all.
	busiest func() []Frame
}

// A format is one runtime's way of reporting a failure.
type format struct {
	// hint is in every line that start matches, and far cheaper to look for.
	hint  string
	start *regexp.Regexp
	// read is given the line that matched, and its submatches.
	read func(lines []string, at int, match []string) (trace, bool)
}

var formats = []format{
	{"0x", regexp.MustCompile(`^ {0,2}#0 0x|^0 +\S+ +0x`), readLLVM},
	{"Sanitizer: ", regexp.MustCompile(`(?:ERROR|WARNING): \w+Sanitizer: (.*)`), readSanitizer},
	{": runtime error: ", regexp.MustCompile(`^(\S+:\d+):\d+: runtime error: ([^:]*)`), readUndefined},
	{"Assertion ", assertion, readNativeMessage},
	{"UNREACHABLE ", unreachable, readNativeMessage},
	{"LLVM ERROR: ", llvmError, readNativeMessage},
	{"terminate called ", uncaught, readNativeMessage},
	{"panic: ", regexp.MustCompile(`^panic: (.*)`), readGo},
	{"fatal error: ", regexp.MustCompile(`^fatal error: (.*)`), readGo},
	{"DATA RACE", regexp.MustCompile(`^WARNING: DATA RACE$`), readGoRace},
	{"SIG", regexp.MustCompile(`^SIG[A-Z]+: (.*)`), readGo},
	{"panicked at ", regexp.MustCompile(`\bpanicked at (?:'(.*)', )?(\S+:\d+:\d+)(?::? ?(.*))$`), readRust},
	{"overflowed its stack", regexp.MustCompile(`^thread .* has overflowed its stack`), only(overflow)},
	{"    at ", regexp.MustCompile(`^    at \S`), readNode},
	{"FATAL ERROR: ", regexp.MustCompile(`^FATAL ERROR: .*out of memory`), only("out of memory")},
	{"Traceback ", regexp.MustCompile(`Traceback \(most recent call last\):$`), readPython},
	{"Fatal Python error: ", regexp.MustCompile(`^Fatal Python error: (.*)`), readPythonFault},
	{"stack traceback:", regexp.MustCompile(`stack traceback:$`), readLua},
}

var goStack = format{"goroutine ", regexp.MustCompile(`(?:^|\s)goroutine \d+ .*\[running\]:$`), readGoStack}

// lastWords also match in healthy logs, so they count only for a dead server.
var lastWords = []format{
	goStack,
	{"/", regexp.MustCompile(`^\d{4}/\d\d/\d\d [\d:.]+ (?:(\S+\.go:\d+): )?(.+)`), readGoFatal},
}

// only is the reader for a failure that comes with no usable stack.
func only(what string) func([]string, int, []string) (trace, bool) {
	return func([]string, int, []string) (trace, bool) { return trace{what: what}, true }
}

// lastTrace prefers the latest report, because servers log failures that they
// survive. Fallbacks also match inside other reports, so they come second.
func lastTrace(lines []string, fallbacks []format) (trace, bool) {
	for _, table := range [][]format{formats, fallbacks} {
		attempts := 0
		for at := len(lines) - 1; at >= 0 && attempts < maxAttempts; at-- {
			for _, f := range table {
				if !strings.Contains(lines[at], f.hint) {
					continue
				}
				if match := f.start.FindStringSubmatch(lines[at]); match != nil {
					if t, ok := f.read(lines, at, match); ok {
						return t, true
					}
					attempts++
				}
			}
		}
	}
	return trace{}, false
}

var (
	colour = regexp.MustCompile("\x1b\\[[0-9;]*m")
	// LLVM writes a frame in pieces, so another thread's log line can start in
	// the middle of one.
	logLine = regexp.MustCompile(`[IEVD]\[\d\d:\d\d:\d\d\.\d{3}\] `)
)

// splitLines returns the last lines of a log, without blank ones, colours or
// clangd's running commentary.
func splitLines(log string) (lines []string) {
	log = log[max(0, len(log)-maxBytes):]
	interrupted := ""
	for line := range strings.Lines(log) {
		line, interrupted = interrupted+strings.TrimRight(line, "\r\n"), ""
		if len(line) > maxLine {
			line = line[:maxLine/2] + line[len(line)-maxLine/2:]
		}
		if strings.Contains(line, "\x1b") {
			line = colour.ReplaceAllString(line, "")
		}
		if strings.Contains(line, "] ") {
			if span := logLine.FindStringIndex(line); span != nil {
				interrupted = line[:span[0]]
				continue
			}
		}
		if line == "" {
			continue
		}
		if len(lines) == 2*maxLines {
			lines = slices.Delete(lines, 0, maxLines)
		}
		lines = append(lines, line)
	}
	return lines[max(0, len(lines)-maxLines):]
}

// from returns the lines that can belong to a report that starts at at.
func from(lines []string, at int) []string { return lines[at:min(len(lines), at+maxReport)] }

// before returns the lines shortly before at, nearest first.
func before(lines []string, at int) []string {
	near := slices.Clone(lines[max(0, at-nearby):at])
	slices.Reverse(near)
	return near
}

func decimal(s string) int {
	n, _ := strconv.Atoi(s) // an absent number is zero
	return n
}

func hexadecimal(s string) uint64 {
	n, _ := strconv.ParseUint(s, 16, 64) // an absent number is zero
	return n
}
