package stack

import (
	"regexp"
	"strings"
	"unicode"
)

// base returns the last element of a path from any system.
func base(path string) string { return path[strings.LastIndexAny(path, `/\`)+1:] }

// sourceRoot is the part of a path that says where a project was built.
var sourceRoot = regexp.MustCompile(`^(/|[A-Za-z]:/|\.\./).*/`)

// shortPath returns a source path without what depends on the machine.
func shortPath(path string) string {
	return sourceRoot.ReplaceAllString(strings.ReplaceAll(path, `\`, "/"), "")
}

// maxSummary keeps a title on one line, beside its location.
const maxSummary = 60

// variable matches what a message quotes from the input or the run: strings,
// paths and numbers.
var variable = regexp.MustCompile(`"[^"]*"|\B'[^']*'|\S*/\S+|\b(0x[0-9a-f]+|\d+)\b`)

// summary returns the fixed part of a message, cut short.
func summary(message string) string {
	message = variable.ReplaceAllString(message, "_")
	runes := []rune(strings.Join(strings.Fields(message), " "))
	if len(runes) <= maxSummary {
		return string(runes)
	}
	short := string(runes[:maxSummary+1])
	if space := strings.LastIndexByte(short, ' '); space > maxSummary/2 {
		short = short[:space]
	}
	return short + "…"
}

// printable makes text from a log safe to show on one line of a terminal.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return '?'
		}
		return r
	}, s)
}

var (
	// Decorations differ between demanglers, compilers and optimisation levels.
	decoration = regexp.MustCompile(`\(anonymous namespace\)::|\[[^\]]+\]|::h[0-9a-f]{16}$|^(non-)?virtual thunk to |` +
		` (const|volatile)\b| &&?|\.(cold|part|isra|constprop|llvm|lto_priv)\b[.\w]*`)
	closure = regexp.MustCompile(`::('lambda|\{lambda|\$_\d|\{\{closure|\{closure).*`)
	// The brackets in an operator's name do not nest.
	operator = regexp.MustCompile(`\boperator(\(\)|->\*?|<=>|<<=?|>>=?|[<>]=?| )`)
	// Rust writes a method of a type as <Type as Trait>::method or <Type>::method.
	rustReceiver = regexp.MustCompile(`^<+(?:&?mut |&|dyn )?([\w:]+)`)
)

// plainName reduces a demangled C++ or Rust name to its qualified identifier.
// A closure takes the name of the function that holds it.
func plainName(name string) string {
	name = decoration.ReplaceAllString(name, "")
	var b strings.Builder
	if m := rustReceiver.FindStringSubmatch(name); m != nil {
		b.WriteString(m[1])
	}
	depth := 0
	for i := 0; i < len(name); i++ {
		if strings.HasPrefix(name[i:], "operator") && depth == 0 {
			if span := operator.FindStringIndex(name[i:min(len(name), i+len("operator<<="))]); span != nil {
				b.WriteString(strings.TrimSpace(name[i : i+span[1]]))
				i += span[1] - 1
				continue
			}
		}
		switch c := name[i]; {
		case c == '<' || c == '(':
			depth++
		case c == ')' || c == '>' && (i == 0 || name[i-1] != '-'):
			depth = max(0, depth-1)
		case depth == 0:
			b.WriteByte(c)
		}
	}
	// A template function comes after its return type.
	name = strings.TrimSpace(closure.ReplaceAllString(b.String(), ""))
	name = name[strings.LastIndexByte(name, ' ')+1:]
	return strings.TrimSuffix(strings.ReplaceAll(name, "::::", "::"), "::")
}
