// Package stack reads what a dead server wrote to stderr, and names the place
// where it failed.
//
// A signature never holds an address, a process id, a folder or a value from
// the input, so it is the same across runs and machines. The text is untrusted:
// work on it is bounded, and the only files opened are those in the process's
// memory map.
package stack

import (
	"fmt"
	"strings"
	"sync"
)

// A Report describes one failure.
type Report struct {
	// Title is a short phrase, such as "nil pointer dereference in golang.Hover".
	Title string
	// Signature is the place of the failure. Reports with equal signatures
	// are the same finding.
	Signature string
	// Hash tells apart the ways of reaching that place.
	Hash string
	// Frames is the stack, innermost first, without the crash handler. It is
	// empty if the server printed only a message.
	Frames []Frame
}

// A Frame is one call. Fields that the server did not tell are zero.
type Frame struct {
	Function string
	File     string
	Line     int
	// Module is the base name of the executable or library, and Offset the
	// address within it.
	Module string
	Offset uint64

	name    string  // Function without what varies between builds and tools
	module  *module // if the memory map tells it
	address uint64  // in the dead process
	skip    bool    // runtime code, or inlined and so seen only by a symbolizer
}

// String returns the function, the source line and the module, as far as known.
func (f Frame) String() string {
	parts := []string{f.Function, f.File}
	if f.Line > 0 {
		parts[1] = fmt.Sprintf("%s:%d", f.File, f.Line)
	}
	if f.Offset > 0 {
		parts = append(parts, fmt.Sprintf("(%s+%#x)", f.Module, f.Offset))
	} else if f.Module != "" {
		parts = append(parts, "("+f.Module+")")
	}
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

// Stack returns the frames as numbered lines.
func (r Report) Stack() string {
	var b strings.Builder
	for i, f := range r.Frames {
		fmt.Fprintf(&b, "#%d %s\n", i, f)
	}
	return b.String()
}

// A Reader parses reports, and keeps the symbol tables that it has loaded. The
// zero value is ready, and safe for concurrent use.
type Reader struct {
	mu      sync.Mutex
	modules map[moduleID]*module
}

// Parse returns the last failure reported in a text, if there is one. The text
// may be stderr, an error reply or a log message.
//
// maps is the text of /proc/PID/maps, taken once the process had loaded its
// libraries. It gives native frames the offsets and names that a symbolizer
// would. If it is empty, an address without either is known only by its place
// in a page, which makes a weaker and different signature.
func (r *Reader) Parse(stderr, maps string) (Report, bool) {
	t, ok := r.read(stderr, maps, recovered)
	if !ok {
		return Report{}, false
	}
	return t.crash(), true
}

// ParseHang is Parse for a hung server whose busiest thread was sent SIGABRT.
// The signature names the feature at work, not the instruction that the signal
// happened to interrupt. A stack that stops short of it is returned unsigned.
func (r *Reader) ParseHang(stderr, maps string) (Report, bool) {
	t, ok := r.read(stderr, maps, nil)
	if t.busiest != nil {
		t.frames = t.busiest()
	}
	if !ok || !t.signalled || len(own(t.frames)) == 0 {
		return Report{}, false
	}
	if t.truncated {
		return Report{Frames: t.frames}, false
	}
	return t.hang(), true
}

func (r *Reader) read(stderr, maps string, fallbacks []format) (trace, bool) {
	t, ok := lastTrace(splitLines(stderr), fallbacks)
	if t.native {
		r.symbolize(t.frames, maps)
		nameNative(t.frames)
		r.locate(t.frames)
	}
	return t, ok
}
