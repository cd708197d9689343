package executor

import (
	"slices"
	"strings"
)

// The options that all of LLVM's sanitizers share.
const (
	// A report ends in a signal, which no orderly exit can be taken for. SIGABRT
	// prints a stack, which is how a hang is placed. A symbolizer takes seconds
	// for each report, and we look symbols up ourselves.
	sharedDefaults = "abort_on_error=1 handle_abort=1 handle_sigill=1 symbolize=0"
	// Reports are read from stderr. LeakSanitizer fails under ptrace, and would
	// see nothing anyway, as servers are killed.
	sharedForced = "log_path=stderr detect_leaks=0"
)

// A sanitizer is the variable that a runtime takes its options from. The user's
// own come after the defaults and before the forced ones, and the last one wins.
type sanitizer struct {
	variable         string
	llvm             bool // it takes the shared options too
	defaults, forced string
}

var sanitizers = []sanitizer{
	// Freed memory counts against the limit while in quarantine, by default up to
	// 256 MB. A refused allocation, or a symbol defined twice, is no crash in an
	// ordinary build.
	{"ASAN_OPTIONS", true, "quarantine_size_mb=32 allocator_may_return_null=1 detect_odr_violation=0", ""},
	{"UBSAN_OPTIONS", true, "halt_on_error=1 print_stacktrace=1", ""},
	// ThreadSanitizer's own format has no addresses to look up.
	{"TSAN_OPTIONS", true, "halt_on_error=1 stack_trace_format=DEFAULT atexit_sleep_ms=0 report_thread_leaks=0", ""},
	{"MSAN_OPTIONS", true, "halt_on_error=1", ""},
	{"LSAN_OPTIONS", true, "", ""},
	{"GORACE", false, "halt_on_error=1 atexit_sleep_ms=0", "log_path=stderr"},
}

// withSanitizerOptions returns env with the options that make a sanitizer's
// first report end the server.
func withSanitizerOptions(env []string) []string {
	own := map[string]string{}
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		known := slices.ContainsFunc(sanitizers, func(s sanitizer) bool { return s.variable == name })
		if known {
			own[name] = value
		}
		return known
	})
	shared := unsetDefaults(own)
	for _, s := range sanitizers {
		options := []string{s.defaults, own[s.variable], s.forced}
		if s.llvm {
			options = slices.Concat(shared, options, []string{sharedForced})
		}
		options = slices.DeleteFunc(options, func(o string) bool { return o == "" })
		env = append(env, s.variable+"="+strings.Join(options, " "))
	}
	return env
}

// unsetDefaults returns the shared defaults that the user has set in no variable.
// One runtime reads several, so a default in one would undo a choice in another.
func unsetDefaults(own map[string]string) []string {
	set := map[string]bool{}
	for _, options := range own {
		for option := range strings.FieldsFuncSeq(options, func(r rune) bool { return strings.ContainsRune(" ,:\t\r\n", r) }) {
			name, _, _ := strings.Cut(option, "=")
			set[name] = true
		}
	}
	// Suppressions match by name.
	set["symbolize"] = set["symbolize"] || set["suppressions"]
	return slices.DeleteFunc(strings.Fields(sharedDefaults), func(option string) bool {
		name, _, _ := strings.Cut(option, "=")
		return set[name]
	})
}
