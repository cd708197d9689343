package stack

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var (
	// The compiler's numbering of closures changes with unrelated edits.
	goGenerated = regexp.MustCompile(`\[\.\.\.\]|\.func\d+(\.\d+)*|-range\d+(\.\d+)*|\.deferwrap\d+|-fm$`)
	// General-purpose packages fail on their caller's behalf. Those under go/
	// are absent: for a Go server they are the subject.
	goRuntime = regexp.MustCompile(`^(runtime|internal|sync|syscall|reflect|strings|bytes|slices|maps|sort|strconv|fmt|log|iter|` +
		`unicode|math|container|context|time|os|io|bufio|regexp|encoding|path)[./]|^\w+$|/(bug|assert)\.|\.gowrap\d+$`)
	goSourcePrefix = regexp.MustCompile(`^\S+\.go:\d+: `)
	goRecovered    = regexp.MustCompile(` \[recovered.*`)
)

type goError struct{ contains, what string }

// goErrors shortens the runtime's messages.
var goErrors = []goError{
	{"nil pointer dereference", "nil pointer dereference"},
	{"index out of range", "index out of range"},
	{"slice bounds out of range", "slice bounds out of range"},
	{"interface conversion", "failed type assertion"},
	{"all goroutines are asleep", "deadlock"},
}

type goroutine struct {
	state  string
	frames []Frame
	elided int
}

func readGo(lines []string, at int, match []string) (trace, bool) {
	for _, g := range goroutines(from(lines, at)) {
		// When a deferred function panics again, the first panic is the outermost.
		for i, f := range slices.Backward(g.frames) {
			if f.Function == "panic" || f.Function == "runtime.gopanic" {
				g.frames = g.frames[i+1:]
				break
			}
		}
		if len(own(g.frames)) > 0 {
			return trace{
				what: goWhat(match[1]), frames: g.frames, elided: g.elided,
				signalled: strings.HasPrefix(match[0], "SIG"),
				busiest:   func() []Frame { return busiest(goroutines(lines[at:])) },
			}, true
		}
	}
	return trace{}, false
}

// readGoStack reads a stack that the program printed itself.
func readGoStack(lines []string, at int, _ []string) (trace, bool) {
	message := strings.Join(before(lines, at+1)[:min(at+1, 3)], " ")
	if !slices.ContainsFunc(goErrors, func(e goError) bool { return strings.Contains(message, e.contains) }) {
		message = "panic"
	}
	return readGo(lines, at, []string{"", message})
}

// readGoFatal reads the last words of a program that called log.Fatal.
func readGoFatal(lines []string, at int, match []string) (trace, bool) {
	return trace{what: "fatal error: " + summary(match[2]), place: shortPath(match[1])}, at == len(lines)-1
}

func goWhat(message string) string {
	for _, e := range goErrors {
		if strings.Contains(message, e.contains) {
			return e.what
		}
	}
	message = goRecovered.ReplaceAllString(goSourcePrefix.ReplaceAllString(message, ""), "")
	return cmp.Or(summary(strings.TrimPrefix(message, "runtime error: ")), "panic")
}

func goroutines(lines []string) (all []goroutine) {
	call, indent := "", ""
	for _, line := range lines {
		if _, heading, ok := strings.Cut(line, "goroutine "); ok && strings.HasSuffix(line, "]:") {
			_, state, _ := strings.Cut(heading, "[")
			all, call = append(all, goroutine{state: state}), ""
			// The runtime indents a stack that is part of a panic's message.
			indent = line[:len(line)-len(strings.TrimLeft(line, "\t"))]
		}
		if line = strings.TrimPrefix(line, indent); len(all) == 0 || line == "" {
			continue
		}
		g := &all[len(all)-1]
		switch open := strings.LastIndexByte(line, '('); {
		case strings.HasSuffix(line, " frames elided..."):
			g.elided = len(g.frames)
		case line[0] == '\t' && call != "":
			g.frames, call = append(g.frames, goFrame(call, line[1:])), ""
		case open > 0 && strings.HasSuffix(line, ")") && !strings.Contains(line[:open], " "):
			call = line[:open]
		}
	}
	return all
}

func goFrame(function, source string) Frame {
	source, _, _ = strings.Cut(source, " +0x")
	source, _, _ = strings.Cut(source, " fp=")
	f := Frame{Function: function, File: source, skip: goRuntime.MatchString(function)}
	if colon := strings.LastIndexByte(source, ':'); colon >= 0 {
		f.File, f.Line = source[:colon], decimal(source[colon+1:])
	}
	f.name = goGenerated.ReplaceAllString(base(function), "")
	return f
}

func (g goroutine) unseen() bool {
	return strings.HasPrefix(g.state, "running") && len(g.frames) <= 1 && len(own(g.frames)) == 0
}

const atWork = 3

// suspicion ranks the states in which a hung goroutine is found: at work, else
// waiting for a lock, else waiting for anything.
func (g goroutine) suspicion() int {
	switch {
	case len(own(g.frames)) == 0:
		return 0
	case strings.HasPrefix(g.state, "runn"), strings.HasPrefix(g.state, "GC assist"), strings.HasPrefix(g.state, "preempted"):
		return atWork
	case strings.Contains(g.state, "Mutex"):
		return 2
	}
	return 1
}

// busiest returns the stack of the most suspect goroutine, and among equals the
// deepest: housekeeping is shallow. It returns none if one that was at work has no
// stack, as on another thread or inside the race detector: any other would mislead.
func busiest(all []goroutine) (frames []Frame) {
	if slices.ContainsFunc(all, goroutine.unseen) && !slices.ContainsFunc(all, func(g goroutine) bool { return g.suspicion() == atWork }) {
		return nil
	}
	best, depth := 0, 0
	for _, g := range all {
		if s, d := g.suspicion(), len(own(g.frames)); s > best || s == best && d > depth {
			best, depth, frames = s, d, g.frames
		}
	}
	return frames
}
