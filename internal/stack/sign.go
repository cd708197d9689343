package stack

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const overflow = "stack overflow"

const (
	// hashDepth reaches from the fault to the feature in most stacks, and
	// stops short of the recursion that follows the input's shape.
	hashDepth = 5
	// maxAccessors bounds the chain of accessors before a caller.
	maxAccessors = 2
	// hangDepth is how far in from a thread's start a feature lies when no
	// name says so: past the thread, its queue, the task and its callback.
	hangDepth = 6
	// cycleWindow is the part of an overflowed stack that is all recursion.
	cycleWindow = 256
	// pageSize is the unit in which address randomisation moves a module.
	pageSize = 4096
)

var (
	// One program goes by clangd, clangd-19 and clangd.exe.
	moduleVersion = regexp.MustCompile(`(-[\d.]+)?(\.(so|dylib|exe|dll)\b.*)?$`)
	// These functions only announce a failure that their caller found.
	messenger = regexp.MustCompile(`(?i)[.:](assert\w*|must|unreachable|panicf?|fatalf?|fail|throw|die)$`)
	// An accessor fails on a bad value that any of its many callers can have
	// passed. It is known by its name (a getter, predicate, cast or operator,
	// or an exported Go method of one word) or by being const without arguments.
	accessorName = regexp.MustCompile(`[.:]((get|is|has|as|Get|Is|Has|As)([A-Z_]\w*)?|(dyn_)?cast\w*|isa|operator\W+)$|` +
		`^\w+\.(\(\*\w+\)|\w+)\.[A-Z][a-z]+$`)
	// Plumbing carries every request, so it cannot tell one hang from another.
	plumbing = regexp.MustCompile(`(?i)(^|[.:])(_*(run|main|serve|start|thread|invoke|exec|dispatch|handle|process|consume|listen|spawn)\w*|` +
		`call(_\w+|impl|back\w*)?|\w*(handler|dispatch|loop|worker|wrapper)|go|do|apply|operator\(\)|<module>)$|^(\w*rpc\d*|errgroup)\.`)
)

// key identifies a frame in a way that survives address randomisation.
func (f Frame) key() string {
	module := moduleVersion.ReplaceAllString(f.Module, "")
	switch {
	case f.name != "":
		return f.name
	case f.Offset != 0:
		return fmt.Sprintf("%s+%#x", module, f.Offset)
	}
	return fmt.Sprintf("%s+0x*%03x", module, f.address%pageSize)
}

func (f Frame) isAccessor() bool {
	return accessorName.MatchString(f.name) || strings.HasSuffix(f.Function, "() const")
}

// own returns the frames that are the server's own code.
func own(frames []Frame) []Frame {
	return slices.DeleteFunc(slices.Clone(frames), func(f Frame) bool { return f.skip })
}

func keys(frames []Frame) []string {
	all := make([]string, len(frames))
	for i, f := range frames {
		all[i] = f.key()
	}
	return all
}

func (t trace) crash() Report {
	t.what = cmp.Or(t.what, "crash")
	frames := own(t.frames)
	for len(frames) > 1 && messenger.MatchString(frames[0].name) {
		frames = frames[1:]
	}
	if t.what == overflow && len(frames) > 0 {
		cycle := t.cycle()
		return t.report(cycle[0], overflow+" in "+cycle[0], cycle)
	}
	if len(frames) == 0 {
		signature := cmp.Or(t.place, t.what)
		return t.report(base(t.place), signature, []string{signature})
	}
	n := 1
	for n < len(frames) && n <= maxAccessors && frames[n-1].isAccessor() {
		n++
	}
	top := keys(frames[:min(len(frames), hashDepth)])
	where := strings.Join(top[:n], " from ")
	if !t.exact {
		return t.report(where, where, top)
	}
	if frames[0].name == "" {
		where = base(t.place)
	}
	return t.report(where, cmp.Or(t.place, t.what), top)
}

// cycle returns the keys of the frames that recur, sorted with names first.
// Where the stack ran out then makes no difference.
func (t trace) cycle() []string {
	window := keys(own(t.frames[:min(len(t.frames), cmp.Or(t.elided, cycleWindow))]))
	if len(window) == 0 {
		window = keys(own(t.frames))
	}
	count := map[string]int{}
	for _, key := range window {
		count[key]++
	}
	// The last call can start a short recursion of its own, so look at the
	// outer half first.
	for _, part := range [][]string{window[len(window)/2:], window} {
		cycle := slices.DeleteFunc(slices.Clone(part), func(key string) bool { return count[key] < 2 })
		slices.SortFunc(cycle, namesFirst)
		if len(cycle) > 0 {
			return slices.Compact(cycle)
		}
	}
	return window[len(window)-1:]
}

func namesFirst(a, b string) int {
	return cmp.Or(strings.Count(a, "+0x")-strings.Count(b, "+0x"), cmp.Compare(a, b))
}

// hang signs by the outermost frame that belongs to a feature. One sample
// cannot show which of the frames inside it is the one that never returns.
func (t trace) hang() Report {
	frames := own(t.frames)
	if len(frames) > 1 && frames[0].name == "" {
		frames = frames[1:] // the interrupted instruction, different each time
	}
	slices.Reverse(frames)
	n, unnamed := 0, 0
	for _, f := range frames {
		n++
		if f.name == "" {
			unnamed++
		}
		if unnamed == hangDepth || f.name != "" && !plumbing.MatchString(f.name) {
			break
		}
	}
	t.what = "hang"
	outer := keys(frames[:n])
	return t.report(outer[n-1], "hang in "+outer[n-1], outer)
}

func (t trace) report(where, signature string, hashed []string) Report {
	title := t.what
	if where != "" {
		title += " in " + where
	}
	if t.during != "" && strings.Contains(where, "+0x") {
		title += " during " + t.during // an offset alone tells a reader nothing
	}
	sum := sha256.Sum256([]byte(strings.Join(hashed, "\n")))
	return Report{Title: printable(title), Signature: printable(signature), Hash: fmt.Sprintf("%x", sum[:8]), Frames: t.frames}
}
