package stack

import (
	"cmp"
	"regexp"
	"slices"
)

// A Sample is a native stack that was taken from outside the process.
type Sample struct {
	Calls []Call // innermost first; none if there is no sample
	Maps  string // the text of /proc/PID/maps
	// Signal is the fatal signal's name, and Overflow is set if the stack ran out.
	Signal   string
	Overflow bool
}

// A Call is an address in a function, and where that function starts, if known.
type Call struct{ Address, Function uint64 }

var signalMeanings = map[string]string{
	"SIGSEGV": "segmentation fault", "SIGBUS": "bus error", "SIGILL": "illegal instruction",
	"SIGFPE": "arithmetic fault", "SIGABRT": "abort", "SIGTRAP": "trap",
}

// An interpreter's own frames are the same whatever its script is doing.
var interpreter = regexp.MustCompile(`^(_?PyEval_Eval|luaV_execute|lua_(p?callk?|resume)$|(rb_)?vm_exec|Builtins_|JavaCalls::)`)

func (r *Reader) frames(s Sample) []Frame {
	frames := make([]Frame, len(s.Calls))
	for i, call := range s.Calls {
		frames[i].address = call.Address
	}
	r.symbolize(frames, s.Maps)
	nameNative(frames)
	r.locate(frames)
	for i, f := range frames {
		frames[i].skip = f.skip || f.Module == "" // Generated code has no lasting address.
	}
	return frames
}

// ParseDeath is Parse for a server that has ended. It also takes its last words
// for a report, and uses the stack at its fatal signal where it printed none.
func (r *Reader) ParseDeath(stderr, maps string, death Sample) (Report, bool) {
	t, ok := r.read(stderr, maps, lastWords)
	// A program aborts after its own report. Any other signal has nothing to do
	// with what it logged and survived.
	related := t.signalled || death.Signal == "SIGABRT"
	if frames := r.frames(death); len(own(frames)) > 0 && (!related || len(t.frames) == 0 && !t.exact) {
		if !related {
			t = trace{}
		}
		t.what, t.frames, ok = cmp.Or(t.what, signalMeanings[death.Signal]), frames, true
		if death.Overflow {
			t.what = overflow
		}
	}
	if !ok {
		return Report{}, false
	}
	return t.crash(), true
}

// Hang signs a hang by the innermost of the calls that do not return.
func (r *Reader) Hang(stuck Sample) (Report, bool) {
	t := trace{what: "hang", frames: r.frames(stuck)}
	var functions []string
	for i, f := range t.frames {
		if interpreter.MatchString(f.name) {
			return Report{}, false
		}
		// A loop makes many calls, so only its function is the same each time.
		if call := stuck.Calls[i]; call.Function != 0 {
			f.Offset -= call.Address - call.Function
		}
		if !f.skip {
			functions = append(functions, f.key())
		}
	}
	if len(functions) == 0 {
		return Report{}, false
	}
	where := functions[0]
	// A recursion that takes too long is found at any of its functions.
	for i, function := range slices.Backward(functions) {
		if function == where {
			where = slices.MinFunc(functions[:i+1], namesFirst)
			break
		}
	}
	return t.report(where, "hang in "+where, functions[:min(len(functions), hashDepth)]), true
}
