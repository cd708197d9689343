package stack

import (
	"cmp"
	"regexp"
	"strings"
)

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
		} else if strings.Contains(line, "(skipping ") {
			t.elided = len(t.frames)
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
		// Only ten frames show the recursion, too few for one line to come twice.
		for i, f := range t.frames {
			t.frames[i].name = scriptName(f, f.Function)
		}
	}
	return t, len(own(t.frames)) > 0
}
