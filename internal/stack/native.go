package stack

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var (
	// #4 0xADDRESS [in] [FUNCTION] (MODULE+0xOFFSET) or FILE:LINE:COLUMN
	symbolizedFrame = regexp.MustCompile(`^ *#(\d+) (?:0x([0-9a-f]+) +(?:in )?)?(.*)`)
	moduleSuffix    = regexp.MustCompile(`(?:^| )\(([^()]+)\+0x([0-9a-f]+)\)$`)
	sourceSuffix    = regexp.MustCompile(`(?:^| )(\S+?):(\d+)(?::\d+)?$`)
	// 4  MODULE 0xADDRESS [FUNCTION + DECIMAL]
	bareFrame = regexp.MustCompile(`^(\d+) +(\S+) +0x([0-9a-f]+)(?: (.*) \+ \d+)?`)

	assertion   = regexp.MustCompile("(\\S+:\\d+): .*Assertion [`'](.*)' failed")
	unreachable = regexp.MustCompile(`^UNREACHABLE executed(?: at (\S+:\d+))?()`)
	llvmError   = regexp.MustCompile(`^()LLVM ERROR: (.*)`)
	uncaught    = regexp.MustCompile(`^()terminate called (?:after throwing an instance of '(.*)')?`)
	action      = regexp.MustCompile(`^Signalled (?:during .*action: |while )(.*)`)

	systemModule = regexp.MustCompile(`^(lib(c|m|pthread|gcc_s|stdc\+\+|c\+\+(abi)?|[almt]san|ubsan|system_\w+)[.-]|ld-|libclang_rt|linux-vdso)`)
	systemFile   = regexp.MustCompile(`^(\./)?(nptl|stdlib|signal|intl|assert|malloc|string|libio|misc|csu)/[^ ]*\.[chS]$|sysdeps/|compiler-rt/|libsanitizer/`)
	// Names that are reserved, standard, or only carry the news of a failure.
	systemFunction = regexp.MustCompile(`^(_|std::|operator(new|delete)|llvm::(sys::|report_\w+_error|llvm_unreachable)|` +
		`(abort|raise|gsignal|pthread_\w+|start_thread|clone3?|mem(cpy|move|set|cmp|chr)|bcmp|str(n?len|n?cmp|n?cpy|chr)|(m|c|re)alloc|free)$)`)
)

// nativeMessages precede an abort. Each pattern captures a place and a detail.
var nativeMessages = []struct {
	pattern *regexp.Regexp
	what    string
	exact   bool // the message is particular to its one caller
}{
	{assertion, "assertion failure", false},
	{unreachable, "unreachable code", true},
	{llvmError, "fatal error", true},
	{uncaught, "uncaught exception", false},
}

const (
	// llvmDepth is the number of frames at which LLVM's handler stops. A
	// stack that deep has overflowed.
	llvmDepth = 256
	// handlerDepth is the most frames that LLVM's handler takes.
	handlerDepth = 8
)

func readNativeMessage(lines []string, at int, _ []string) (trace, bool) {
	for _, m := range nativeMessages {
		match := m.pattern.FindStringSubmatch(lines[at])
		if match == nil {
			continue
		}
		t := trace{what: m.what, place: shortPath(match[1]), exact: m.exact && match[1]+match[2] != ""}
		if t.place == "" && match[2] != "" {
			t.what += ": " + summary(match[2])
		}
		return t, true
	}
	return trace{}, false
}

func readLLVM(lines []string, at int, _ []string) (trace, bool) {
	t := trace{what: "crash"}
	for i := at - 1; i >= max(0, at-nearby); i-- {
		if message, ok := readNativeMessage(lines, i, nil); ok {
			t = message
			break
		}
	}
	t.native, t.signalled, t.frames = true, true, nativeFrames(from(lines, at))
	if len(t.frames) >= llvmDepth {
		t.what = overflow
	}
	// The handler's frames end with the C library's signal trampoline.
	trampoline := slices.IndexFunc(t.frames[:min(len(t.frames), handlerDepth)], func(f Frame) bool {
		return systemModule.MatchString(f.Module) || f.Function == "__restore_rt"
	})
	t.frames = t.frames[trampoline+1:]
	for _, line := range from(lines, at) {
		if match := action.FindStringSubmatch(line); match != nil {
			t.during = summary(match[1])
			break
		}
	}
	return t, len(t.frames) > 0
}

var sanitizerDetail = regexp.MustCompile(` (on|at) .*| \(.*|: .*`)

func readSanitizer(lines []string, at int, match []string) (trace, bool) {
	what := sanitizerDetail.ReplaceAllString(match[1], "")
	what = cmp.Or(map[string]string{"stack-overflow": overflow, "SEGV": "crash", "ABRT": "abort"}[what], summary(what))
	return trace{what: what, frames: nativeFrames(from(lines, at)), native: true, signalled: true}, true
}

func readUndefined(lines []string, at int, match []string) (trace, bool) {
	return trace{what: summary(match[2]), place: shortPath(match[1]), frames: nativeFrames(from(lines, at)), native: true}, true
}

// nativeFrames returns the first stack in lines.
func nativeFrames(lines []string) (frames []Frame) {
	for _, line := range lines {
		f, number, ok := nativeFrame(line)
		if !ok {
			continue
		}
		if n := len(frames); n > 0 {
			if number == "0" {
				break
			}
			// An inlined call has the address of the frame after it.
			last := &frames[n-1]
			last.skip = last.address == f.address && f.address != 0 && last.Function != f.Function
		}
		frames = append(frames, f)
	}
	return frames
}

func nativeFrame(line string) (f Frame, number string, ok bool) {
	if m := bareFrame.FindStringSubmatch(line); m != nil {
		return Frame{Module: base(m[2]), address: hexadecimal(m[3]), Function: m[4]}, m[1], true
	}
	m := symbolizedFrame.FindStringSubmatch(line)
	if m == nil {
		return f, "", false
	}
	f.address = hexadecimal(m[2])
	rest, _, _ := strings.Cut(m[3], " (BuildId: ")
	if module := moduleSuffix.FindStringSubmatch(rest); module != nil {
		f.Module, f.Offset = base(module[1]), hexadecimal(module[2])
		rest = strings.TrimSuffix(strings.TrimSuffix(rest, module[0]), " <null>")
	}
	if source := sourceSuffix.FindStringSubmatch(rest); source != nil {
		f.File, f.Line = source[1], decimal(source[2])
		rest = strings.TrimSuffix(rest, source[0])
	}
	f.Function = strings.TrimSpace(rest)
	return f, m[1], true
}

func nameNative(frames []Frame) {
	for i := range frames {
		f := &frames[i]
		f.name = plainName(f.Function)
		if f.name == "" && f.Module == "" && f.File != "" {
			f.name = scriptName(*f, "")
		}
		f.skip = f.skip || systemModule.MatchString(f.Module) || systemFile.MatchString(f.File) || systemFunction.MatchString(f.name)
	}
}
