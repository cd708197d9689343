package stack

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var (
	rustFrame   = regexp.MustCompile(`^ *\d+: +(?:0x[0-9a-f]+ - )?(.*)`)
	rustSource  = regexp.MustCompile(`^ +at (.*?):(\d+)(?::\d+)?$`)
	rustRuntime = regexp.MustCompile(`^(std|core|alloc|backtrace)::|^_|^rust_|^(main|start_thread|clone3?|)$`)
	rustLibrary = regexp.MustCompile(`^/rustc/|(^|/)library/(std|core|alloc)/`)
	// These panics only pass on an earlier one.
	rustEcho = regexp.MustCompile(`cannot unwind|in a destructor|PoisonError|Any \{|SendError|RecvError`)
)

func readRust(lines []string, at int, match []string) (trace, bool) {
	message := match[1] + match[3]
	if message == "" && at+1 < len(lines) {
		message = lines[at+1]
	}
	isPanic := func(line string) bool { return strings.Contains(line, "panicked at ") }
	if rustEcho.MatchString(message) && slices.ContainsFunc(lines[max(0, at-maxReport):at], isPanic) {
		return trace{}, false
	}
	message, _, _ = strings.Cut(strings.TrimPrefix(message, "internal error: "), ": ")
	// The message's place is there with or without RUST_BACKTRACE.
	t := trace{what: cmp.Or(summary(message), "panic"), place: shortPath(match[2]), exact: !rustLibrary.MatchString(match[2])}
	otherList := false
	for _, line := range from(lines, at+1) {
		if isPanic(line) {
			break
		}
		// Panic hooks number queries and context as if they were frames, each list under its heading.
		if strings.HasSuffix(line, ":") && !strings.HasPrefix(line, " ") {
			otherList = !strings.HasSuffix(strings.ToLower(line), "backtrace:")
		}
		if otherList {
			continue
		}
		if m := rustFrame.FindStringSubmatch(line); m != nil {
			name := plainName(m[1])
			t.frames = append(t.frames, Frame{Function: m[1], name: name, skip: rustRuntime.MatchString(name)})
		} else if m := rustSource.FindStringSubmatch(line); m != nil && len(t.frames) > 0 {
			f := &t.frames[len(t.frames)-1]
			f.File, f.Line, f.skip = m[1], decimal(m[2]), f.skip || rustLibrary.MatchString(m[1])
		}
	}
	// A stripped program's frames have neither name nor address, so they tell nothing.
	nameless := func(f Frame) bool { return f.Function == "" || f.Function == "<unknown>" }
	if t.frames = slices.DeleteFunc(t.frames, nameless); len(own(t.frames)) == 0 && t.exact {
		t.frames = nil
	}
	return t, true
}
