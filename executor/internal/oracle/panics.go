package oracle

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.lsp.dev/jsonrpc2"

	"github.com/lspproxy/lspproxy/internal/reply"
)

// A marker is a phrase that runtimes print, and that servers do not use for
// ordinary refusals.
type marker struct {
	phrase string
	// context, if set, must match too.
	context *regexp.Regexp
}

var markers = []marker{
	{phrase: "panicked"},
	{phrase: "panic: ", context: regexp.MustCompile(`(?m)(^|[:\]] |(?i:recovered( from)?|internal|caught|handler) )panic: `)},
	{phrase: "runtime error: "},
	{phrase: " [running]:"},
	{phrase: "Traceback (most recent call last)"},
	{phrase: "stack traceback:"},
	{phrase: "Debug Failure"},
	{phrase: "Cannot read propert"},
	{phrase: "Maximum call stack size"},
	{phrase: "Error: ", context: regexp.MustCompile(`\b(Type|Range|Reference|Assertion)Error: .*\n\s+at `)},
	{phrase: "Exception", context: regexp.MustCompile(`\b(NullPointer|NullReference|\w*OutOf(Bounds|Range)|ClassCast)Exception\b`)},
}

// Panic returns the line of a message that tells of a panic or an uncaught
// exception. echoed reports whether the server may only be quoting its input.
func Panic(message string, echoed func(phrase string) bool) (line string, ok bool) {
	for _, m := range markers {
		at := strings.Index(message, m.phrase)
		if at < 0 || m.context != nil && !m.context.MatchString(message) || echoed(m.phrase) {
			continue
		}
		line, _, _ = strings.Cut(message[strings.LastIndexByte(message[:at], '\n')+1:], "\n")
		return strings.TrimSpace(line), true
	}
	return "", false
}

// ErrorText returns an error's message, with the texts in its data where a
// runtime would print them.
func ErrorText(e *jsonrpc2.Error) string {
	if len(e.Data) == 0 {
		return e.Message
	}
	data := reply.Decode(e.Data)
	if object, _ := data.(map[string]any); object["traceback"] != nil {
		return "Traceback (most recent call last):\n" + texts(object["traceback"]) + e.Message
	}
	return e.Message + "\n" + texts(data)
}

func texts(v any) (all string) {
	switch v := v.(type) {
	case string:
		return strings.TrimSuffix(v, "\n") + "\n"
	case []any:
		for _, item := range v[:min(len(v), 1000)] {
			all += texts(item)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			all += texts(v[key])
		}
	}
	return all
}

var variable = regexp.MustCompile("\"[^\"]*\"|'[^']*'|`[^`]*`|\\S*/\\S*|0x[0-9a-f]+|\\d+")

// Gist returns a line without the values, paths and times that change with the input.
func Gist(line string) string { return variable.ReplaceAllString(line, "_") }

// Constant returns the longest part of a line that is the same in every run.
func Constant(line string) string {
	return slices.MaxFunc(variable.Split(line, -1), func(a, b string) int { return len(a) - len(b) })
}
