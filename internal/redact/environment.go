package redact

import (
	"regexp"
	"strings"
)

var environmentForms = []*regexp.Regexp{
	regexp.MustCompile(`(?m)^[ \t]*(?:export |set |declare -x )?(?:[A-Z_][A-Z0-9_]+|[a-z]+_proxy)=(?P<secret>.+)`),
	regexp.MustCompile(`[\s\[{(,"'][A-Z][A-Z0-9_]{2,}=(?P<secret>"[^"\n]*"|'[^'\n]*'|[^\s"\\]+)`),
	regexp.MustCompile(`["'][A-Z][A-Z0-9_]{2,}["']: ?["'](?P<secret>(?:[^"'\\\n]|\\.)+)`),
}

// environmentBlocks are how gopls describes a view.
var environmentBlocks = []*regexp.Regexp{
	regexp.MustCompile(`^env(?:_overlay|ironment)?(?:=|: ?)\{(?P<secret>[^}]+)`),
	regexp.MustCompile(`^env(?:_overlay|ironment)?(?:=|: ?)(?:map)?\[(?P<secret>[^\]]+)`),
}

func environments(s, _ string, m mode) (spans []span) {
	if m != logged {
		return nil
	}
	for _, re := range environmentForms {
		offset := 0
		for line := range strings.Lines(s) {
			if hasVariable(line) {
				spans = appendMatches(spans, re, line, offset, Environment)
			}
			offset += len(line)
		}
	}
	for i := range occurrences(s, "env") {
		if end := after(s, i, "_"); oneOf(at(s, end), "=:") && !isAlnum(at(s, i-1)) {
			for _, re := range environmentBlocks {
				spans = appendMatches(spans, re, s[i:min(len(s), i+4*reach)], i, Environment)
			}
		}
	}
	return append(spans, dumps(s)...)
}

var (
	// usualVariables show that what stands around them is an environment, in whatever form.
	usualVariables = strings.Fields("PATH Path= HOME LANG SHELL USER LOGNAME TERM TEMP")
	dumpLine       = regexp.MustCompile(`^[ \t]*[("']{0,2}\w[\w.()]*["']?(?: ?=>? ?|: ?|, )(?P<secret>[^\r\n]*)`)
	dumpItem       = regexp.MustCompile(`\b[A-Z][A-Z0-9_]{2,}["']?(?:: ?|, | => )(?P<secret>"[^"\n]*"|'[^'\n]*'|[^\s"',\]}]+)`)
	separator      = regexp.MustCompile(`^(?:["']?(?: ?=|:)|["'],)`)
)

// dumps finds the values of a list of variables, be it one line or a line for each.
func dumps(s string) (spans []span) {
	for _, name := range usualVariables {
		done := 0
		for i := range occurrences(s, name) {
			if end := i + len(strings.TrimSuffix(name, "=")); i < done || before(s, i, "_$") < i || !separator.MatchString(s[end:min(len(s), end+2)]) {
				continue
			}
			start := lineStart(s, i)
			if strings.Trim(s[start:i], " \t(\"'") != "" {
				done = lineEnd(s, i)
				spans = appendMatches(spans, dumpItem, s[start:done], start, Environment)
				continue
			}
			for start > done {
				above := strings.LastIndexByte(s[:start-1], '\n') + 1
				if !dumpLine.MatchString(s[above:start]) {
					break
				}
				start = above
			}
			for line := range strings.Lines(s[start:]) {
				if !dumpLine.MatchString(line) {
					break
				}
				spans, start = appendMatches(spans, dumpLine, line, start, Environment), start+len(line)
			}
			done = start
		}
	}
	return spans
}

// hasVariable is a quick test for a name in capitals before = or a quote.
func hasVariable(line string) bool {
	for i := 2; i < len(line); i++ {
		if oneOf(line[i], `="'`) && !isLower(line[i-1]) && (isUpper(line[i-2]) || isUpper(line[i-1])) {
			return true
		}
	}
	return strings.Contains(line, "_proxy=")
}
